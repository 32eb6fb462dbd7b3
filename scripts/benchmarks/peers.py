"""Each modeller behind one call: (corpus, topics, passes, cores) gives a Fit. Gibbs samplers get mtm's priors."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from harness import SAME_TOKENS, trained
from perplexity import encode
from pyspark.sql import SparkSession

ALPHA, BETA = 0.1, 0.01
_LDA = {"model": "lda"} | SAME_TOKENS


class Fit(NamedTuple):
    weights: np.ndarray  # (words, topics)
    start_up: float  # seconds of loading the documents, and for mtm of all else that is not sampling
    seconds: float


@dataclass
class Corpus:
    """The tokens that mtm makes of some posts."""

    file: Path
    words: int
    tokens: int
    documents: list[np.ndarray]
    held_out: list[np.ndarray]

    @classmethod
    def of(cls, table: pa.Table, folder: Path, held_out: int) -> "Corpus":
        table = table.group_by(["text", "lang"], use_threads=False).aggregate([])
        table = table.take(np.random.default_rng(0).permutation(len(table)))
        pq.write_table(table[held_out:], file := folder / "posts.parquet")
        with trained(_LDA | {"inputs": [str(file)], "sweeps": 10}) as run:
            parts = [
                encode(run.model, *part.to_pydict().values()) for part in (table[held_out:], table[: held_out or 1])
            ]
            if sum(map(len, parts[0])) != run.manifest["counts"]["tokens"]:
                raise SystemExit("the peers would not get the tokens that mtm sampled")
            return cls(file, len(run.model.vocabulary), run.manifest["counts"]["tokens"], *parts)

    def bags(self) -> list[list[tuple[int, int]]]:
        counted = (np.unique(words, return_counts=True) for words in self.documents)
        return [list(zip(words.tolist(), counts.tolist(), strict=True)) for words, counts in counted]


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Confine this process and those that it started, such as the JVM."""
    every = sorted(os.sched_getaffinity(0))

    def confine(cores: list[int]) -> None:
        for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
            with suppress(psutil.Error, OSError):
                for thread in process.threads():
                    os.sched_setaffinity(thread.id, cores)

    confine(every[:count])
    yield
    confine(every)


def mtm_lda(corpus: Corpus, topics: int, sweeps: int, cores: int) -> Fit:
    """With the default number of shards, which for a small corpus is one, whatever the cores."""
    with trained(_LDA | {"inputs": [str(corpus.file)], "topics": topics, "sweeps": sweeps}) as run:
        seconds = run.manifest["seconds"]
        fitting = seconds["warm_start"] + seconds["sample"]
        return Fit(run.model.phi[:, :topics], sum(seconds.values()) - fitting, fitting)


def tomotopy_lda(corpus: Corpus, topics: int, sweeps: int, cores: int) -> Fit:
    import tomotopy

    started = time.perf_counter()
    model = tomotopy.LDAModel(k=topics, alpha=ALPHA, eta=BETA, seed=1)
    model.optim_interval = 0
    for words in corpus.documents:
        model.add_doc(words.astype(str).tolist())
    loaded = time.perf_counter()
    model.train(sweeps, workers=cores)
    seconds, weights = time.perf_counter() - loaded, np.full((corpus.words, topics), 1e-12)
    weights[list(map(int, model.used_vocabs))] = np.stack([model.get_topic_word_dist(k) for k in range(topics)], 1)
    return Fit(weights, loaded - started, seconds)


def mallet(corpus: Corpus, topics: int, sweeps: int, cores: int) -> Fit:
    def run(flags: str) -> float:
        started = time.perf_counter()
        subprocess.run(["mallet", *flags.split()], cwd=corpus.file.parent, check=True, capture_output=True)
        return time.perf_counter() - started

    lines = (f"{number} x {' '.join(words.astype(str))}\n" for number, words in enumerate(corpus.documents))
    corpus.file.with_name("posts.txt").write_text("".join(lines))
    importing = run("import-file --input posts.txt --output posts.mallet --keep-sequence --token-regex [0-9]+")
    training = (
        f"train-topics --input posts.mallet --num-topics {topics} --alpha {ALPHA * topics} --beta {BETA} "
        f"--num-threads {cores} --random-seed 1 --show-topics-interval 0 --word-topic-counts-file counts.txt"
    )
    idle, whole = (run(f"{training} --num-iterations {count}") for count in (0, sweeps))
    weights = np.full((corpus.words, topics), BETA)
    for line in corpus.file.with_name("counts.txt").read_text().splitlines():
        _, word, *cells = line.split()
        for topic, count in (map(int, cell.split(":")) for cell in cells):
            weights[int(word), topic] += count
    return Fit(weights, importing + idle, whole - idle)


def gensim_lda(corpus: Corpus, topics: int, passes: int, cores: int) -> Fit:
    from gensim.models import LdaModel, LdaMulticore

    started, bags = time.perf_counter(), corpus.bags()
    options = {"num_topics": topics, "id2word": {word: str(word) for word in range(corpus.words)}, "passes": passes}
    options |= {"eval_every": None, "random_state": 1}
    loaded = time.perf_counter()
    model = LdaModel(bags, **options) if cores == 1 else LdaMulticore(bags, workers=cores, **options)
    return Fit(model.get_topics().T, loaded - started, time.perf_counter() - loaded)


def mllib_online(corpus: Corpus, topics: int, passes: int, cores: int) -> Fit:
    """A pass here is one of its iterations, which reads a twentieth of the documents."""
    return _mllib(corpus, cores, k=topics, maxIter=passes, optimizer="online")


def mllib_em(corpus: Corpus, topics: int, passes: int, cores: int) -> Fit:
    """Its default alpha, 50 / K + 1, smooths short posts flat, so it gets mtm's in its own terms."""
    return _mllib(corpus, cores, k=topics, maxIter=passes, optimizer="em", docConcentration=[1 + ALPHA])


def _mllib(corpus: Corpus, cores: int, **options: Any) -> Fit:
    from pyspark.ml.clustering import LDA
    from pyspark.ml.linalg import Vectors

    spark, started = SparkSession.active(), time.perf_counter()
    spark.sparkContext.setCheckpointDir(str(corpus.file.with_name("checkpoints")))
    vectors = [(Vectors.sparse(corpus.words, bag),) for bag in corpus.bags()]
    features = spark.createDataFrame(vectors, ["features"]).repartition(cores).cache()
    features.count()
    loaded = time.perf_counter()
    model = LDA(seed=1, **options).fit(features)
    seconds = time.perf_counter() - loaded
    weights = model.topicsMatrix().toArray() + (0.1 if options["optimizer"] == "em" else 0)  # EM's is bare counts
    features.unpersist()
    return Fit(weights, loaded - started, seconds)
