"""Records to posts with one id each, and posts to documents. Ties go by content, never by the order of the input."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from mtm.config.corpus import DocumentSettings
from mtm.read.records import EXCERPT_CHARS

SUPERSEDED = "a later post has the same id and another text"


def is_post() -> Column:
    return F.col("reason").isNull() & ~F.col("duplicate")


def resolve_ids(records: DataFrame) -> DataFrame:
    """Give posts their missing ids, mark repeats of an id as `duplicate`, and reject the versions that lose."""
    unread = F.col("reason").isNotNull()
    # The second key keeps the three kinds of record apart, and spreads rejects over the partitions.
    same = Window.partitionBy(
        F.coalesce("id", "content_hash", "source_file"),
        F.when(unread, F.col("position") + 2).otherwise(F.col("id").isNull().cast("long")),
    ).orderBy(
        F.col("created_at").desc_nulls_last(),
        F.xxhash64("text"),
        "content_hash",
        F.xxhash64("parent_id", "pair_id", "token_tags", "kept"),
        "source_file",
        "position",
    )
    ranked = records.withColumns(
        {
            "rank": F.row_number().over(same),
            "kept_text": F.first("text").over(same.rowsBetween(Window.unboundedPreceding, 0)),
        }
    )
    repeated = F.col("id").isNotNull() & (F.col("rank") > 1)
    superseded = repeated & (F.col("text") != F.col("kept_text"))
    return ranked.withColumns(
        {
            "id": F.coalesce("id", F.concat("content_hash", F.lit("-"), F.col("rank").cast("string"))),
            "duplicate": repeated & ~superseded,
            "reason": F.when(superseded, SUPERSEDED).otherwise(F.col("reason")),
            "excerpt": F.when(superseded, F.substring("text", 1, EXCERPT_CHARS)).otherwise(F.col("excerpt")),
        }
    ).drop("rank", "kept_text")


def assign_documents(posts: DataFrame, settings: DocumentSettings, paired: bool, partitions: int) -> DataFrame:
    """Add `document_id`, `copy` (its text is an earlier post's) and `fitted` (it is trained on).

    `thread` is the document of a post in a conversation, and null for a lone one. Rejects and duplicates pass through.
    """
    has_text = is_post() & (F.col("text") != "")
    spread = F.when(has_text, F.xxhash64("text")).otherwise(F.xxhash64("source_file", "position", "id"))
    pair = F.col("pair_id") if paired else F.lit(None).cast("string")
    posts = posts.withColumns({"spread": spread, "pair_id": pair}).repartition(partitions, "spread")

    same_text = Window.partitionBy("spread", "text", has_text).orderBy("id")
    same_document = Window.partitionBy("spread", "text", has_text, "lang", "thread", "pair_id").orderBy("id")
    first_copy = F.col("id") if settings.copies == "keep" else F.first("id").over(same_document)
    return posts.withColumns(
        {
            "document_id": F.coalesce("thread", F.when(has_text, first_copy), "id"),
            "copy": has_text & (F.row_number().over(same_text) > 1),
            "fitted": has_text & (first_copy == F.col("id")),
        }
    )
