"""Scoring every stored post with a written model. `train` and `infer` both end here."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from mtm.corpus.posts import StoredPosts
from mtm.corpus.words import analyse, fitted_batches
from mtm.engine import scratch
from mtm.engine.base import Batches, Engine
from mtm.models.curated import curate_scores, without_steps
from mtm.models.files import read_curation, read_model
from mtm.models.fitted import Model
from mtm.storage import Location
from mtm.storage.tables import part_writer
from mtm.summarise.aggregator import Aggregates, Aggregator
from mtm.summarise.conversations import SCORED_POSTS, write_conversations
from mtm.summarise.doc_topics import DOC_TOPICS, NO_TOPIC, TOKENS, doc_topic_rows, token_rows
from mtm.summarise.time.period_counts import WORD_USES
from mtm.summarise.time.period_words import uses_file

Tally = Counter[tuple[str, str | None]]
_TALLIES = ("status", "lang", "words", NO_TOPIC)
_MOST_PARTS_PER_TASK = 8  # each task reads the whole model, but a cluster may gain cores after they were counted
_THETA_CELLS = 5_000_000  # scored at once
_MOST_AGGREGATES_AT_ONCE = 8  # they hold posts for each topic and language


class PostCounts(NamedTuple):
    """Of the scored posts. Each has its commonest value first."""

    by_status: dict[str, int]
    by_language: dict[str, int]
    words: dict[str, int]  # `known` to the model, and `unseen`
    with_no_topic: dict[str, int]  # by language

    @property
    def unseen_share(self) -> float:
        return round(self.words.get("unseen", 0) / max(sum(self.words.values()), 1), 6)

    def facts(self) -> dict[str, Any]:
        """Its keys of `run.json`."""
        return {
            "posts_by_status": self.by_status,
            "posts_by_language": self.by_language,
            "no_topic_by_language": self.with_no_topic,
            "unseen_share": self.unseen_share,
        }


def score_posts(
    engine: Engine,
    posts: StoredPosts,
    model: Location,
    staged: Location,
    with_tokens: bool,
    with_conversations: bool,
    aggregator: Aggregator | None,
) -> tuple[PostCounts, Aggregates]:
    """Write the per-post tables. Only training has an `aggregator`, and it has analysed the posts already."""
    scoring = _Scoring(posts, model, staged, with_tokens, with_conversations, aggregator)
    tasks = min(posts.parts, engine.cores * -(-posts.parts // (engine.cores * _MOST_PARTS_PER_TASK)))
    tally, aggregates = engine.reduce(partial(scoring.score, tasks), tasks, scoring.merge, _MOST_AGGREGATES_AT_ONCE)
    if with_conversations:
        scored = engine.rows(scoring.scored_in_conversations, posts.parts, SCORED_POSTS)
        write_conversations(scored, *read_curation(model), staged, posts.parts)
        (posts.work / "scored").delete()
    ordered = sorted((-count, column, value) for (column, value), count in tally.items() if value is not None)
    counts = ({value: -count for count, column, value in ordered if column == name} for name in _TALLIES)
    return PostCounts(*counts), aggregates


def _sliced(batches: Iterable[tuple[Any, ...]], rows: int) -> Iterator[list[Any]]:
    for columns in batches:
        for first in range(0, len(columns[0]), rows):
            yield [None if column is None else column[first : first + rows] for column in columns]


@dataclass(frozen=True)
class _Scoring:
    posts: StoredPosts
    model: Location
    staged: Location
    with_tokens: bool
    with_conversations: bool
    aggregator: Aggregator | None

    def score(self, tasks: int, task: int) -> tuple[Tally, Aggregates]:
        score_part = partial(self._score_part, read_model(self.model))
        return reduce(self.merge, map(score_part, range(task, self.posts.parts, tasks)))

    def _score_part(self, model: Model, part: int) -> tuple[Tally, Aggregates]:
        aggregator = self.aggregator
        tally, aggregates = Tally(), Aggregates.none()
        uncurated, steps = without_steps(model)
        fresh = ((batch, analyse(batch, model.analyzer), None) for batch in self.posts.batches(part))
        analysed = fitted_batches(self.posts, part) if aggregator else fresh
        with ExitStack() as files:
            doc_topics = files.enter_context(part_writer(self.staged, "doc_topics", part, DOC_TOPICS))
            tokens = self.with_tokens and files.enter_context(part_writer(self.staged, "tokens", part, TOKENS))
            threads = self.with_conversations and files.enter_context(
                scratch.batch_writer(self._scored_file(part), SCORED_POSTS)
            )
            uses = (aggregator and aggregator.trends.by_period.worded) and files.enter_context(
                scratch.batch_writer(uses_file(self.posts, part), WORD_USES)
            )
            for batch, analysis, fitted in _sliced(analysed, max(_THETA_CELLS // uncurated.topics, 1)):
                as_fitted = uncurated.score(analysis["words"], batch["text"].to_pylist())
                scores = curate_scores(as_fitted, steps)
                rows = doc_topic_rows(batch, analysis, scores, model)
                doc_topics.write_table(rows)
                for name in ("status", "lang"):
                    tally.update(
                        {(name, row["values"]): row["counts"] for row in rows[name].value_counts().to_pylist()}
                    )
                unplaced = rows["lang"].filter(pc.equal(rows["status"], NO_TOPIC)).value_counts().to_pylist()
                tally.update({(NO_TOPIC, row["values"]): row["counts"] for row in unplaced})
                modelled = analysis["words"].flatten().field("modelled").true_count
                known = int(scores.tokens.sum()) + len(scores.encoded.phrases.seconds)
                tally.update({("words", "known"): known, ("words", "unseen"): modelled - known})
                if aggregator and fitted is not None:
                    aggregates = aggregator.merge(
                        aggregates, aggregator.of_batch(batch, analysis, fitted, scores, model)
                    )
                    if uses:
                        uses.write_batch(aggregator.words_by_period(batch, analysis, fitted, scores, model))
                if tokens:
                    tokens.write_table(token_rows(batch, analysis, scores, model))
                if threads:
                    rows = doc_topic_rows(batch, analysis, as_fitted, uncurated) if steps else rows
                    rows = rows.append_column("conversation_id", batch["conversation_id"])
                    rows = rows.append_column("tokens", pa.array(scores.tokens * ~scores.no_topic)).select(
                        SCORED_POSTS.names
                    )
                    threads.write_table(rows.filter(rows["conversation_id"].is_valid()))
        return tally, aggregates

    def merge(self, first: tuple[Tally, Aggregates], second: tuple[Tally, Aggregates]) -> tuple[Tally, Aggregates]:
        return first[0] + second[0], self.aggregator.merge(first[1], second[1]) if self.aggregator else first[1]

    def scored_in_conversations(self, part: int) -> Batches:
        return scratch.read_batches(self._scored_file(part))

    def _scored_file(self, part: int) -> Location:
        return self.posts.work / "scored" / str(part)
