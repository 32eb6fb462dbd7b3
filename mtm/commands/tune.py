"""`mtm tune`."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from mtm.analysis.evaluate.sample import Example, Sample
from mtm.analysis.evaluate.topic_counts import Judge
from mtm.commands.fitting import check_room, model_of, start_chain, steer
from mtm.commands.job import Job
from mtm.config import Config
from mtm.engine.spark.tasks import collect_table
from mtm.read.records import RECORD_SCHEMA
from mtm.read.window import OUTSIDE
from mtm.stages.corpus import Corpus, prepare_corpus

_HELD_OUT_ONE_IN = 10
_POSTS = pa.schema([RECORD_SCHEMA.field("text"), RECORD_SCHEMA.field("lang"), ("held_out", pa.bool_())])


def tune(
    config: Config, candidates: Sequence[int], posts: int, repeats: int, overwrite: bool, master: str | None
) -> list[dict[str, Any]]:
    """Fit each number of topics `repeats` times on a sample of `posts`. Returns the measures of each."""
    whole_input_only = {"input": config.input.model_copy(update={"min_posts": 0}), "previous": None, "labels": None}
    job = Job.plan("tune", config.model_copy(update=whole_input_only | {"topics": max(candidates)}), overwrite)
    dictionaries = job.read_dictionaries()
    with job.running(master) as (records, parts):
        spark, sample = records.sparkSession, _sample(records, posts).persist()
        try:
            with job.progress.stage("choose"):
                chosen = collect_table(sample.where(F.col("reason").isNull()), _POSTS)
            fitted, parts = sample.where(~F.col("held_out")), min(parts, spark.sparkContext.defaultParallelism)
            corpus = prepare_corpus(fitted.drop("held_out"), parts, dictionaries, job.config, job.output, job.progress)
        finally:
            sample.unpersist()
        job.note_posts(corpus.posts)
        job.manifest["candidates"] = _compare(spark, corpus, chosen, candidates, repeats, job)
    return job.published("candidates")


def _sample(records: DataFrame, count: int) -> DataFrame:
    """By hashes, so that pairs, conversations and replies to one post stay together.

    Rejects are sampled too, for their gate.
    """
    place = F.concat_ws(":", "source_file", "position")
    lot = F.xxhash64(F.coalesce("pair_id", "conversation_id", "parent_id", "text", place))
    records = records.where(~F.col("reason").eqNullSafe(OUTSIDE))
    records = records.withColumn("held_out", F.col("reason").isNull() & (F.pmod(lot, F.lit(_HELD_OUT_ONE_IN)) == 0))
    copies = Window.partitionBy(lot, "text", "lang").orderBy("id", "content_hash")
    distinct = records.withColumn("copy", F.row_number().over(copies)).where(F.col("copy") == 1).drop("copy")
    return distinct.orderBy(lot, "text", "lang").limit(count)


def _compare(
    spark: SparkSession, corpus: Corpus, posts: pa.Table, candidates: Sequence[int], repeats: int, job: Job
) -> list[dict[str, Any]]:
    check_room(spark, corpus, job.config)
    steering, judge, rows = steer(corpus, job), None, []
    for topics in candidates:
        trials = []
        with job.progress.stage(f"{topics} topics"):
            for repeat in range(repeats):
                config = job.config.model_copy(update={"topics": topics, "seed": job.config.seed + repeat})
                chain = start_chain(spark, corpus, config, steering)
                for _ in chain.run():
                    chain.drop_other_rounds()
                model = model_of(chain, corpus, config)
                if judge is None:
                    ordered = posts.sort_by([("text", "ascending"), ("lang", "ascending")]).to_pydict()
                    sample = Sample.of(model, list(map(Example, ordered["text"], ordered["lang"])))
                    judge = Judge.of(model, sample, ordered["held_out"])
                trials.append(judge.measure(model))
        rows.append({"topics": topics} | Judge.summarise(trials))
    return rows
