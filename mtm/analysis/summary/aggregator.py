"""What the scoring tasks gather from their posts, and the tables that are made of it. Its size is bounded."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csc_array

from mtm.analysis.summary import diagnostics, typical
from mtm.analysis.summary.bursts import find_bursts
from mtm.analysis.summary.periods import Periods, starts_of
from mtm.analysis.summary.topic_languages import Pointers
from mtm.analysis.summary.word_use import SPELLINGS, Candidates, add_spellings
from mtm.analysis.topic_tables import is_shown
from mtm.config import Config
from mtm.corpus.sparse_counts import SparseCounts, Sums, add_sums
from mtm.model.fitted import Model, Scores
from mtm.runs.post_tables import word_languages
from mtm.runs.schemas import BURSTS, TOPIC_VOLUME


class Aggregates(NamedTuple):
    sums: Sums
    typical: pa.Table
    spellings: pa.Table

    @classmethod
    def none(cls) -> "Aggregates":
        sums = dict.fromkeys(("volume", "together", "posts", "topic_tokens"), SparseCounts.none())
        return cls(sums, typical.CANDIDATES.empty_table(), SPELLINGS.empty_table())


@dataclass(frozen=True)
class Aggregator:
    config: Config
    languages: tuple[str, ...]  # of the posts
    periods: Periods
    lists: np.ndarray
    candidates: Candidates
    pointers: Pointers

    @classmethod
    def plan(cls, model: Model, periods: Periods, config: Config) -> "Aggregator":
        languages, candidates = sorted(model.analyzer.profile.languages), Candidates.of(model, config.tables.top_words)
        return cls(config, tuple(languages), periods, diagnostics.top_lists(model), candidates, Pointers.of(model))

    @property
    def _most_candidates(self) -> int:
        return self.config.tables.typical_posts * typical.CANDIDATES_PER_POST

    def of_batch(
        self, posts: pa.RecordBatch, analysis: pa.RecordBatch, fitted: np.ndarray, scores: Scores, model: Model
    ) -> Aggregates:
        """Volume counts every post. The rest looks only at those that were fitted, so copies and spam weigh little."""
        topic, scored = scores.theta.argmax(axis=1), scores.tokens > 0
        language = pc.index_in(analysis["lang"], pa.array(self.languages)).fill_null(0).to_numpy().astype(np.int64)
        dated = scored & np.asarray(posts["created_at"].is_valid())
        slots = self.periods.places(posts["created_at"].filter(dated)) * len(self.languages) + language[dated]

        rows, occurs = np.flatnonzero(fitted & scored), scores.encoded.occurrences(len(model.vocabulary))
        post, word = occurs[rows].nonzero()
        spoken = model.vocabulary.language[word]
        by_language = np.zeros((len(rows), len(self.lists)), np.int64)
        np.add.at(by_language, (post, spoken), 1)
        sums = {
            "volume": SparseCounts.tally(slots * model.topics + topic[dated]),
            "together": SparseCounts.of(diagnostics.count_together(occurs[rows], self.lists)),
            "posts": SparseCounts.of(np.count_nonzero(by_language, axis=0)),
        }
        spellings, sums["topic_tokens"] = self.candidates.count_spellings(analysis["words"], scores, fitted, model)
        list_language = language * (not model.vocabulary.pooled)
        sums |= self.pointers.evidence(scores, list_language, fitted, self.config.alignment.presence)

        topic, mixed = topic[rows], np.asarray(analysis["mixed"])[rows]
        is_top = (self.lists[spoken, topic[post]] == word[:, None]).any(axis=1)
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
        best = typical.candidates(pa.table(columns), occurs, *words, self._most_candidates, self.config.tables.text)
        return Aggregates(sums, best, spellings)

    def merge(self, first: Aggregates, second: Aggregates) -> Aggregates:
        both = pa.concat_tables([first.typical, second.typical])
        spellings = add_spellings(first.spellings, second.spellings)
        return Aggregates(add_sums(first.sums, second.sums), typical.best(both, self._most_candidates), spellings)

    def topic_words(self, found: Aggregates, model: Model) -> pa.Table:
        return self.candidates.rows(found.spellings, found.sums["topic_tokens"], model, self.config.tables.top_words)

    def tables(self, found: Aggregates, model: Model, topics: list[dict[str, Any]]) -> dict[str, pa.Table]:
        """`topics` are the rows of `topics/`. A language's stray posts are not typical, and lead no burst."""
        shown = np.array([[is_shown(topic, lang) for lang in self.languages] for topic in topics])
        language = pc.index_in(found.typical["lang"], pa.array(self.languages)).to_numpy()
        posts_shown = found.typical.filter(shown[found.typical["topic"].to_numpy(), language])
        together = found.sums["together"].dense((*self.lists.shape[:2], len(diagnostics.PAIRS[0])), np.int64)
        posts = found.sums["posts"].dense((len(self.lists),), np.int64)
        return self._trends(found.sums["volume"], shown) | {
            "topic_diagnostics": diagnostics.diagnostic_rows(model, self.lists, together, posts),
            "typical_posts": typical.typical_rows(posts_shown, self.config.tables.typical_posts),
        }

    def _trends(self, volume: SparseCounts, shown: np.ndarray) -> dict[str, pa.Table]:
        topics = len(shown)
        (unit, numbers), shape = self.periods, (len(self.periods.numbers), len(self.languages))
        slot, topic = np.divmod(volume.places, topics)
        (period, language), posts = np.divmod(slot, shape[1]), volume.counts
        by_topic = csc_array((posts, (slot, topic)), (shape[0] * shape[1], topics))
        totals, starts, ends = by_topic.sum(axis=1), starts_of(numbers, unit), starts_of(numbers + 1, unit)
        bursts, bursting = [], np.zeros((shape[0], topics), bool)
        for number in np.unique(topic).tolist():
            own = by_topic[:, [number]].toarray().reshape(shape)
            for burst in find_bursts(
                own, totals.reshape(shape), numbers, self.config.trends.burst_ratio, topics, shown[number]
            ):
                bursting[burst.first : burst.last + 1, number] = True
                langs = [self.languages[language] for language in burst.languages]
                times = {"since": starts[burst.first], "until": ends[burst.last], "peak": starts[burst.peak]}
                row = {"topic": number, "posts": burst.posts, "ratio": burst.ratio, "languages": langs}
                row |= {name: int(time.astype(np.int64)) for name, time in times.items()}
                bursts.append(row | {"led_by": None if burst.leader is None else langs[0]})
        columns = {
            "topic": topic,
            "lang": pa.array(self.languages).take(language),
            "period": starts[period],
            "posts": posts,
            "share": posts / totals[slot],
            "burst": bursting[period, topic],
        }
        return {"topic_volume": pa.table(columns, TOPIC_VOLUME), "bursts": pa.Table.from_pylist(bursts, BURSTS)}
