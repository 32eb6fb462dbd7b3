"""`mtm train`, and the estimator's `fit`."""

import time
from collections import Counter
from typing import Any

from mtm.analysis.report.page import render_report
from mtm.analysis.summary.aggregator import Aggregator
from mtm.analysis.summary.periods import MOST_PERIODS, Periods
from mtm.analysis.topic_tables import topic_tables
from mtm.commands.fitting import check_room, model_of, start_chain, steer
from mtm.commands.job import Job
from mtm.commands.sources import Frame
from mtm.config import Config
from mtm.engine.base import Engine
from mtm.model.files import write_model
from mtm.progress import log, sweep_meter
from mtm.read.labels import Labels, read_label_files
from mtm.runs.folder import MODEL, REPORT, write_part
from mtm.runs.lineage import trace_lineage
from mtm.runs.run import Run
from mtm.stages.corpus import Corpus, prepare_corpus
from mtm.stages.sampling import Chain
from mtm.stages.scoring import score_posts

_WORK_PER_CHECKPOINT = 50  # a round's end is not saved until sampling has taken this many times the last saving


def train(
    config: Config,
    overwrite: bool = False,
    master: str | None = None,
    resume: bool = False,
    dry_run: bool = False,
    frame: Frame | None = None,
    engine: str = "auto",
) -> dict[str, Any]:
    """Returns the counts of `run.json`, or what a dry run found.

    A `frame` of posts, which is an Arrow table or a Spark DataFrame, stands for the input files.
    """
    job = Job.plan("train", config, overwrite, resume, dry_run, frame=frame, engine=engine, master=master)
    labels = read_label_files(config.labels)
    dictionaries = job.read_dictionaries()
    if dry_run:
        return job.describe()
    if job.action != "nothing":
        with job.running() as (records, parts):
            corpus = prepare_corpus(job.engine, records, parts, dictionaries, job.config, job.output, job.progress)
            _fit_and_score(job.engine, corpus, labels, job)
    return job.published("counts")


def _fit_and_score(engine: Engine, corpus: Corpus, labels: Labels, job: Job) -> None:
    config, periods = job.config, Periods.choose(corpus.posts.hours, job.config.trends.period)
    if config.trends.period not in ("auto", periods.unit):
        job.progress.warn(f"volume is by {periods.unit}, since the posts fill over {MOST_PERIODS:,} shorter periods")
    memory = check_room(engine, corpus, config)
    chain = _sample(engine, corpus, job)
    checksums, links, lineage = job.once("model", lambda: _stage_model(chain, corpus, labels, job))
    job.manifest |= {
        "likelihood": [{"sweep": sweep, "log_likelihood": round(value, 6)} for sweep, value in chain.trace],
        "annealing_steps": chain.state.annealed,
        "estimated_megabytes": memory,
        "model_checksums": checksums,
        "seeded_topics": {seed.name: int(topic) for seed, topic in zip(config.seeds, chain.seeded, strict=True)},
        "period": periods.unit if corpus.posts.hours else None,
    }
    staged = Run(job.output.staged, {})
    tally = job.once("score", lambda: _score(engine, corpus, staged, periods, config))
    job.note_corpus(corpus, *links)
    job.note_scores(tally)
    _note_lineage(lineage, labels, job)
    staged.manifest.update(job.full_manifest())
    with job.progress.stage("report"):
        _write_report(staged, job)


def _write_report(staged: Run, job: Job) -> None:
    try:
        (staged.folder / REPORT).write_bytes(render_report(staged, job.config.report.text, {}))
    except (ValueError, MemoryError) as error:  # a retry would fail alike, and the tables matter more
        job.progress.warn(f"the run has no report ({type(error).__name__}): mtm report shows why, or writes it")


def _sample(engine: Engine, corpus: Corpus, job: Job) -> Chain:
    config, progress, checkpoints, steering = job.config, job.progress, job.output.checkpoints, steer(corpus, job)
    start = job.once("warm_start", lambda: start_chain(engine, corpus, config, steering, job.previous).checkpoint())
    saved, earlier_seconds = checkpoints.load("sample") or (start, 0)
    chain, progress.seconds["sample"] = Chain.resume(engine, corpus.translations, saved), earlier_seconds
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
    chain: Chain, corpus: Corpus, labels: Labels, job: Job
) -> tuple[dict[str, str], list[int], dict[str, str]]:
    """Write the model and its tables. Returns its checksums, the totals of the links, and each key's status."""
    config, staged = job.config, job.output.staged
    evidence, model = chain.finish(staged), model_of(chain, corpus, config)
    checksums = write_model(model, staged / MODEL)
    seeded = {int(topic): seed.name for topic, seed in zip(chain.seeded, config.seeds, strict=True)}
    lineage = trace_lineage(model, job.previous, chain.origin, seeded, labels, config.continuity.min_similarity)
    for name, table in topic_tables(model, chain.prior.by_word(chain.mean_counts()), lineage, evidence, config).items():
        write_part(staged, name, 0, table)
    statuses = dict(zip(lineage["topic_key"].to_pylist(), lineage["status"].to_pylist(), strict=True))
    return checksums, evidence["links"].dense((2,), int).tolist(), statuses


def _score(engine: Engine, corpus: Corpus, staged: Run, periods: Periods, config: Config) -> dict[str, dict[str, int]]:
    survey = Aggregator.plan(staged.model, periods, config)
    tally, findings = score_posts(engine, corpus.posts, staged.folder / MODEL, config, staged.folder, survey)
    for name, table in survey.tables(findings, staged.model).items():
        write_part(staged.folder, name, 0, table)
    return tally


def _note_lineage(statuses: dict[str, str], labels: Labels, job: Job) -> None:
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
