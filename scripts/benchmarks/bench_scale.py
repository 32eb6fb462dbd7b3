"""How time, memory and disk grow with the posts and the sweeps. Run it on an idle machine with two cores or more.

python scripts/benchmarks/bench_scale.py links   mtm link on 200,000 and 1.6 million generated posts
python scripts/benchmarks/bench_scale.py train   the default model on 300,000 and 3 million, and one core against two
python scripts/benchmarks/bench_scale.py long    5,000 sweeps; and a run that is killed at 70% and resumed
"""

import argparse
import os
import shutil
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import muse
from large_corpus import write_corpus
from tabulate import tabulate
from watched import Watched, watch

START_UP = ("spark", "dictionaries")


def job(command: str, folder: Path, posts: int, cores: int = 2) -> list[Any]:
    corpus = folder / f"posts-{posts}"
    if not corpus.exists():
        write_corpus(corpus, posts)
    return [command, "--input", corpus, "--dictionary", muse("es"), "--master", f"local[{cores}]"]


def show(rows: list[dict[str, Any]]) -> None:
    """A column for each row."""
    table = [[name, *(row.get(name) for row in rows)] for name in rows[-1]]
    print(tabulate(table, tablefmt="github", disable_numparse=True), end="\n\n", flush=True)


def figures(run: Watched) -> dict[str, Any]:
    facts = run.manifest
    seconds = {stage: time for stage, time in facts["seconds"].items() if stage not in START_UP}
    return {
        **{name: f"{facts['counts'][name]:,}" for name in ("posts", "tokens", "words", "links")},
        "shards": facts["config"]["shards"],
        **{f"link search: {name}": value for name, value in facts["link_search"].items()},
        **{f"{stage}, s": round(time, 1) for stage, time in seconds.items()},
        "all but start-up, s": round(sum(seconds.values()), 1),
        **{f"peak {name}, MB": run.peak(name) for name in ("driver", "jvm", "worker", "disk")},
        **{f"estimated {name}, MB": size for name, size in facts.get("estimated_megabytes", {}).items()},
    }


def sweeps_a_second(sweeps: list[tuple[int, float]]) -> float:
    return (sweeps[-1][0] - sweeps[0][0]) / (sweeps[-1][1] - sweeps[0][1])


def links(folder: Path) -> None:
    show([figures(watch(job("link", folder, posts), folder / f"links-{posts}")) for posts in (200_000, 1_600_000)])


def train(folder: Path) -> None:
    def keep_a_copy(run: Watched) -> None:
        if run.lines[-1]["message"] == "sample ...":  # mtm never changes a file in place, so links will do
            shutil.copytree(run.output, folder / "copy", copy_function=os.link, ignore=shutil.ignore_patterns(".*"))
            sizes = {part.name: _megabytes(part) for part in (folder / "copy/_mtm_work").glob("rounds/*/*")}
            stored = (folder / "copy/_mtm_work" / name for name in ("shards", "links"))
            sizes |= {part.name: _megabytes(part) for part in stored if part.exists()}
            print("megabytes that a round reads:", sizes)

    small = watch([*job("train", folder, 300_000), "--topics", 100], folder / "small")
    large = watch([*job("train", folder, 3_000_000), "--topics", 100], folder / "large", keep_a_copy)
    show([figures(small), figures(large)])
    flags = [*job("train", folder, 3_000_000, cores=1), "--topics", 100, "--resume"]
    one = watch(flags, folder / "copy", lambda run: len(run.sweeps) == 3).sweeps
    two = [(sweep, time) for sweep, time in large.sweeps if one[0][0] <= sweep <= one[-1][0]]
    print(f"two cores sample {sweeps_a_second(two) / sweeps_a_second(one):.2f} times as fast as one")


def _megabytes(path: Path) -> int:
    return sum(file.stat().st_size for file in [path, *path.rglob("*")]) // 2**20


def long(folder: Path, sweeps: int) -> None:
    flags = [*job("train", folder, 50_000), "--model", "joint", "--shards", 2, "--sweeps", sweeps, "--resume"]
    whole, rows = watch(flags, folder / "whole"), []
    for first in range(0, sweeps, sweeps // 5):
        within = range(first + 1, first + sweeps // 5)
        samples = [sample for sample in whole.samples if sample["sweep"] in within]
        sizes = {name: np.median([sample[name] for sample in samples]) for name in ("driver", "jvm", "worker", "disk")}
        pace = sweeps_a_second([logged for logged in whole.sweeps if logged[0] in within])
        rows.append({"from sweep": first, "ms a sweep": f"{1000 / pace:.1f}"})
        rows[-1] |= {f"{name}, MB": round(size) for name, size in sizes.items()}
    show(rows)
    seconds = whole.manifest["seconds"]
    print(f"{whole.seconds:.0f} s in all, of which checkpoints are {seconds['checkpoints'] / whole.seconds:.1%}")
    killed = watch(flags, folder / "killed", lambda run: run.lines[-1].get("sweep", 0) >= 0.7 * sweeps)
    resumed = watch(flags, folder / "killed")
    same = resumed.manifest["model_checksums"] == whole.manifest["model_checksums"]
    print(f"killed at sweep {killed.sweeps[-1][0]}, resuming took {resumed.seconds / whole.seconds:.0%}; same: {same}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("experiment", choices=("links", "train", "long"))
    parser.add_argument("--sweeps", type=int, default=5000, help="of the long run")
    args = parser.parse_args()
    experiments = {"links": links, "train": train, "long": partial(long, sweeps=args.sweeps)}
    with tempfile.TemporaryDirectory() as folder:
        experiments[args.experiment](Path(folder))


if __name__ == "__main__":
    main()
