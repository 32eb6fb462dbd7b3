"""`mtm train`, and the estimator's `fit`."""

import time
from dataclasses import replace
from typing import Any

from mtm.commands.corpus import Corpus, corpus_facts, make_corpus, read_posts, split_into_words, translate
from mtm.commands.fitting import Fitting, steer
from mtm.commands.job import Dictionaries, Job, Records
from mtm.commands.keys import Keyed, Recalled, give_keys, recall
from mtm.commands.result_tables import Fitted, score_and_summarise
from mtm.commands.sources import Frame
from mtm.commands.stories import stories_of, write_stories
from mtm.commands.train_notes import train_manifest, warn_of_results
from mtm.commands.usual_kernels import usual_kernels
from mtm.config import AUTO, Config
from mtm.curate.plan import Plan
from mtm.curate.tables import record_edits, write_curated
from mtm.history.register import Subject
from mtm.history.volume import HISTORY
from mtm.kernels.ahead import compiling_ahead
from mtm.kernels.sparse_counts import Sums
from mtm.logs import log
from mtm.models.chain import Chain
from mtm.models.files import read_model, write_model
from mtm.models.schedule import FitSettings
from mtm.models.topic_count import trial_topics
from mtm.progress import sweep_meter
from mtm.query.compare.groups import write_groups
from mtm.read.user_tables.edits import Edits
from mtm.read.user_tables.labels import Labels, read_label_files
from mtm.report.page import render_report
from mtm.runs.folder import MODEL, REPORT
from mtm.runs.history import write_history
from mtm.runs.run import Run
from mtm.storage import Location
from mtm.stories.matching import Stories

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
    with compiling_ahead([] if dry_run else usual_kernels(config)):
        job = Job.plan("train", config, overwrite, resume, dry_run, frame=frame, engine=engine, master=master)
        labels = read_label_files(config.labels)
        dictionaries = job.read_dictionaries()
        if dry_run:
            return job.describe()
        if job.action != "nothing":
            with job.running(dictionaries) as records:
                _train(job, records, dictionaries, labels)
    return job.published("counts")


def _train(job: Job, records: Records, dictionaries: Dictionaries, labels: Labels) -> None:
    posts = read_posts(job, records)
    words = split_into_words(job, posts, dictionaries.used)
    lexicon = translate(job, posts, words, dictionaries.used)
    corpus = make_corpus(job, posts, words, lexicon)
    facts = corpus_facts(job, corpus, words, dictionaries)
    found = stories_of(job, corpus)
    fitted = _fit(job, corpus, found.stories, recall(job, corpus, labels))
    scored = job.once("score", lambda: score_and_summarise(job, corpus, facts, fitted, labels))
    stories = job.once("story_tables", lambda: write_stories(job, corpus, found, fitted))
    run = Run(fitted.folder, train_manifest(job, corpus, facts, fitted, scored), at_hand=fitted.model)
    job.once("history", lambda: _remember(job, corpus, run, fitted.past, scored.subjects + stories))
    if fitted.past.edits:
        run = _carry_edits(job, run, fitted.keyed, fitted.past.edits)
    if job.config.input.keep_columns:
        job.once("groups", lambda: write_groups(job.engine, run.folder, job.config))
    warn_of_results(job, run, labels)
    with job.progress.stage("report"):
        _write_report(run, job)
    job.output.write_manifest(run.manifest)


def _fit(job: Job, corpus: Corpus, stories: Stories, past: Recalled) -> Fitted:
    """Sample, and write the model and the links."""
    fitting = Fitting(job.engine, corpus, job.config)
    settings = FitSettings.of(job.config, _topics_to_fit(job, fitting, past))
    memory = fitting.check_room(settings.topics)
    links = job.once("links", fitting.find_links)
    steering = steer(corpus, job)
    start = job.once("warm_start", lambda: fitting.start(links, settings, steering, past.topics).checkpoint())
    chain = _sample(job, corpus, start)

    def folder_of(keyed: Keyed) -> Location:
        return job.output.work / "uncurated" if keyed.hides_topics else job.output.staged

    def finish() -> tuple[Sums, dict[str, str], Keyed]:
        bridges = chain.finish(job.output.staged)
        model, keyed = give_keys(job, corpus, chain, replace(fitting.model_of(chain), stories=stories), past)
        return bridges, write_model(model, folder_of(keyed) / MODEL), keyed

    bridges, checksums, keyed = job.once("model", finish)
    chain.drop_files()
    folder = folder_of(keyed)
    return Fitted(chain, folder, read_model(folder / MODEL), checksums, bridges, past, keyed, memory)


def _topics_to_fit(job: Job, fitting: Fitting, past: Recalled) -> int:
    """`--topics` counts those that are shown, so the ones that a previous run's edits take away come on top."""
    if job.config.topics != AUTO:
        return max(job.config.topic_count + past.hidden, len(job.config.seed_words))
    fitting.check_room(trial_topics(fitting.corpus.shards))
    topics = max(job.once("topics", lambda: fitting.count_subjects(past.topics)), len(job.config.seed_words), 1)
    log.info(f"--topics auto fits {topics:,}")
    return topics


def _sample(job: Job, corpus: Corpus, start: dict[str, Any]) -> Chain:
    progress, checkpoints = job.progress, job.output.checkpoints
    saved, earlier_seconds = checkpoints.load("sample") or (start, 0)
    chain, progress.seconds["sample"] = Chain.resume(job.engine, corpus.lexicon.translations, saved), earlier_seconds
    started = due = time.perf_counter()
    sweeps = chain.state.schedule.sweeps
    with progress.stage("sample"), sweep_meter(chain.state.sweep, sweeps, corpus.shards.tokens) as show:
        for sweep, likelihood in chain.run():
            sweeps = chain.state.schedule.sweeps
            if (now := time.perf_counter()) >= due or sweep == sweeps:
                with progress.timed("checkpoints"):
                    checkpoints.save("sample", (chain.checkpoint(), earlier_seconds + now - started))
                due = now + (time.perf_counter() - now) * _WORK_PER_CHECKPOINT
                chain.drop_other_rounds()
            show(sweep, sweeps, likelihood)
    return chain


def _remember(job: Job, corpus: Corpus, fitted: Run, past: Recalled, subjects: list[Subject]) -> None:
    history = job.previous.table("history") if job.previous else HISTORY.empty_table()
    register = past.register._replace(subjects=subjects)
    write_history(job.engine, fitted.folder, job.night, register, history, past.edits, corpus.vocabulary, fitted.table)


def _carry_edits(job: Job, fitted: Run, keyed: Keyed, edits: Edits) -> Run:
    """Merge and drop those of the edited subjects that are here tonight. Returns the staged run."""
    staged, topics = job.output.staged, fitted.topics()
    fitted = replace(fitted, manifest=fitted.manifest | record_edits(fitted, len(topics), edits, staged))
    if not keyed.hides_topics:
        return fitted
    plan = Plan(keyed.groups, [topics[own[0]]["label"] for own in keyed.groups], len(topics))
    changes = job.once("curate", lambda: write_curated(job.engine, fitted, plan, edits, staged, staged))
    for name in fitted.seeded_topics.keys() - changes["seeded_topics"].keys():
        job.progress.warn(f"the seed words of {name} are on a topic that was dropped, so no topic has that name")
    return Run(staged, fitted.manifest | changes)


def _write_report(staged: Run, job: Job) -> None:
    try:
        (staged.folder / REPORT).write_bytes(render_report(staged, job.config.report, {}))
    except (ValueError, MemoryError) as error:  # a retry would fail alike, and the tables matter more
        job.progress.warn(f"the run has no report ({type(error).__name__}): mtm report shows why, or writes it")
