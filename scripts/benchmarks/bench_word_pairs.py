"""What --dictionary auto costs, on the shared tweets and on a night of other tweets.

python scripts/benchmarks/bench_word_pairs.py

Run it idle, with the encoder downloaded. No word's vector is cached.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
from harness import forget_word_vectors, tweets
from tabulate import tabulate


def timed(*command: Any) -> float:
    started = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8")
    if done.returncode:
        raise SystemExit(done.stderr)
    return time.perf_counter() - started


def train(posts: Path, output: Path, *flags: Any) -> dict[str, Any]:
    forget_word_vectors()
    flags = ("--input", posts, "--output", output, "--overwrite", "--dictionary", "auto", *flags)
    seconds = timed(sys.executable, "-m", "mtm", "train", *flags)
    facts = json.loads((output / "run.json").read_bytes())
    pairing = {"encoded": facts["word_pairs"]["encoded"], "pairing, s": facts["seconds"]["word_pairs"]}
    return {"posts": facts["counts"]["posts"], "seconds": seconds} | pairing


def nights(folder: Path) -> Iterator[dict[str, Any]]:
    """The earlier night has half of the tweets, so the later one brings more new words than most would."""
    every = tweets()
    pq.write_table(every, folder / "all.parquet", row_group_size=30_000)
    pq.write_table(every.filter(np.random.default_rng(0).random(len(every)) < 0.5), folder / "half.parquet")
    yield {"night": "first"} | train(folder / "all.parquet", folder / "run")
    train(folder / "half.parquet", folder / "earlier")
    yield {"night": "next"} | train(folder / "all.parquet", folder / "run", "--previous", folder / "earlier")


if __name__ == "__main__":
    os.environ["HF_HUB_OFFLINE"] = "1"  # so that the network adds to no time
    with tempfile.TemporaryDirectory() as folder:
        print(tabulate(nights(Path(folder)), "keys", "github", floatfmt=".1f"))
