"""A shard's requests and bytes in one round of sampling, counted on the emulator of S3.

python scripts/benchmarks/bench_traffic.py [--shards 8 32 256] [--posts 200] [--models default joint] [--words N]

Each shard has the same number of posts. A job runs on the local disk up to its first round, since the emulator is slow,
and is then moved to the store and resumed. The figures are means over eight of the shards. The global counts and the
tables of words follow the vocabulary, so their bytes are shown apart from the rest. With --words the vocabulary is full
at every size, as it is in a large run.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from harness import muse
from large_corpus import write_corpus
from tabulate import tabulate

from mtm.commands.train import train
from mtm.config import resolve_config
from mtm.models.rounds import sample_shard

sys.path.append(str(Path(__file__).resolve().parents[2]))
from tests.emulators import NO_METADATA_SERVICE, S3, Bucket  # noqa: E402
from tests.proxy import Request  # noqa: E402

MEASURED_SHARDS = 8
WORD_TABLES = ("fitted_words", "meanings", "first_topics", "word_prior")


class Stop(Exception):
    pass


def until_first_round(settings: dict[str, Any], output: str, then: Callable[..., None]) -> None:
    """`then` gets the arguments of the round's tasks, without the shard's number."""

    def first_task(*arguments: Any) -> None:
        then(*arguments[:-1])
        raise Stop

    with (
        patch("mtm.models.chain.sample_shard", first_task),
        patch("mtm.engine.local.count_workers", lambda _: 1),
        suppress(Stop),
    ):
        train(resolve_config(settings, {"output": output}), resume=True, engine="local")


def figures(requests: list[Request]) -> dict[str, int]:
    def read_from(*names: str) -> int:
        return sum(request.read for request in requests if request.target.rpartition("/")[2] in names)

    counts, words = read_from("counts"), read_from(*WORD_TABLES)
    return {
        "requests": len(requests),
        "read: global counts": counts,
        "read: tables of words": words,
        "read: the rest": sum(request.read for request in requests) - counts - words,
        "written": sum(request.written for request in requests),
    }


def measure(bucket: Bucket, settings: dict[str, Any]) -> dict[str, int]:
    tasks = []

    def run_tasks(*arguments: Any) -> None:
        for number in np.unique(np.linspace(0, settings["shards"] - 1, MEASURED_SHARDS, dtype=int)).tolist():
            bucket.proxy.take_requests()
            sample_shard(*arguments, number)
            tasks.append(figures(bucket.proxy.take_requests()))

    with tempfile.TemporaryDirectory() as folder:
        until_first_round(settings, folder, lambda *_: None)
        for file in filter(Path.is_file, Path(folder).rglob("*")):
            bucket.put(f"run/{file.relative_to(folder)}", file.read_bytes())
    until_first_round(settings, bucket.uri("run"), run_tasks)
    return {name: round(np.mean([task[name] for task in tasks])) for name in tasks[0]}


def main(shards: list[int], posts: int, models: list[str], topics: int, words: int | None) -> None:
    os.environ.update(NO_METADATA_SERVICE)
    rows = []
    with S3.emulator() as new_bucket:
        for count in shards:
            with tempfile.TemporaryDirectory() as folder:
                inputs = {"inputs": [str(write_corpus(folder, count * posts))], "dictionaries": [muse("es")]}
                for model in models:
                    settings = inputs | {"topics": topics, "shards": count}
                    settings |= {} if model == "default" else {"model": model}
                    settings |= {"vocabulary": {"max_words": words}} if words else {}
                    rows.append({"model": model, "shards": count} | measure(new_bucket(), settings))
                    print(rows[-1], file=sys.stderr)
    print(tabulate(sorted(rows, key=lambda row: models.index(row["model"])), "keys", "github", intfmt=","))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--shards", type=int, nargs="+", default=[8, 32, 256])
    parser.add_argument("--posts", type=int, default=200, help="in each shard")
    parser.add_argument("--models", nargs="+", default=["default", "joint"])
    parser.add_argument("--topics", type=int, default=20)
    parser.add_argument("--words", type=int, help="at most, in each language")
    main(**vars(parser.parse_args()))
