"""Scoring every stored post with a written model. `train` and `infer` both end here."""

from collections import Counter
from contextlib import ExitStack
from functools import partial

import pyarrow as pa
from pyspark.sql import SparkSession

from mtm.config import Config
from mtm.runs.folder import part_writer
from mtm.runs.model_files import read_model
from mtm.runs.post_tables import doc_topic_rows, token_rows
from mtm.spark import scratch
from mtm.spark.conversations import SCORED_POSTS, write_conversations
from mtm.spark.posts import StoredPosts
from mtm.spark.tasks import Batches, rows_from_tasks, run_tasks
from mtm.spark.words import analyse, analysed_batches
from mtm.storage import Location

Tally = Counter[tuple[str, str | None]]
_TALLIES = ("status", "lang", "words")


def score_posts(
    spark: SparkSession, posts: StoredPosts, model: Location, config: Config, staged: Location, analysed: bool
) -> dict[str, dict[str, int]]:
    """Write the per-post tables. Returns the posts of each status and language, and the words known and unseen."""
    tally: Tally = sum(
        run_tasks(spark, partial(_score, posts, model, config, staged, analysed), posts.parts), Counter()
    )
    if config.documents.unit == "conversation":
        scored = rows_from_tasks(spark, partial(_scored_in_conversations, posts), posts.parts, SCORED_POSTS)
        write_conversations(scored, config.topics, staged, posts.parts)
    ordered = sorted((-count, column, value) for (column, value), count in tally.items() if value is not None)
    return {name: {value: -count for count, column, value in ordered if column == name} for name in _TALLIES}


def _score(posts: StoredPosts, folder: Location, config: Config, staged: Location, analysed: bool, part: int) -> Tally:
    model, tally = read_model(folder), Tally()
    fresh = ((batch, analyse(batch, model.analyzer)) for batch in posts.batches(part))
    with ExitStack() as files:
        doc_topics = files.enter_context(part_writer(staged, "doc_topics", part))
        tokens = config.tables.tokens and files.enter_context(part_writer(staged, "tokens", part))
        threads = config.documents.unit == "conversation" and files.enter_context(
            scratch.batch_writer(_scored_file(posts, part), SCORED_POSTS)
        )
        for batch, analysis in analysed_batches(posts, part) if analysed else fresh:
            scores = model.score(analysis["words"], batch["text"].to_pylist())
            rows = doc_topic_rows(batch, analysis, scores, model)
            doc_topics.write_table(rows)
            tally.update((name, value) for name in ("status", "lang") for value in rows[name].to_pylist())
            modelled, known = analysis["words"].flatten().field("modelled").true_count, int(scores.tokens.sum())
            tally.update({("words", "known"): known, ("words", "unseen"): modelled - known})
            if tokens:
                tokens.write_table(token_rows(batch, analysis, scores, model))
            if threads:
                rows = rows.append_column("conversation_id", batch["conversation_id"])
                rows = rows.append_column("tokens", pa.array(scores.tokens)).select(SCORED_POSTS.names)
                threads.write_table(rows.filter(rows["conversation_id"].is_valid()))
    return tally


def _scored_file(posts: StoredPosts, part: int) -> Location:
    return posts.work / "scored" / str(part)


def _scored_in_conversations(posts: StoredPosts, part: int) -> Batches:
    return scratch.read_batches(_scored_file(posts, part))
