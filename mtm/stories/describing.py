"""The tables of stories, from the posts that they take. A story's posts are sent to one task, which makes its rows."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtm.corpus.periods import Periods, starts_of
from mtm.corpus.posts import StoredPosts
from mtm.corpus.vocabulary import Vocabulary, list_offsets
from mtm.corpus.words import fitted_batches
from mtm.engine import scratch
from mtm.engine.base import Batches, Engine
from mtm.engine.partitions import ascending, run_ranks, run_starts
from mtm.kernels.sparse import owners
from mtm.storage import Location
from mtm.storage.tables import TIME
from mtm.stories.candidates import PROFILE_CONCEPTS
from mtm.stories.files import parse_stories, story_files
from mtm.stories.finding import FoundStories
from mtm.stories.leads import NEAR_HOURS, set_hashes
from mtm.stories.matching import NO_STORY, Leads, Stories
from mtm.stories.tables import STORIES, STORY_POSTS, STORY_TABLES, STORY_VOLUME, STORY_WORDS
from mtm.text.sensitive.words import mask_for_word

_MEMBERS = pa.schema(
    [
        ("story", pa.int32()),
        ("lang", pa.string()),
        ("created_at", TIME),
        # Every post has a row with those alone. A distinct one has another with these, and an excerpt if it is typical.
        ("key", pa.int64()),
        ("cosine", pa.float32()),
        ("words", pa.list_(pa.int32())),
        ("id", pa.string()),
        ("excerpt", pa.string()),
    ]
)
_TYPICAL_FIRST = [*ascending("story", "lang"), ("cosine", "descending"), *ascending("key", "id")]
_CANDIDATES_PER_POST, _MOST_OVERLAP = 6, 0.5
_FEWEST_IN_LANGUAGE = 3  # distinct posts
_ONSET_PART, _FEWEST_AT_ONSET = 10, 3
_FENCE = 3  # times the span of the middle half of a story's posts, as in Tukey's rule for far outliers
_LABEL_WORDS = 4
_MOST_AT_ONCE = 8

Tables = dict[str, pa.Table]


@dataclass(frozen=True)
class Describing:
    posts: StoredPosts
    languages: tuple[str, ...]  # of the vocabulary
    periods: Periods
    typical_posts: int
    excerpt_chars: int  # or 0 for no texts
    label_language: str | None

    def tables(self, engine: Engine, found: FoundStories, vocabulary: Vocabulary) -> Tables:
        """No story has its `topic` or its key yet."""
        if not found.stories.count:
            return {name: schema.empty_table() for name, schema in STORY_TABLES.items()}
        scratch.write_table(self._folder / "words", vocabulary.table)
        for name, table in story_files(found.stories).items():
            scratch.write_table(self._folder / name, table)
        members = engine.rows(self._members, self.posts.parts, _MEMBERS).group(_by_story, self.posts.parts)
        tables = members.reduce(self._describe, _joined, _MOST_AT_ONCE)
        self._folder.delete()
        tables = {name: table.take(pc.sort_indices(table["story"])) for name, table in tables.items()}
        described = {row["story"]: row for row in tables["stories"].to_pylist()}
        rows = [
            (described.get(story) or self._row(story, [], [], [])) | {"score": score, "warning": warning}
            for story, (score, warning) in enumerate(zip(found.scores, found.warnings, strict=True))
        ]
        return {name: table.combine_chunks() for name, table in tables.items()} | {
            "stories": pa.Table.from_pylist(rows, STORIES)
        }

    @property
    def _folder(self) -> Location:
        return self.posts.work / "described"

    def _load(self) -> tuple[Vocabulary, Stories]:
        vocabulary = Vocabulary(self.languages, scratch.read_table(self._folder / "words"))
        return vocabulary, parse_stories(lambda name: scratch.read_table(self._folder / name))

    def _members(self, part: int) -> Batches:
        vocabulary, stories = self._load()
        for batch, analysis, fitted in fitted_batches(self.posts, part):
            encoded = vocabulary.encode(analysis["words"], False)
            story, cosine = stories.assign(encoded, vocabulary, analysis["lang"])
            leads = Leads.of(encoded, np.arange(len(stories.weights)))
            columns = {"story": story, "lang": analysis["lang"].fill_null(""), "created_at": batch["created_at"]}
            columns |= {"key": set_hashes(leads), "cosine": cosine, "id": batch["id"], "excerpt": batch["text"]}
            rows = pa.table(columns | {"words": pa.ListArray.from_arrays(leads.offsets, leads.concepts)}, _MEMBERS)
            distinct = _distinct(rows.filter((story != NO_STORY) & fitted))
            is_typical = run_ranks(distinct, "story", "lang") < self.typical_posts * _CANDIDATES_PER_POST
            texts = pc.if_else(is_typical & (self.excerpt_chars > 0), distinct["excerpt"], None)
            excerpts = pc.utf8_slice_codeunits(texts, 0, self.excerpt_chars)
            reach = rows.select(_MEMBERS.names[:3]).filter(story != NO_STORY)
            both = [distinct.drop_columns("excerpt").append_column("excerpt", excerpts), reach]
            yield from pa.concat_tables(both, promote_options="default").to_batches()

    def _describe(self, _: int, batches: Batches) -> Tables:
        members = pa.Table.from_batches(batches, _MEMBERS)
        reach, distinct = members.filter(members["key"].is_null()), members.filter(members["key"].is_valid())
        distinct = _in_own_languages(_distinct(distinct))
        words, posts = _word_rows(distinct, *self._load()), self._typical_rows(distinct)
        own_words, own_posts = (_by_story_number(table.to_pylist()) for table in (words, posts))
        rows = [
            self._row(story, uptake, own_words[story], own_posts[story])
            for story, uptake in _by_story_number(_uptake(reach)).items()
        ]
        tables = {"story_words": words, "story_volume": self._volume_rows(reach), "story_posts": posts}
        return tables | {"stories": pa.Table.from_pylist(rows, STORIES)}

    def _typical_rows(self, distinct: pa.Table) -> pa.Table:
        """The nearest posts to the story that do not repeat an earlier one's words."""
        nearest = distinct.filter(run_ranks(distinct, "story", "lang") < self.typical_posts * _CANDIDATES_PER_POST)
        rows = []
        candidates = nearest.select(["story", "lang", "words", "id", "excerpt"]).to_pylist()
        for _, own in groupby(candidates, itemgetter("story", "lang")):
            bags: list[set[int]] = []
            for row in own:
                bag = set(row["words"])
                if len(bags) < self.typical_posts and all(len(bag & b) <= _MOST_OVERLAP * len(bag | b) for b in bags):
                    bags.append(bag)
                    rows.append(row | {"rank": len(bags)})
        return pa.Table.from_pylist(rows, STORY_POSTS)

    def _volume_rows(self, reach: pa.Table) -> pa.Table:
        dated = reach.filter(reach["created_at"].is_valid())
        numbers = self.periods.numbers[self.periods.places(dated["created_at"])]
        cells = dated.select(["story", "lang"]).append_column(
            "period", pa.array(starts_of(numbers, self.periods.unit), TIME)
        )
        counts = cells.group_by(cells.column_names, use_threads=False).aggregate([([], "count_all")])
        return pa.table(counts.sort_by(ascending(*cells.column_names)).columns, schema=STORY_VOLUME)

    def _row(
        self, story: int, uptake: list[dict[str, Any]], words: list[dict[str, Any]], posts: list[dict[str, Any]]
    ) -> dict[str, Any]:
        listed = [own for own in uptake if any(post["lang"] == own["lang"] for post in posts)]
        listed.sort(key=lambda own: (own["since"] is None, own["since"], -own["posts"], own["lang"]))
        main = max(listed, key=lambda own: (own["lang"] == self.label_language, own["posts"]), default={"lang": ""})
        own_words = (word["word"] for word in words if word["lang"] == main["lang"])
        label = islice((word for word in own_words if not mask_for_word(word, main["lang"])), _LABEL_WORDS)
        return {
            "story": story,
            "auto_label": ", ".join(label) or "(empty)",
            "posts": sum(own["posts"] for own in uptake),
            "languages": [own["lang"] for own in listed],
            "uptake": listed,
            "first_seen": min((own["first"] for own in uptake if own["first"] is not None), default=None),
            "last_seen": max((own["last"] for own in uptake if own["last"] is not None), default=None),
        }


def _distinct(members: pa.Table) -> pa.Table:
    """One post for each set of words, the most typical first."""
    ordered = members.sort_by(_TYPICAL_FIRST)
    by_key = pc.sort_indices(ordered, ascending("story", "lang", "key")).to_numpy()
    return ordered.take(np.sort(by_key[run_ranks(ordered.take(by_key), "story", "lang", "key") == 0]))


def _in_own_languages(distinct: pa.Table) -> pa.Table:
    """A stray post does not give a story its language."""
    firsts, story = run_starts(distinct, "story", "lang"), run_starts(distinct, "story")
    sizes, largest = np.bincount(firsts)[firsts], np.zeros(len(firsts), np.int64)
    np.maximum.at(largest, story, sizes)
    return distinct.filter(sizes >= np.minimum(_FEWEST_IN_LANGUAGE, largest[story]))


def _word_rows(distinct: pa.Table, vocabulary: Vocabulary, stories: Stories) -> pa.Table:
    """The words that several posts use for the concepts of their story's profiles."""
    post, word = owners(list_offsets(distinct["words"])), pc.list_flatten(distinct["words"]).to_numpy()
    concept, profiles = stories.concept_of_word[word], stories.profiles.rows
    own = stories.story_of_profile[profiles.row_of_cells()].astype(np.int64) << 32 | profiles.columns
    is_own = np.isin(distinct["story"].to_numpy()[post].astype(np.int64) << 32 | concept, own)
    cells, uses = np.unique((run_starts(distinct, "story", "lang")[post] << 32 | word)[is_own], return_counts=True)
    cells, uses = cells[uses > 1], uses[uses > 1]
    first, word = cells >> 32, cells & 0xFFFFFFFF
    weight = (uses - 1.0) * stories.weights[stories.concept_of_word[word]]
    order = np.lexsort((word, -weight, first))
    # A hashtag or a name may be in the vocabulary under two languages.
    spelling = vocabulary.table["word"].take(word[order]).combine_chunks().dictionary_encode().indices.to_numpy()
    order = order[np.sort(np.unique(first[order] << 32 | spelling, return_index=True)[1])]
    rank = np.arange(len(order)) - np.searchsorted(first[order], first[order])
    kept, rank = order[rank < PROFILE_CONCEPTS], rank[rank < PROFILE_CONCEPTS]
    first, word, weight = first[kept], word[kept], weight[kept]
    columns = {name: distinct[name].take(first) for name in ("story", "lang")}
    columns |= {name: vocabulary.table[name].take(word) for name in ("word", "stem")}
    weight /= np.sqrt(np.bincount(first, weight**2))[first]
    return pa.table(columns | {"rank": rank + 1, "weight": weight, "posts": uses[kept]}, STORY_WORDS)


def _uptake(reach: pa.Table) -> list[dict[str, Any]]:
    """For each story and language: its `posts`, the `first` and `last` time, and `since` when it has had volume.

    That is when it had a tenth of its posts, and at least three, so neither one early post nor a language's size makes
    it lead. Loose matches from long before the story do not count.
    """
    keys, reach = ["story", "lang"], reach.set_column(2, "time", reach["created_at"].cast(pa.int64()))
    sums = reach.group_by(keys, use_threads=False).aggregate([([], "count_all"), ("time", "min"), ("time", "max")])
    dated = reach.filter(reach["time"].is_valid()).sort_by(ascending("story", "time"))
    firsts, own, posts = np.unique(run_starts(dated, "story"), return_inverse=True, return_counts=True)
    times = dated["time"].to_numpy()
    early, late = (times[firsts + posts * quarter // 4] for quarter in (1, 3))
    earliest = early - np.maximum(_FENCE * (late - early), NEAR_HOURS * 3600 * 10**6)
    dated = dated.filter(times >= earliest[own]).sort_by(ascending(*keys, "time"))
    firsts, posts = np.unique(run_starts(dated, *keys), return_counts=True)
    onset = firsts + np.minimum(np.maximum(posts // _ONSET_PART, _FEWEST_AT_ONSET - 1), posts - 1)
    since = dated.take(onset).select([*keys, "time"])
    rows = sums.join(since, keys, use_threads=False).sort_by(ascending(*keys))
    return rows.rename_columns(
        {"count_all": "posts", "time_min": "first", "time_max": "last", "time": "since"}
    ).to_pylist()


def _by_story_number(rows: Iterable[dict[str, Any]]) -> dict[int, list[dict[str, Any]]]:
    return defaultdict(list, {story: list(own) for story, own in groupby(rows, itemgetter("story"))})


def _by_story(members: pa.RecordBatch) -> np.ndarray:
    return members["story"].to_numpy().astype(np.int64)


def _joined(first: Tables, second: Tables) -> Tables:
    return {name: pa.concat_tables([first[name], second[name]]) for name in first}
