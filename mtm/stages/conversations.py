"""Conversations: found from ids and reply chains, cut into documents, and summed into a table."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from mtm.engine.spark.identity import is_post
from mtm.engine.spark.tasks import Batches, consume_partitions, rows_from_tasks
from mtm.runs.folder import part_writer
from mtm.runs.post_tables import theta_columns
from mtm.runs.schemas import CONVERSATIONS, DOC_TOPICS
from mtm.stages import scratch
from mtm.storage import Location

# `least` is the least id on the way from the post to its ancestor.
_ANCESTORS = pa.schema(
    [("id", pa.string()), ("ancestor", pa.string()), ("is_root", pa.bool_()), ("least", pa.string())]
)
SCORED_POSTS = pa.schema(
    [("conversation_id", pa.string()), ("tokens", pa.int32())]
    + [DOC_TOPICS.field(name) for name in ("id", "lang", "created_at", "theta")]
)


def assign_threads(records: DataFrame, max_posts: int, work: Location, partitions: int) -> DataFrame:
    """Fill `conversation_id` from reply chains, and add `thread`: the id of the first post of each document."""
    roots = _find_roots(records.where(is_post()), work, partitions).select("id", F.col("ancestor").alias("root"))
    records = records.join(roots, "id", "left").withColumn("root", F.when(is_post(), F.col("root")))
    key = [F.coalesce("root", "source_file"), F.when(~is_post(), F.col("position"))]
    in_time = Window.partitionBy(*key).orderBy(F.col("created_at").asc_nulls_last(), "id")
    records = records.withColumns(
        {
            "piece": F.floor((F.row_number().over(in_time) - 1) / max_posts),
            "threaded": is_post() & (F.count("*").over(Window.partitionBy(*key)) > 1),
        }
    )
    in_piece = Window.partitionBy(*key, "piece").orderBy(F.col("created_at").asc_nulls_last(), "id")
    in_conversation = F.col("threaded") | F.col("conversation_id").isNotNull() | F.col("parent_id").isNotNull()
    return records.withColumns(
        {
            "thread": F.when(F.col("threaded"), F.first("id").over(in_piece)),
            "conversation_id": F.when(in_conversation, F.col("root")),
        }
    )


def _find_roots(posts: DataFrame, work: Location, partitions: int) -> DataFrame:
    """Pointer jumping: each pass doubles how far a post sees up its chain.

    An absent parent is a root too, and so is the least id of a cycle of replies.
    """
    is_root = F.col("conversation_id").isNotNull() | F.col("parent_id").isNull() | (F.col("parent_id") == F.col("id"))
    ancestors = posts.select("id", F.coalesce("conversation_id", "parent_id", "id"), is_root, "id")
    reach, climbed = 1, 0
    while True:
        folder = work / f"ancestors-{reach}"
        spread = ancestors.toDF(*_ANCESTORS.names).repartition(partitions, "id")
        climbing = sum(consume_partitions(spread, partial(_store, folder), _ANCESTORS, partitions))
        known = rows_from_tasks(posts.sparkSession, partial(_load, folder), partitions, _ANCESTORS)
        if not climbing:
            return known
        if climbing == climbed and reach >= climbing:  # only cycles are left, and every post has seen round its own
            step = [F.col("next_least"), F.lit(True)]
        else:
            step = [F.coalesce("next", "ancestor"), F.coalesce("next_is_root", F.lit(True))]
        above = known.toDF("ancestor", "next", "next_is_root", "next_least")
        stepped = known.where(~F.col("is_root")).join(above, "ancestor", "left")
        ancestors = known.where("is_root").union(stepped.select("id", *step, F.least("least", "next_least")))
        reach, climbed = 2 * reach, climbing


def _store(folder: Location, part: int, batches: Batches) -> int:
    """Returns the posts that have yet to find their root."""
    climbing = 0
    with scratch.batch_writer(folder / str(part), _ANCESTORS) as writer:
        for batch in batches:
            climbing += batch["is_root"].false_count
            writer.write_batch(batch)
    return climbing


def _load(folder: Location, part: int) -> Batches:
    return scratch.read_batches(folder / str(part))


def write_conversations(scored: DataFrame, topics: int, staged: Location, partitions: int) -> None:
    """A conversation's theta is the mean of its posts', each weighed by its tokens."""
    ordered = scored.repartition(partitions, "conversation_id").sortWithinPartitions("conversation_id", "id")
    consume_partitions(ordered, partial(_write, staged, topics), SCORED_POSTS, partitions)


def _write(staged: Location, topics: int, part: int, batches: Batches) -> None:
    posts = pa.Table.from_batches(batches, SCORED_POSTS)
    rows = posts.group_by("conversation_id", use_threads=False).aggregate(
        [([], "count_all"), ("lang", "distinct"), ("created_at", "min")]
    )
    scored = posts.filter(pc.field("tokens") > 0)
    theta = scored["theta"].combine_chunks().flatten().to_numpy().reshape(-1, topics)
    sums = np.zeros((len(rows), topics))
    row = pc.index_in(scored["conversation_id"], rows["conversation_id"].combine_chunks()).to_numpy()
    np.add.at(sums, row, theta * scored["tokens"].to_numpy()[:, None])
    totals = sums.sum(axis=1)
    columns = {
        "conversation_id": rows["conversation_id"],
        "posts": rows["count_all"],
        "languages": [sorted(langs) for langs in rows["lang_distinct"].to_pylist()],
        "created_at": rows["created_at_min"],
    }
    means = (sums / np.maximum(totals, 1e-30)[:, None]).astype(np.float32)
    with part_writer(staged, "conversations", part) as writer:
        writer.write_table(pa.table(columns | theta_columns(means, totals > 0), CONVERSATIONS))
