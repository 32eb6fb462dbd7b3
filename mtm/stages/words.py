"""Splitting the stored posts into words, once, and counting them."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from mtm.config.corpus import DocumentSettings, PhraseSettings, VocabularySettings
from mtm.corpus.near_copies import Phrases, flood_limit
from mtm.corpus.sparse_counts import Sums
from mtm.corpus.vocabulary import WORD_COUNTS, Vocabulary, count_pairs, count_words
from mtm.engine.spark.tasks import Batches, collect_table, rows_from_tasks, sum_tasks
from mtm.stages import scratch
from mtm.stages.near_copies import damp_floods, damped_posts, nominate
from mtm.stages.posts import StoredPosts
from mtm.storage import Location
from mtm.text.analyzer import ANALYSIS_SCHEMA, Analyzer
from mtm.text.profile import LanguageProfile, needs_counts

_LEARNED_WORDS = 50_000
_PAIRS_WEIGHED = 200_000  # per language
_BATCHES_PER_SUM = 20
_FREQUENCIES = pa.schema([("lang", pa.string()), ("stem", pa.string()), ("count", pa.int64())])


def analyse(posts: pa.RecordBatch, analyzer: Analyzer) -> pa.RecordBatch:
    texts = posts["text"].to_pylist()
    return analyzer.analyse_batch(texts, _settle(posts, texts, analyzer), posts["token_tags"].to_pylist())


def _settle(posts: pa.RecordBatch, texts: list[str], analyzer: Analyzer) -> list[str | None]:
    return analyzer.settle(texts, posts["lang"].to_pylist(), posts["guess"].to_pylist())


def fitted_batches(posts: StoredPosts, part: int) -> Iterator[tuple[pa.RecordBatch, pa.RecordBatch, np.ndarray]]:
    """The posts, their stored analysis, and a mask of those that are fitted: neither copies nor damped near-copies."""
    damped, first = damped_posts(posts, part), 0
    for batch, analysis in zip(posts.batches(part), scratch.read_batches(_analysis_file(posts, part)), strict=True):
        fitted = np.asarray(batch["fitted"])
        yield batch, analysis, fitted if damped is None else fitted & ~damped[first : first + len(batch)]
        first += len(batch)


def learn_frequencies(spark: SparkSession, posts: StoredPosts, analyzer: Analyzer) -> LanguageProfile:
    """The profile with word counts for the languages that have no frequency list."""
    if not needs_counts(analyzer.profile.languages):
        return analyzer.profile
    rows = rows_from_tasks(spark, partial(_count_forms, posts, analyzer), posts.parts, _FREQUENCIES)
    sums = rows.groupBy("lang", "stem").agg(F.sum("count").alias("count"))
    counts = collect_table(_commonest(sums, _LEARNED_WORDS), _FREQUENCIES).to_pylist()
    return analyzer.profile.with_counts({(row["lang"], row["stem"]): row["count"] for row in counts})


def analyse_posts(spark: SparkSession, posts: StoredPosts, analyzer: Analyzer, settings: DocumentSettings) -> int:
    """Store every post's words. Returns the number of near-copies that are left out of the fit."""
    damping = settings.copies == "merge" and settings.max_flood_share < 1
    limit = flood_limit(settings.max_flood_share, posts.counts["fitted"]) if damping else None
    sums = sum_tasks(spark, partial(_analyse_part, posts, analyzer, limit), posts.parts)
    return damp_floods(spark, posts, sums["phrases"], limit) if limit else 0


def count_stems(
    spark: SparkSession, posts: StoredPosts, settings: VocabularySettings, phrases: Vocabulary | None = None
) -> pa.Table:
    """The commonest stems of the fitted posts, each with its commonest spelling."""
    stems = _sum_counts(spark, posts, partial(count_words, pooled=settings.pool_languages, phrases=phrases))
    return collect_table(_commonest(stems, settings.max_words + settings.drop_commonest), WORD_COUNTS)


def count_word_pairs(spark: SparkSession, posts: StoredPosts, pooled: bool, settings: PhraseSettings) -> pa.Table:
    """The commonest pairs of words that could be phrases."""
    pairs = _sum_counts(spark, posts, partial(count_pairs, pooled=pooled)).where(F.col("count") >= settings.min_count)
    return collect_table(_commonest(pairs, _PAIRS_WEIGHED), WORD_COUNTS)


def _sum_counts(spark: SparkSession, posts: StoredPosts, count: Callable[[pa.ListArray], pa.Table]) -> DataFrame:
    task = partial(_count_part, posts, count)
    sums = [F.sum("count").alias("count"), F.sum("posts").alias("posts")]
    spellings = rows_from_tasks(spark, task, posts.parts, WORD_COUNTS).repartition(posts.parts, "lang", "stem")
    spellings = spellings.groupBy("lang", "stem", "word").agg(*sums)
    commonest_spelling = F.min(F.struct(-F.col("count"), "word")).getField("word").alias("word")
    return spellings.groupBy("lang", "stem").agg(commonest_spelling, *sums)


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


def _analyse_part(posts: StoredPosts, analyzer: Analyzer, limit: float | None, part: int) -> Sums:
    phrases, fitted = [], 0
    with scratch.batch_writer(_analysis_file(posts, part), ANALYSIS_SCHEMA) as writer:
        for batch in posts.batches(part):
            analysis = analyse(batch, analyzer)
            writer.write_batch(analysis)
            fitted += batch["fitted"].true_count
            if limit:  # leaving out half of a pair would break a link that the user asked for
                alone = np.asarray(pc.and_(batch["fitted"], batch["pair_id"].is_null()))
                phrases.append(Phrases.of(analysis["words"], batch["text"], alone))
    return nominate(posts, part, Phrases.join(phrases), fitted, limit) if limit else {}


def _count_part(posts: StoredPosts, count: Callable[[pa.ListArray], pa.Table], part: int) -> Batches:
    words = (analysis["words"].filter(fitted) for _, analysis, fitted in fitted_batches(posts, part))
    while some := list(islice(words, _BATCHES_PER_SUM)):  # the fewer rows Spark gets, the better
        yield from count(pa.concat_arrays(some)).to_batches()
