"""`mtm train`."""

import time
from collections import Counter
from typing import Any

from pyspark.sql import SparkSession

from mtm.commands.job import Job
from mtm.config import Config
from mtm.models.estimate import count_unseen_words, estimate_model
from mtm.models.inheritance import Heritage
from mtm.models.memory import Memory
from mtm.progress import log, sweep_meter
from mtm.read.files import find_files
from mtm.read.labels import read_labels
from mtm.runs.folder import MODEL, write_part
from mtm.runs.lineage import trace_lineage
from mtm.runs.model_files import write_model
from mtm.runs.topic_tables import topic_tables
from mtm.spark.corpus import Corpus, prepare_corpus
from mtm.spark.memory import check_memory
from mtm.spark.sampling import Chain
from mtm.spark.scoring import score_posts

_WORK_PER_CHECKPOINT = 50  # a round's end is not saved until sampling has taken this many times the last saving


def train(
    config: Config, overwrite: bool = False, master: str | None = None, resume: bool = False, dry_run: bool = False
) -> dict[str, Any]:
    """Returns the counts of `run.json`, or what a dry run found."""
    job = Job.plan("train", config, overwrite, resume, dry_run)
    labels = _read_labels(config)
    dictionaries = job.read_dictionaries()
    if dry_run:
        return job.describe()
    if job.action != "nothing":
        with job.running(master) as (records, parts):
            corpus = prepare_corpus(records, parts, dictionaries, job.config, job.output, job.progress)
            _fit_and_score(records.sparkSession, corpus, labels, job)
    return job.published("counts")


def _read_labels(config: Config) -> dict[str, str | None]:
    files = find_files([config.labels]) if config.labels else []
    return {key: label for file in files for key, label in read_labels(file).items()}


def _fit_and_score(spark: SparkSession, corpus: Corpus, labels: dict[str, str | None], job: Job) -> None:
    config, staged = job.config, job.output.staged
    tasks = max(corpus.links.shards.count, corpus.posts.parts)
    memory = check_memory(spark, _memory_needed(corpus, config), tasks, config.sampler.check_memory)
    chain = _sample(spark, corpus, job)
    checksums, links, lineage = job.once("model", lambda: _stage_model(chain, corpus, labels, job))
    tally = job.once("score", lambda: score_posts(spark, corpus.posts, staged / MODEL, config, staged, analysed=True))
    job.note_corpus(corpus, *links)
    job.note_scores(tally)
    job.manifest |= {
        "likelihood": [{"sweep": sweep, "log_likelihood": round(value, 6)} for sweep, value in chain.trace],
        "annealing_steps": chain.state.annealed,
        "estimated_megabytes": memory,
        "model_checksums": checksums,
    }
    _note_lineage(lineage, labels, job)


def _memory_needed(corpus: Corpus, config: Config) -> Memory:
    shards, words = corpus.links.shards, len(corpus.vocabulary)
    words += count_unseen_words(corpus.vocabulary, corpus.entries) if config.translations.unseen else 0
    words += len(corpus.translations.table.columns) * (config.translations.prior == "tree")
    links = sum(shards.documents) * min(config.links.max_per_document, sum(shards.documents)) * config.links.soft
    return Memory.needed(words, config.topics, shards.tokens // shards.count, links // shards.count)


def _start(spark: SparkSession, corpus: Corpus, job: Job) -> Chain:
    heritage = Heritage.of(job.previous.model, corpus.vocabulary) if job.previous else None
    return Chain.start(spark, corpus.links, corpus.vocabulary.language, corpus.translations, job.config, heritage)


def _sample(spark: SparkSession, corpus: Corpus, job: Job) -> Chain:
    config, progress, checkpoints = job.config, job.progress, job.output.checkpoints
    start = job.once("warm_start", lambda: _start(spark, corpus, job).checkpoint())
    saved, earlier_seconds = checkpoints.load("sample") or (start, 0)
    chain, progress.seconds["sample"] = Chain.resume(spark, corpus.translations, saved), earlier_seconds
    started = due = time.perf_counter()
    with progress.stage("sample"), sweep_meter(chain.state.sweep, config.sweeps, corpus.links.shards.tokens) as show:
        for sweep, likelihood in chain.run():
            if (now := time.perf_counter()) >= due or sweep == config.sweeps:
                with progress.timed("checkpoints"):
                    checkpoints.save("sample", (chain.checkpoint(), earlier_seconds + now - started))
                due = now + (time.perf_counter() - now) * _WORK_PER_CHECKPOINT
                chain.drop_other_rounds()
            show(sweep, likelihood)
    return chain


def _stage_model(
    chain: Chain, corpus: Corpus, labels: dict[str, str | None], job: Job
) -> tuple[dict[str, str], list[int], dict[str, str]]:
    """Write the model and its tables. Returns its checksums, the totals of the links, and each key's status."""
    config, staged = job.config, job.output.staged
    evidence, own_counts = chain.finish(staged), chain.mean_counts()
    model = estimate_model(
        own_counts + chain.inherited_counts() if job.previous else own_counts,
        chain.prior,
        chain.state.hyper,
        corpus.vocabulary,
        corpus.translations,
        corpus.entries,
        corpus.analyzer,
        config,
    )
    checksums = write_model(model, staged / MODEL)
    lineage = trace_lineage(model, job.previous, chain.origin, labels, config.continuity.min_similarity)
    for name, table in topic_tables(model, chain.prior.by_word(own_counts), lineage, evidence, config).items():
        write_part(staged, name, 0, table)
    statuses = dict(zip(lineage["topic_key"].to_pylist(), lineage["status"].to_pylist(), strict=True))
    return checksums, evidence["links"].dense((2,), int).tolist(), statuses


def _note_lineage(statuses: dict[str, str], labels: dict[str, str | None], job: Job) -> None:
    counts, previous = Counter(statuses.values()), job.previous
    job.manifest["topics_by_status"] = {status: counts[status] for status in ("continued", "new", "retired")}
    job.manifest["previous"] = previous and {
        "path": str(previous.folder),
        "identity": previous.identity,
        "generation": previous.generation,
    }
    if previous:
        log.info("topics: %s", ", ".join(f"{n} {name}" for name, n in job.manifest["topics_by_status"].items()))
    if previous and not counts["continued"]:
        job.progress.warn("no topic of the previous run goes on: check that its languages and text settings match")
    if unknown := sorted(labels.keys() - statuses.keys()):
        job.progress.warn(f"{len(unknown):,} labels name no topic of this run or the previous, such as {unknown[0]}")
