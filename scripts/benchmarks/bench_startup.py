"""Whole commands on small inputs, against the last release in the same run. Run it on an idle machine.

git worktree add /tmp/released LAST_RELEASE
python scripts/benchmarks/bench_startup.py --released /tmp/released

This checkout runs with no java on PATH. The release gets the environment as it is, since 0.2.0 needs Java. The cold
run starts with an empty cache of kernels, dictionaries and language data, and the warm runs use what it left.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import DATA, muse
from tabulate import tabulate

ROOT = Path(__file__).resolve().parents[2]
TWEETS = DATA / "social" / "crisislex_t26" / "train.parquet"
COMMANDS = {
    "train": [
        "train",
        "--input",
        str(TWEETS),
        "--dictionary",
        muse("es"),
        "--dictionary",
        muse("fr"),
        "--topics",
        "30",
    ],
    "demo": ["demo"],
}


def seconds(checkout: Path, command: list[str], cache: Path, with_java: bool) -> float:
    environment = os.environ | {"PYTHONPATH": str(checkout), "NUMBA_CACHE_DIR": str(cache)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an install has its bytecode
    if not with_java:
        environment |= {"PATH": "", "JAVA_HOME": ""}
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        program = [sys.executable, "-m", "mtm", *command, "--output", "run"]
        done = subprocess.run(program, cwd=folder, env=environment, capture_output=True, encoding="utf-8")
        if done.returncode:
            raise SystemExit(f"mtm {command[0]} failed in {checkout}:\n{done.stderr}")
        return time.perf_counter() - started


def compare(name: str, released: Path, repeats: int) -> list[list[object]]:
    """The two take turns, so that a change in the machine's load falls on both."""
    command = COMMANDS[name]
    with tempfile.TemporaryDirectory() as old_cache, tempfile.TemporaryDirectory() as new_cache:
        cold, *warm = (
            (seconds(released, command, Path(old_cache), True), seconds(ROOT, command, Path(new_cache), False))
            for _ in range(1 + repeats)
        )
    medians = tuple(map(statistics.median, zip(*warm, strict=True)))
    return [[f"mtm {name}", caches, old, new, old / new] for caches, (old, new) in (("cold", cold), ("warm", medians))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--released", type=Path, required=True, metavar="DIR", help="a checkout of the last release")
    parser.add_argument(
        "--repeats", type=int, default=3, metavar="N", help="warm runs, whose median counts; default: 3"
    )
    parser.add_argument("--only", choices=COMMANDS, help="default: both")
    args = parser.parse_args()
    if not (args.released / "mtm" / "__main__.py").is_file():  # or Python would fall back on the installed mtm
        parser.error(f"{args.released} is no checkout of mtm")
    if args.repeats < 1:
        parser.error("--repeats must be 1 or more")
    names = [args.only] if args.only else COMMANDS
    rows = [row for name in names for row in compare(name, args.released.resolve(), args.repeats)]
    print(tabulate(rows, ["command", "caches", "released, s", "this, s", "times as fast"], "github", floatfmt=".1f"))


if __name__ == "__main__":
    main()
