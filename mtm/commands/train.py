"""`mtm train`."""

import time
from typing import Any

from pyspark.sql import SparkSession

from mtm.commands.job import Job
from mtm.config import Config
from mtm.models.estimate import estimate_model
from mtm.progress import sweep_meter
from mtm.runs.folder import MODEL, write_part
from mtm.runs.model_files import write_model
from mtm.runs.topic_tables import topic_tables
from mtm.spark.corpus import Corpus, prepare_corpus
from mtm.spark.sampling import Chain
from mtm.spark.scoring import score_posts

_WORK_PER_CHECKPOINT = 50  # a round's end is not saved until sampling has taken this many times the last saving


def train(
    config: Config, overwrite: bool = False, master: str | None = None, resume: bool = False, dry_run: bool = False
) -> dict[str, Any]:
    """Returns the counts of `run.json`, or what a dry run found."""
    job = Job.plan("train", config, overwrite, resume, dry_run)
    dictionaries = job.read_dictionaries() if job.action != "nothing" else []
    if dry_run:
        return job.describe()
    if job.action != "nothing":
        with job.running(master) as (records, parts):
            spark, config, staged = records.sparkSession, job.config, job.output.staged
            corpus = prepare_corpus(records, parts, dictionaries, config, job.output, job.progress)
            chain = _sample(spark, corpus, job)
            checksums, links = job.once("model", lambda: _stage_model(chain, corpus, job))
            tally = job.once(
                "score", lambda: score_posts(spark, corpus.posts, staged / MODEL, config, staged, analysed=True)
            )
            job.note_corpus(corpus, *links)
            job.note_scores(tally)
            trace = [{"sweep": sweep, "log_likelihood": round(value, 6)} for sweep, value in chain.trace]
            job.manifest |= {"likelihood": trace, "annealing_steps": chain.state.annealed, "model_checksums": checksums}
    return job.published("counts")


def _sample(spark: SparkSession, corpus: Corpus, job: Job) -> Chain:
    config, progress, checkpoints = job.config, job.progress, job.output.checkpoints
    language = corpus.vocabulary.language
    start = job.once(
        "warm_start", lambda: Chain.start(spark, corpus.links, language, corpus.translations, config).checkpoint()
    )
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


def _stage_model(chain: Chain, corpus: Corpus, job: Job) -> tuple[dict[str, str], list[int]]:
    """Write the model and the tables that describe it. Returns its checksums, and the totals of the links."""
    config, staged = job.config, job.output.staged
    evidence = chain.finish(staged)
    model = estimate_model(
        chain.mean_counts(),
        chain.prior,
        chain.state.hyper,
        corpus.vocabulary,
        corpus.translations,
        corpus.entries,
        corpus.analyzer,
        config,
    )
    checksums = write_model(model, staged / MODEL)
    for name, table in topic_tables(model, evidence, config).items():
        write_part(staged, name, 0, table)
    return checksums, evidence["links"].dense((2,), int).tolist()
