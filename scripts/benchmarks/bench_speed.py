"""Time per added sweep on one core, the engine's overhead included. Run it on an idle machine.

python scripts/benchmarks/bench_speed.py peer      mtm's lda beside tomotopy, on the same tokens
python scripts/benchmarks/bench_speed.py models    each model beside mtm's lda

mtm's time is the difference between a short and a long run with one shard, on TED and on tweets.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
from harness import SAME_TOKENS, corpus_file, english_ted, muse, tweets
from tabulate import tabulate

from mtm.commands.corpus import make_corpus, read_posts, split_into_words, translate
from mtm.commands.fitting import Fitting
from mtm.commands.job import Job
from mtm.config import resolve_config
from mtm.corpus.shard import Shard
from mtm.engine import scratch
from mtm.models.chain import Chain
from mtm.models.lda.sweep import Assignments
from mtm.models.schedule import FitSettings
from mtm.runs.run import Run

TOPICS = (25, 100)
WARM_SWEEPS = 10
SHORT_RUN = 50


def time_per_sweep(short: float, long: float, added: int) -> float:
    """Two runs differ only in their sweeps, so start-up cancels out."""
    return (long - short) / added


def mtm_lda(posts: Path, topics: int, sweeps: int, output: Path) -> Run:
    flags = f"--model lda --shards 1 --engine local --topics {topics} --sweeps {sweeps} --overwrite".split()
    flags += [f"--set={key}={value}" for key, value in SAME_TOKENS.items()]
    flags += ["--set", f"sampler.warm_sweeps={WARM_SWEEPS}", "--input", str(posts), "--output", str(output)]
    subprocess.run([sys.executable, "-m", "mtm", "train", *flags], check=True, capture_output=True)
    return Run.open(str(output))


def fitted_documents(run: Run, posts: Path) -> list[list[str]]:
    distinct = pq.read_table(posts).group_by(["text", "lang"]).aggregate([]).to_pydict()
    encoded = run.model.vocabulary.encode(run.model.analyse(distinct["text"], distinct["lang"])["words"])
    if len(encoded.words) != run.manifest["counts"]["tokens"]:
        raise SystemExit("the peer would not get the tokens that mtm sampled")
    return [words.tolist() for words in np.split(encoded.words.astype(str), encoded.offsets[1:-1]) if len(words)]


def tomotopy_per_sweep(documents: list[list[str]], topics: int, sweeps: int) -> tuple[float, str]:
    import tomotopy

    model = tomotopy.LDAModel(k=topics, alpha=0.1, eta=0.01, seed=1)
    model.optim_interval = 0  # mtm's lda keeps its priors fixed too
    for document in documents:
        model.add_doc(document)
    model.train(SHORT_RUN // 2, workers=1)
    started = time.perf_counter()
    model.train(sweeps, workers=1)
    return (time.perf_counter() - started) / sweeps, f"{tomotopy.__version__} {tomotopy.isa}"


def beside_peer(folder: Path, added: int) -> Iterator[dict[str, Any]]:
    for name, table, sweeps in (("ted en", english_ted(), 3 * added), ("tweets", tweets(), added)):
        posts, documents = folder / "posts.parquet", None
        pq.write_table(table, posts)
        for topics in TOPICS:
            seconds = []
            for length in (SHORT_RUN, SHORT_RUN + sweeps):
                run = mtm_lda(posts, topics, length, folder / "run")
                seconds.append(run.manifest["seconds"]["sample"])
            documents = documents or fitted_documents(run, posts)
            ours, tokens = time_per_sweep(*seconds, sweeps), run.manifest["counts"]["tokens"]
            theirs, version = tomotopy_per_sweep(documents, topics, sweeps // 10)
            yield {
                "data": name,
                "tokens": tokens,
                "topics": topics,
                "mtm, M tokens/s": tokens / ours / 1e6,
                f"tomotopy {version}": tokens / theirs / 1e6,
                "ratio": theirs / ours,
            }


def state_bytes(chain: Chain) -> float:
    """The shard and its assignments, per token."""
    shard: Shard = chain.state.links.shards.load(0)
    arrays = [*shard[:-1], *shard.readings, *scratch.load(chain.state.folder / "assignments" / "0", Assignments)]
    return sum(array.nbytes for array in arrays) / len(shard.words)


def model_costs(model: str, posts: Path, lang: str, output: Path, added: int) -> Iterator[tuple[int, float, float]]:
    """Topics, nanoseconds a token, and bytes a token. The corpus is prepared once, and sampled as `train` does."""
    settings = {"model": model, "shards": 1, "inputs": [str(posts)], "dictionaries": [muse(lang)]}
    settings |= {"output": str(output), "sampler.warm_sweeps": WARM_SWEEPS}
    job = Job.plan("train", resolve_config(settings), overwrite=False)
    dictionaries = job.read_dictionaries()
    with job.running() as records:
        stored = read_posts(job, records)
        words = split_into_words(job, stored, dictionaries.used)
        corpus = make_corpus(job, stored, words, translate(job, stored, words, dictionaries.used))
        fitting = Fitting(job.engine, corpus, job.config)
        links = fitting.find_links()
        for topics in TOPICS:
            seconds = []
            for sweeps in (5, SHORT_RUN, SHORT_RUN + added):  # the first only loads the kernels
                chain = fitting.start(links, FitSettings.of(job.config, topics)._replace(sweeps=sweeps), None)
                started = time.perf_counter()
                list(chain.run())
                seconds.append(time.perf_counter() - started)
            yield topics, time_per_sweep(*seconds[1:], added) / corpus.shards.tokens * 1e9, state_bytes(chain)


def beside_lda(folder: Path, added: int) -> Iterator[dict[str, Any]]:
    pq.write_table(tweets(), folder / "tweets.parquet")
    corpora = (("ted en-zh", corpus_file("ted", "zh", "train_inco"), "zh"), ("tweets", folder / "tweets.parquet", "es"))
    for name, posts, lang in corpora:
        lda: dict[int, float] = {}
        for model in ("lda", "softlink", "joint", "voclink"):
            for topics, cost, size in model_costs(model, posts, lang, folder / f"{model}-{lang}", added):
                yield {
                    "data": name,
                    "model": model,
                    "topics": topics,
                    "ns a token": cost,
                    "over lda": cost / lda.setdefault(topics, cost),
                    "bytes a token": size,
                }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("comparison", choices=("peer", "models"))
    parser.add_argument("--added-sweeps", type=int, default=100)
    args = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for row in (beside_peer if args.comparison == "peer" else beside_lda)(Path(folder), args.added_sweeps):
            print(row, file=sys.stderr)
            rows.append(row)
    print(tabulate(rows, "keys", "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
