"""`mtm train`."""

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


def train(config: Config, overwrite: bool = False, master: str | None = None) -> None:
    job = Job.plan("train", config, overwrite)
    dictionaries = job.read_dictionaries()
    with job.running(master) as (records, parts):
        corpus = prepare_corpus(records, parts, dictionaries, job.config, job.output, job.progress)
        fit(records.sparkSession, corpus, job)
        with job.progress.stage("score"):
            staged = job.output.staged
            tally = score_posts(records.sparkSession, corpus.posts, staged / MODEL, job.config, staged, analysed=True)
        job.note_scores(tally)


def fit(spark: SparkSession, corpus: Corpus, job: Job) -> None:
    """Sample, and stage the model and the tables that describe it."""
    config, staged = job.config, job.output.staged
    with job.progress.stage("warm_start"):
        chain = Chain.start(spark, corpus.links, corpus.vocabulary.language, corpus.translations, config)
    trace = []
    with (
        job.progress.stage("sample"),
        sweep_meter(chain.state.sweep, config.sweeps, corpus.links.shards.tokens) as show,
    ):
        for sweep, likelihood in chain.run():
            trace.append({"sweep": sweep, "log_likelihood": round(likelihood, 6)})
            show(sweep, likelihood)
    with job.progress.stage("model"):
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
    job.note_corpus(corpus, *evidence["links"].dense((2,), int).tolist())
    job.manifest |= {"likelihood": trace, "annealing_steps": chain.state.annealed, "model_checksums": checksums}
