"""Whole commands, against the last release in the same run. Run it on an idle machine, with the encoder downloaded.

git worktree add /tmp/released LAST_RELEASE
python scripts/benchmarks/bench_startup.py --released /tmp/released [COMMAND...]

first     the README's first command, on the 25,000 tweets of crisislex_t26
demo      mtm demo
million   100 topics of a million generated posts with a MUSE dictionary, with stories and without
spark     the same on Spark

A cold run starts with an empty cache of kernels, dictionaries, language data and word vectors. The warm runs use what
it left, and their median counts. `busy` is the share of all cores' time in which they were not idle.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from harness import DATA, muse
from large_corpus import write_corpus
from tabulate import tabulate

ROOT = Path(__file__).resolve().parents[2]
TWEETS = DATA / "social" / "crisislex_t26" / "train.parquet"
GENERATED = "generated"
MILLION = ["train", "--input", GENERATED, "--dictionary", muse("es"), "--topics", "100"]
COMMANDS = {
    "first": ["train", "--input", str(TWEETS), "--dictionary", "auto", "--topics", "25"],
    "demo": ["demo"],
    "million": MILLION,
    "spark": [*MILLION, "--master", "local[*]"],
}


def timed(checkout: Path, command: list[str], folder: Path) -> tuple[float, float]:
    """The seconds, and how busy the cores were."""
    cache = folder / ("this" if checkout == ROOT else "released")
    environment = os.environ | {"PYTHONPATH": str(checkout), "NUMBA_CACHE_DIR": str(cache), "HF_HUB_OFFLINE": "1"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an install has its bytecode
    with tempfile.TemporaryDirectory() as output:
        psutil.cpu_percent()
        started, program = time.perf_counter(), [sys.executable, "-m", "mtm", *command, "--output", output]
        done = subprocess.run(program, cwd=folder, env=environment, capture_output=True, encoding="utf-8")
        if done.returncode:
            raise SystemExit(f"mtm {command[0]} failed in {checkout}:\n{done.stderr}")
        return time.perf_counter() - started, psutil.cpu_percent() / 100


def compare(name: str, released: Path, repeats: int) -> Iterator[dict[str, Any]]:
    """They take turns, so that a change in the machine's load falls on all."""
    command = COMMANDS[name]
    runners = {"released": (released, command), "this": (ROOT, command)}
    with tempfile.TemporaryDirectory() as scratch:
        if GENERATED in command:
            write_corpus(Path(scratch, GENERATED), 1_000_000)
        cold = {who: timed(*runner, Path(scratch)) for who, runner in runners.items()}
        if GENERATED in command:
            runners["this, no stories"] = ROOT, [*command, "--set", "stories.find=false"]
        turns = [[timed(*runner, Path(scratch)) for runner in runners.values()] for _ in range(repeats)]
    for caches, times in {"cold": cold, "warm": dict(zip(runners, np.median(turns, axis=0), strict=True))}.items():
        for who, (seconds, busy) in times.items():
            figures = {"seconds": seconds, "busy": busy, "times as fast": times["released"][0] / seconds}
            yield {"command": name, "caches": caches, "checkout": who} | figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("commands", nargs="*", metavar="COMMAND", help="default: all")
    parser.add_argument("--released", type=Path, required=True, metavar="DIR", help="a checkout of the last release")
    parser.add_argument("--repeats", type=int, default=3, metavar="N", help="warm runs; default: 3")
    args = parser.parse_args()
    if not (args.released / "mtm" / "__main__.py").is_file():  # or Python would fall back on the installed mtm
        parser.error(f"{args.released} is no checkout of mtm")
    if args.repeats < 1:
        parser.error("--repeats must be 1 or more")
    if unknown := set(args.commands) - set(COMMANDS):
        parser.error(f"no such command: {', '.join(sorted(unknown))}")
    for name in args.commands or COMMANDS:
        rows = compare(name, args.released.resolve(), args.repeats)
        print(tabulate(rows, "keys", "github", floatfmt=".2f"), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
