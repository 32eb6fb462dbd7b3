"""From raw text to topics, start-up included, beside other modellers. Run it idle, with `mallet` on PATH.

python scripts/benchmarks/bench_race.py small     the 25,000 tweets of crisislex_t26, 30 topics
python scripts/benchmarks/bench_race.py large     those among generated tweets, a million in all, 100 topics
python scripts/benchmarks/bench_race.py encoder   those among other real tweets, 100,000 in all, 100 topics

Quality is the NMI of the labelled tweets' top topics and their events. A peer's passes are doubled until that gains
under 0.01, and its time is that of the run before. mtm gets no dictionary, since the peers can use none. It runs at its
defaults, and with no stories and fewer sweeps.

In `encoder` the peer is BERTopic, which is in this Python or in that of --python. mtm has `--dictionary auto`, so both
use the same encoder, and no word's vector is cached. BERTopic needs more of the encoder's files than mtm downloads, so
first load it once with sentence-transformers.

The figures in the docs are for --most-seconds 150 --peers tomotopy MALLET.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from harness import DATA, forget_word_vectors, tweets
from large_corpus import write_corpus
from sklearn.metrics import normalized_mutual_info_score
from tabulate import tabulate

from mtm.config import Config

TWEETS = DATA / "social" / "crisislex_t26" / "train.parquet"
SIZES = {"small": (0, 30), "large": (1_000_000, 100), "encoder": (100_000, 100)}  # posts at least, and topics
FIRST_PASSES = {"tomotopy": 25, "MALLET": 25, "MLlib": 20}
NO_STORIES = "--set", "stories.find=false"
MTM_FLAGS = (), NO_STORIES, (*NO_STORIES, "--sweeps", "20")
LEAST_GAIN = 0.01


class Finish(NamedTuple):
    passes: int | None
    seconds: float
    nmi: float


class Race:
    def __init__(self, folder: Path, posts: int, topics: int, are_real: bool) -> None:
        labelled = pq.read_table(TWEETS)
        self.folder, self.topics, self.file = folder, topics, folder / "posts.parquet"
        self.events = {row: labels[0] for row, labels in enumerate(labelled["labels"].to_pylist()) if labels}
        table = labelled.select(["lang", "text"])
        if (more := posts - len(table)) > 0:
            if are_real:
                others = (every := tweets()).take(np.random.default_rng(0).choice(len(every), more, replace=False))
            else:
                others = pq.read_table(write_corpus(folder / "generated", more), columns=["lang", "text"])
            table = pa.concat_tables([table, others.cast(table.schema)])
        pq.write_table(table.append_column("id", pa.array(range(len(table)))), self.file, row_group_size=50_000)

    def peer(self, name: str, passes: int) -> Finish:
        script, output = Path(__file__).with_name("raw_text_peers.py"), self.folder / "top.npy"
        command = [sys.executable, script, name, self.file, self.topics, passes, output]
        return self._timed(passes, command, lambda: np.load(output))

    def mtm(self, *more: str) -> Finish:
        def top() -> np.ndarray:
            rows = pq.read_table(self.folder / "run" / "doc_topics", columns=["id", "top_topic"])
            return rows["top_topic"].take(pc.sort_indices(rows["id"].cast(pa.int64()))).fill_null(-1).to_numpy()

        flags = ["--input", self.file, "--topics", self.topics, "--output", self.folder / "run", "--overwrite"]
        return self._timed(None, [sys.executable, "-m", "mtm", "train", *flags, *more], top)

    def _timed(self, passes: int | None, command: list[Any], top: Callable[[], np.ndarray]) -> Finish:
        started = time.perf_counter()
        done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8")
        seconds = time.perf_counter() - started
        if done.returncode:
            raise SystemExit(done.stderr)
        finish = Finish(passes, seconds, normalized_mutual_info_score([*self.events.values()], top()[[*self.events]]))
        print(command[2], finish, file=sys.stderr)
        return finish

    def level_off(self, name: str, most_seconds: float) -> tuple[Finish, bool]:
        """Also says whether it did so in time."""
        last = self.peer(name, FIRST_PASSES[name])
        while last.passes and last.seconds < most_seconds:
            longer = self.peer(name, 2 * last.passes)
            if longer.nmi < last.nmi + LEAST_GAIN:
                return last, True
            last = longer
        return last, False

    def rows(self, peers: list[str], most_seconds: float) -> Iterator[dict[str, Any]]:
        self.mtm()  # fills the caches, as any earlier night would have
        ours = [self.mtm(*flags) for flags in MTM_FLAGS]
        for flags, finish in zip(MTM_FLAGS, ours, strict=True):
            yield {"modeller": " ".join(["mtm", *flags])} | finish._asdict()
        for name in peers:
            theirs, is_level = self.level_off(name, most_seconds)
            ratios = [theirs.seconds / finish.seconds for finish in ours if finish.nmi >= theirs.nmi]
            row = {"modeller": name + ("" if is_level else " (still improving)")} | theirs._asdict()
            yield row | {"over mtm's time to that NMI": max(ratios, default=None)}

    def encoder_rows(self, python: str) -> Iterator[dict[str, Any]]:
        self.mtm("--dictionary", "auto")
        forget_word_vectors()
        ours, output = self.mtm("--dictionary", "auto"), self.folder / "top.npy"
        yield {"modeller": "mtm --dictionary auto"} | ours._asdict()
        script, encoder = Path(__file__).with_name("bertopic_peer.py"), Config().translations.encoder
        theirs = self._timed(
            None, [python, script, encoder, self.file, self.topics, 1, output], lambda: np.load(output)
        )
        yield {"modeller": "BERTopic"} | theirs._asdict() | {"over mtm's time": theirs.seconds / ours.seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("size", choices=SIZES)
    parser.add_argument("--most-seconds", type=float, default=600, help="a peer's run this long is not doubled")
    parser.add_argument("--peers", nargs="+", choices=FIRST_PASSES, default=list(FIRST_PASSES))
    parser.add_argument("--python", default=sys.executable, help="one that has bertopic")
    args = parser.parse_args()
    os.environ["HF_HUB_OFFLINE"] = "1"  # so that the network adds to nobody's time
    with tempfile.TemporaryDirectory() as folder:
        race = Race(Path(folder), *SIZES[args.size], are_real := args.size == "encoder")
        rows = list(race.encoder_rows(args.python) if are_real else race.rows(args.peers, args.most_seconds))
    print(tabulate(rows, "keys", "github", floatfmt=".3g"))


if __name__ == "__main__":
    main()
