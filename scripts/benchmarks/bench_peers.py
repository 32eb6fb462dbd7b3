"""mtm's lda beside other modellers, on the same tokens. Run it on an idle machine, with `mallet` on PATH.

python scripts/benchmarks/bench_peers.py sweeps        time per sweep at 500 and 1,000 topics, on one core
python scripts/benchmarks/bench_peers.py convergence   time to each peer's held-out perplexity, on one core and on two

The peers are tomotopy 0.14, MALLET 2.0.8 from conda-forge, gensim 4.4, and MLlib's online and EM LDA in Spark 4.3 with
no native BLAS. `convergence` fits 25 topics. It doubles a peer's passes until its held-out perplexity gains under 1% or
a fit passes 30 seconds, and then finds the sweeps in which mtm reaches the same value. Start-up and reading are left
out.

The corpora have 306,000 and 428,000 tokens, so mtm takes one shard and gains nothing from the second core. MLlib's EM
does well on TED because it smooths words by 0.1, where the Gibbs samplers have 0.01.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import peers
import pyarrow as pa
import pyarrow.compute as pc
from harness import english_ted, tweets
from peers import Corpus, Fit
from perplexity import perplexity
from tabulate import tabulate

from mtm.engine.spark.session import spark_session

TOPICS = 25
POSTS = 60_000
LEVEL = 0.01  # a peer has levelled off when doubling its passes gains less than this
MOST_SECONDS = 60  # or when a fit has taken this long
PEERS = {
    "tomotopy": (peers.tomotopy_lda, 50),
    "MALLET": (peers.mallet, 50),
    "gensim": (peers.gensim_lda, 1),
    "MLlib online": (peers.mllib_online, 20),
    "MLlib EM": (peers.mllib_em, 10),
}
MTM_SWEEPS = (5, 10, 15, 20, 30, 50, 75, 100, 150, 200, 300, 400, 600, 800, 1600)


def per_sweep(folder: Path) -> Iterator[dict[str, Any]]:
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    corpus = Corpus.of(english_ted(), folder, held_out=0)
    for topics in (500, 1000):
        peers.mtm_lda(corpus, topics, 10, 1)  # loads the kernels
        seconds = {}
        for name, fit, short, long in (
            ("mtm", peers.mtm_lda, 100, 400),
            ("tomotopy", peers.tomotopy_lda, 5, 25),
            ("MALLET", peers.mallet, 100, 200),
        ):
            first, second = (fit(corpus, topics, sweeps, 1).seconds for sweeps in (short, long))
            seconds[name] = (second - first) / (long - short)
        speeds = {f"{name}, M tokens/s": corpus.tokens / time / 1e6 for name, time in seconds.items()}
        yield {"topics": topics} | speeds | {f"over {n}": seconds[n] / seconds["mtm"] for n in list(seconds)[1:]}


def level_off(name: str, corpus: Corpus, cores: int) -> tuple[int, Fit, bool]:
    """The passes after which a peer has levelled off, that fit, and False if time ran out first."""
    fit, passes = PEERS[name]
    last = fit(corpus, TOPICS, passes, cores)
    while last.seconds < MOST_SECONDS / 2:
        longer = fit(corpus, TOPICS, 2 * passes, cores)
        if score(longer, corpus) > (1 - LEVEL) * score(last, corpus):
            return passes, last, True
        passes, last = 2 * passes, longer
    return passes, last, False


def score(fit: Fit, corpus: Corpus) -> float:
    return perplexity(fit.weights, corpus.held_out)


def race(data: str, table: pa.Table, folder: Path, cores: int, levelled: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """`levelled` keeps each peer's passes, so that they are searched for only once."""
    with spark_session("peers", f"local[{cores}]", input_bytes=2**40):  # with the JVM's optimiser, which MLlib needs
        corpus = Corpus.of(table, folder, held_out=len(table) // 10)

        @cache
        def ours(sweeps: int) -> tuple[Fit, float]:
            fit = peers.mtm_lda(corpus, TOPICS, sweeps, cores)
            return fit, score(fit, corpus)

        for name, (fit, _) in PEERS.items():
            if name in levelled:
                theirs = fit(corpus, TOPICS, levelled[name][0], cores)
            else:
                _, theirs, _ = levelled[name] = level_off(name, corpus, cores)
            target = score(theirs, corpus)
            sweeps = next((sweeps for sweeps in MTM_SWEEPS if ours(sweeps)[1] <= target), None)
            yield {
                "data": f"{data}, {corpus.tokens:,} tokens",
                "cores": cores,
                "peer": name + ("" if levelled[name][2] else " (still improving)"),
                "passes": levelled[name][0],
                "perplexity": round(target),
                "start-up, s": theirs.start_up,
                "fit, s": theirs.seconds,
                "mtm's sweeps": sweeps,
                "mtm's start-up, s": sweeps and ours(sweeps)[0].start_up,
                "mtm's fit, s": sweeps and ours(sweeps)[0].seconds,
                "ratio": sweeps and theirs.seconds / ours(sweeps)[0].seconds,
            }


def convergence(folder: Path) -> Iterator[dict[str, Any]]:
    english = tweets().filter(pc.field("lang") == "en")
    for data, table in (("tweets", english.take(list(range(0, len(english), 2)))[:POSTS]), ("ted en", english_ted())):
        levelled: dict[str, Any] = {}
        for cores in (2, 1):
            with peers.on_cores(cores):
                yield from race(data, table, folder, cores, levelled)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("comparison", choices=("sweeps", "convergence"))
    comparison, rows = per_sweep if parser.parse_args().comparison == "sweeps" else convergence, []
    with tempfile.TemporaryDirectory() as folder:
        for row in comparison(Path(folder)):
            print(row, file=sys.stderr)
            rows.append(row)
    print(tabulate(rows, "keys", "github", floatfmt=".1f", missingval="never"))


if __name__ == "__main__":
    main()
