"""Splitting the stored posts into words, once, and counting them."""

from collections.abc import Iterator
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from mtm.models.settings import VocabularySettings
from mtm.models.vocabulary import WORD_COUNTS, count_words
from mtm.spark import scratch
from mtm.spark.posts import StoredPosts
from mtm.spark.tasks import Batches, collect_table, rows_from_tasks
from mtm.storage import Location
from mtm.text.analyzer import ANALYSIS_SCHEMA, Analyzer
from mtm.text.profile import LanguageProfile, needs_counts

_LEARNED_WORDS = 50_000
_BATCHES_PER_SUM = 20
_FREQUENCIES = pa.schema([("lang", pa.string()), ("stem", pa.string()), ("count", pa.int64())])


def analyse(posts: pa.RecordBatch, analyzer: Analyzer) -> pa.RecordBatch:
    texts = posts["text"].to_pylist()
    return analyzer.analyse_batch(texts, _settle(posts, texts, analyzer), posts["token_tags"].to_pylist())


def _settle(posts: pa.RecordBatch, texts: list[str], analyzer: Analyzer) -> list[str | None]:
    return analyzer.settle(texts, posts["lang"].to_pylist(), posts["guess"].to_pylist())


def analysed_batches(posts: StoredPosts, part: int) -> Iterator[tuple[pa.RecordBatch, pa.RecordBatch]]:
    """The posts with the analysis that `analyse_and_count` stored."""
    return zip(posts.batches(part), scratch.read_batches(_analysis_file(posts, part)), strict=True)


def learn_frequencies(spark: SparkSession, posts: StoredPosts, analyzer: Analyzer) -> LanguageProfile:
    """The profile with word counts for the languages that have no frequency list."""
    if not needs_counts(analyzer.profile.languages):
        return analyzer.profile
    rows = rows_from_tasks(spark, partial(_count_forms, posts, analyzer), posts.parts, _FREQUENCIES)
    sums = rows.groupBy("lang", "stem").agg(F.sum("count").alias("count"))
    counts = collect_table(_commonest(sums, _LEARNED_WORDS), _FREQUENCIES).to_pylist()
    return analyzer.profile.with_counts({(row["lang"], row["stem"]): row["count"] for row in counts})


def analyse_and_count(
    spark: SparkSession, posts: StoredPosts, analyzer: Analyzer, settings: VocabularySettings
) -> pa.Table:
    """Store every post's words. Returns the commonest stems of the fitted posts, each with its commonest spelling."""
    task = partial(_analyse_part, posts, analyzer, settings.pool_languages)
    sums = [F.sum("count").alias("count"), F.sum("posts").alias("posts")]
    spellings = rows_from_tasks(spark, task, posts.parts, WORD_COUNTS).repartition(posts.parts, "lang", "stem")
    spellings = spellings.groupBy("lang", "stem", "word").agg(*sums)
    commonest_spelling = F.min(F.struct(-F.col("count"), "word")).getField("word").alias("word")
    stems = spellings.groupBy("lang", "stem").agg(commonest_spelling, *sums)
    return collect_table(_commonest(stems, settings.max_words + settings.drop_commonest), WORD_COUNTS)


def _commonest(counts: DataFrame, per_language: int) -> DataFrame:
    rank = F.row_number().over(Window.partitionBy("lang").orderBy(F.col("count").desc(), "stem"))
    return counts.withColumn("rank", rank).where(F.col("rank") <= per_language)


def _analysis_file(posts: StoredPosts, part: int) -> Location:
    return posts.work / "words" / str(part)


def _count_forms(posts: StoredPosts, analyzer: Analyzer, part: int) -> Batches:
    for batch in posts.batches(part):
        fitted = batch.filter(batch["fitted"])
        texts = fitted["text"].to_pylist()
        counts = analyzer.count_words(texts, _settle(fitted, texts, analyzer))
        columns = [[lang for lang, _ in counts], [word for _, word in counts], list(counts.values())]
        yield pa.record_batch(columns, schema=_FREQUENCIES)


def _analyse_part(posts: StoredPosts, analyzer: Analyzer, pooled: bool, part: int) -> Batches:
    pending = []
    with scratch.batch_writer(_analysis_file(posts, part), ANALYSIS_SCHEMA) as writer:
        for batch in posts.batches(part):
            analysis = analyse(batch, analyzer)
            writer.write_batch(analysis)
            pending.append(analysis["words"].filter(batch["fitted"]))
            if len(pending) == _BATCHES_PER_SUM:  # the fewer rows Spark gets, the better
                yield from count_words(pa.concat_arrays(pending), pooled).to_batches()
                pending = []
    if pending:
        yield from count_words(pa.concat_arrays(pending), pooled).to_batches()
