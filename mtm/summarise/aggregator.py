"""What the scoring tasks gather from their posts, and the tables that are made of it. Its size is bounded."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from mtm.config.results import TableSettings
from mtm.corpus.outsize import PostSizes
from mtm.corpus.periods import Periods
from mtm.kernels.sparse_counts import SparseCounts, Sums, add_sums
from mtm.models.fitted import Model
from mtm.models.protocol import Scores
from mtm.summarise import typical
from mtm.summarise.attrition import count_fates
from mtm.summarise.doc_topics import word_languages
from mtm.summarise.languages.evidence import count_cells
from mtm.summarise.time.trends import Trends
from mtm.summarise.topic_words import SPELLINGS, Candidates, add_spellings
from mtm.summarise.topics import is_shown
from mtm.summarise.trust import diagnostics
from mtm.summarise.trust.habits import count_authors


class Aggregates(NamedTuple):
    sums: Sums
    typical: pa.Table
    spellings: pa.Table

    @classmethod
    def none(cls) -> "Aggregates":
        names = ("volume", "period_posts", "together", "posts", "lengths", "topic_tokens", "post_fates", "word_fates")
        sums = dict.fromkeys(names, SparseCounts.none())
        return cls(sums, typical.CANDIDATES.empty_table(), SPELLINGS.empty_table())


@dataclass(frozen=True)
class Aggregator:
    settings: TableSettings
    presence: float
    trends: Trends
    lists: np.ndarray
    candidates: Candidates
    sizes: PostSizes

    @classmethod
    def plan(
        cls, model: Model, periods: Periods, sizes: PostSizes, tables: TableSettings, presence: float
    ) -> "Aggregator":
        trends = Trends.of(periods, model)
        candidates = Candidates.of(model, tables.top_words)
        return cls(tables, presence, trends, diagnostics.top_lists(model), candidates, sizes)

    @property
    def _most_candidates(self) -> int:
        return self.settings.typical_posts * typical.CANDIDATES_PER_POST

    def of_batch(
        self, posts: pa.RecordBatch, analysis: pa.RecordBatch, fitted: np.ndarray, scores: Scores, model: Model
    ) -> Aggregates:
        """Volume counts every post that has a topic. The rest looks only at the fitted ones, so spam weighs little."""
        topic, scored = scores.theta.argmax(axis=1), scores.placed
        language = self.trends.language_numbers(analysis["lang"])

        rows, occurs = np.flatnonzero(fitted & scored), scores.encoded.occurrences(len(model.vocabulary))
        post, word = occurs[rows].nonzero()
        spoken = model.vocabulary.language[word]
        by_language = np.zeros((len(rows), len(self.lists)), np.int64)
        np.add.at(by_language, (post, spoken), 1)
        sums = diagnostics.count_for_coherence(occurs[fitted], self.lists, model.vocabulary.language)
        sums["volume"] = self.trends.volume(posts["created_at"], language, topic, scored)
        sums["period_posts"] = self.trends.by_period.count_posts(posts["created_at"], language, topic, scored)
        sums |= count_fates(posts, analysis, fitted, self.sizes.are_outsize(posts), scores, model)
        spellings, sums["topic_tokens"] = self.candidates.count_spellings(analysis["words"], scores, fitted, model)
        list_language = language * (not model.vocabulary.pooled)
        sums |= count_cells(scores, list_language, fitted, model, self.presence)
        cells = list_language[rows] * model.topics + topic[rows]
        sums["cell_authors"] = count_authors(cells, posts["author"].take(rows))

        topic, mixed = topic[rows], np.asarray(analysis["mixed"])[rows]
        is_top = np.isin(word, self.lists, kind="table")  # most words are in no list
        listed = np.flatnonzero(is_top)
        is_top[listed] = (self.lists[spoken[listed], topic[post[listed]]] == word[listed, None]).any(axis=1)
        top_words, foreign_words = np.bincount(post, is_top, len(rows)), by_language.sum(1) - by_language.max(1)
        columns = {name: posts[name].take(rows) for name in ("id", "text")} | {
            "row": rows,
            "lang": analysis["lang"].take(rows),
            "mixed": mixed,
            "topic": topic,
            "score": typical.typicality(scores.theta[rows, topic], top_words, mixed, foreign_words),
            "list": topic << 8 | np.where(mixed, 255, language[rows]),
        }
        words = analysis["words"], word_languages(analysis, scores, model)
        best = typical.candidates(pa.table(columns), occurs, *words, self._most_candidates, self.settings.text)
        return Aggregates(sums, best, spellings)

    def words_by_period(
        self, posts: pa.RecordBatch, analysis: pa.RecordBatch, fitted: np.ndarray, scores: Scores, model: Model
    ) -> pa.RecordBatch:
        """They grow with the posts, so they are no part of the aggregates."""
        language = self.trends.language_numbers(analysis["lang"])
        return self.trends.by_period.count_words(posts["created_at"], language, scores, fitted, model)

    def merge(self, first: Aggregates, second: Aggregates) -> Aggregates:
        both = pa.concat_tables([first.typical, second.typical])
        spellings = add_spellings(first.spellings, second.spellings)
        return Aggregates(add_sums(first.sums, second.sums), typical.best(both, self._most_candidates), spellings)

    def topic_words(self, found: Aggregates, model: Model) -> pa.Table:
        return self.candidates.rows(found.spellings, found.sums["topic_tokens"], model, self.settings.top_words)

    def tables(
        self, found: Aggregates, model: Model, topics: list[dict[str, Any]], burst_ratio: float
    ) -> dict[str, pa.Table]:
        """`topics` are the rows of `topics/`. A language's stray posts are not typical."""
        shown = np.array([[is_shown(topic, lang) for lang in self.trends.languages] for topic in topics])
        language = self.trends.language_numbers(found.typical["lang"])
        posts_shown = found.typical.filter(shown[found.typical["topic"].to_numpy(), language])
        cohesion = diagnostics.cohesion_of(found.sums, self.lists, model.vocabulary)
        return self.trends.tables(found.sums["volume"], topics, burst_ratio) | {
            "topic_diagnostics": diagnostics.diagnostic_rows(model, self.lists, cohesion),
            "typical_posts": typical.typical_rows(posts_shown, self.settings.typical_posts),
        }
