"""The distinct posts as the search for stories reads them, and bounded samples of groups of them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pandas.util import hash_array

from mtm.corpus.posts import StoredPosts
from mtm.corpus.vocabulary import Vocabulary, list_offsets
from mtm.corpus.words import fitted_batches
from mtm.engine import scratch
from mtm.engine.base import Batches
from mtm.engine.partitions import ascending, run_ranks, run_starts
from mtm.kernels.sparse import owners
from mtm.storage import Location
from mtm.stories.matching import Leads, language_numbers

LEADS = pa.schema(
    [
        ("key", pa.int64()),  # a hash of the set of concepts
        ("concepts", pa.list_(pa.int32())),
        ("unknown", pa.int32()),
        ("language", pa.int32()),
        ("hour", pa.int64()),
        ("author", pa.int64()),
        ("order", pa.int64()),  # a hash of their sequence
    ]
)
GROUPED_LEADS = LEADS.append(pa.field("group", pa.int64()))
NEAR_HOURS = 7 * 24  # posts that are further apart in time are no evidence of one story
_FEWEST_LANGUAGE_POSTS = 100  # are added to each language's, so that no word of a tiny one seems common
_ROWS_AT_ONCE = 100_000


class Concepts(NamedTuple):
    """A word and its translations are one concept, which has the number of one of them."""

    of_word: np.ndarray  # int32 (V)
    posts: np.ndarray  # int64 (V)
    chance: np.ndarray  # float64 (V): the share of the posts that have it, in the languages that use it
    rank: np.ndarray  # int64 (V): the rarest is 0
    names: np.ndarray  # float64 (V): how surely it is a name or a hashtag

    @classmethod
    def of(
        cls, vocabulary: Vocabulary, merged: np.ndarray, names: np.ndarray, posts_by_language: np.ndarray
    ) -> "Concepts":
        own, words = vocabulary.table["posts"].to_numpy(), len(vocabulary)
        # A name that strays into another language is far rarer there, which says nothing of the name.
        language_posts = (posts_by_language + _FEWEST_LANGUAGE_POSTS)[vocabulary.language]
        place = np.unique(merged.astype(np.int64) << 8 | vocabulary.language, return_inverse=True)[1]
        shares, posts = np.bincount(place, own)[place] / language_posts, np.bincount(merged, own, words)
        chance = np.bincount(merged, own * shares, words) / posts.clip(1)
        names = np.bincount(merged, own * names, words) / posts.clip(1)
        rank = np.argsort(np.argsort(chance, kind="stable"))
        return cls(merged.astype(np.int32), posts.astype(np.int64), chance.clip(1e-9, 0.9), rank, names)

    @property
    def weights(self) -> np.ndarray:
        return -np.log(self.chance).astype(np.float32)


class LeadFiles(NamedTuple):
    posts: StoredPosts

    @property
    def folder(self) -> Location:
        return self.posts.work / "stories"

    def file(self, name: str | int) -> Location:
        return self.folder / str(name)

    def concepts(self) -> Concepts:
        return scratch.load(self.file("concepts"), Concepts)

    def batches(self, part: int) -> Batches:
        return scratch.read_batches(self.file(part))

    def store(self, languages: tuple[str, ...], part: int) -> Batches:
        """Write a part's LEADS, and give them."""
        vocabulary, concepts = Vocabulary(languages, scratch.read_table(self.file("words"))), self.concepts()
        with scratch.batch_writer(self.file(part), LEADS) as writer:
            for batch, analysis, fitted in fitted_batches(self.posts, part):
                leads = Leads.of(vocabulary.encode(analysis["words"], False), concepts.of_word)
                language = language_numbers(vocabulary, analysis["lang"])
                rows = _lead_rows(batch, leads, language).filter(fitted & (np.diff(leads.offsets) > 1))
                writer.write_batch(rows)
                yield rows


def set_hashes(leads: Leads) -> np.ndarray:
    """A hash of each post's set of concepts."""
    sums = np.r_[np.uint64(0), hash_array(leads.concepts.astype(np.int64)).cumsum()]
    return np.diff(sums[leads.offsets]).view(np.int64)


def _lead_rows(posts: pa.RecordBatch, leads: Leads, language: np.ndarray) -> pa.RecordBatch:
    place = np.arange(len(leads.concepts)) - leads.offsets[owners(leads.offsets)]
    key, order = set_hashes(leads), set_hashes(leads._replace(concepts=place << 32 | leads.concepts))
    hour = pc.divide(pc.floor_temporal(posts["created_at"], unit="hour").cast(pa.int64()), 3_600_000_000)
    author = pc.if_else(posts["is_repost"].fill_null(False), None, posts["author"])  # who reposts did not write it
    concepts = pa.ListArray.from_arrays(leads.offsets, leads.concepts)
    return pa.record_batch([key, concepts, leads.unknown, language, hour, author, order], schema=LEADS)


def leads_of(rows: pa.Table | pa.RecordBatch) -> Leads:
    concepts = pc.list_flatten(rows["concepts"]).to_numpy()
    return Leads(list_offsets(rows["concepts"]), concepts, rows["unknown"].to_numpy())


def in_groups(rows: pa.RecordBatch, places: np.ndarray, groups: np.ndarray) -> pa.RecordBatch:
    return rows.take(places).append_column("group", pa.array(groups, pa.int64()))


def by_group(rows: pa.RecordBatch) -> np.ndarray:
    return rows["group"].to_numpy()


def sample_groups(rows: pa.Table, most: float) -> pa.Table:
    """The `most` posts of each group with the least keys, one for each key. Samples of samples are the same."""
    names = [name for name in rows.column_names if name not in ("group", "key", "concepts")]
    group, key = rows["group"].to_numpy(), rows["key"].to_numpy()
    order = np.argsort(key)
    order = order[np.argsort(group[order], kind="stable")]
    is_repeat = np.zeros(len(order), bool)
    is_repeat[1:] = (np.diff(key[order]) == 0) & (np.diff(group[order]) == 0)
    # Sorting by all the columns is slow, and only the few with the same key need it.
    tied = np.flatnonzero(is_repeat | np.roll(is_repeat, -1))
    by_all = pc.sort_indices(rows.take(order[tied]), ascending("group", "key", *sorted(names, key="hour".__ne__)))
    order[tied] = order[tied][by_all]
    order = order[~is_repeat]
    return rows.take(order[run_ranks(pa.table({"group": group[order]}), "group") < most])


def whole_groups(rows: pa.Table) -> Iterator[pa.Table]:
    """Rows that are sorted by group, in slices that part none."""
    cuts = np.unique(np.r_[run_starts(rows, "group")[::_ROWS_AT_ONCE], len(rows)])
    return (rows.slice(first, end - first) for first, end in zip(cuts[:-1], cuts[1:], strict=True))
