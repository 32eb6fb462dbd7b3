"""Floods of near-identical posts, known by the phrases of three stems that they share."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pandas.util import hash_array

from mtm.corpus.sparse_counts import SparseCounts
from mtm.corpus.vocabulary import list_offsets
from mtm.kernels.state import gather, offsets_of, owners

_PHRASE = 3
_SMALLEST_FLOOD = 50
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def flood_limit(share: float, posts: int) -> float:
    return max(share * posts, _SMALLEST_FLOOD)


class Phrases(NamedTuple):
    offsets: np.ndarray  # int32 (posts + 1): each post's modelled words
    hashes: np.ndarray  # int64: of the phrase that starts at each, or 0. A post of one or two words is one phrase
    lots: np.ndarray  # float32 (posts): a number in [0, 1] that follows from the text

    @classmethod
    def of(cls, words: pa.ListArray, texts: pa.StringArray, wanted: np.ndarray) -> "Phrases":
        """Posts that are not `wanted` get no words."""
        flat, post = words.flatten(), owners(list_offsets(words))
        kept = flat.field("modelled").to_numpy(zero_copy_only=False) & wanted[post]
        stems, post = flat.field("stem").filter(kept).dictionary_encode(), post[kept]
        single = _hashes(stems.dictionary)[stems.indices.to_numpy()]
        offsets, position = offsets_of(np.bincount(post, minlength=len(words))), np.arange(len(post))
        left, hashes = offsets[post + 1] - position, np.zeros_like(single)
        for step in range(_PHRASE):
            hashes = hashes * _MIXER + np.roll(single, -step) * (left > step)
        hashes *= (left >= _PHRASE) | (position == offsets[post])
        return cls(offsets, (hashes >> np.uint64(2)).astype(np.int64), (_hashes(texts) / 2**64).astype(np.float32))

    @classmethod
    def join(cls, parts: "list[Phrases]") -> "Phrases":
        parts = [cls(np.zeros(1, np.int32), np.zeros(0, np.int64), np.zeros(0, np.float32)), *parts]
        offsets, hashes, lots = zip(*parts, strict=True)
        return cls(offsets_of(np.concatenate([*map(np.diff, offsets)])), np.concatenate(hashes), np.concatenate(lots))

    def commoner_than(self, count: float) -> SparseCounts:
        found = SparseCounts.tally(self.hashes[self.hashes != 0])
        return SparseCounts(*(column[found.counts > count] for column in found))

    def holders(self, phrases: np.ndarray) -> SparseCounts:
        """How many posts hold each of these phrases, which are sorted."""
        number = self._numbers(phrases)
        pairs = np.unique(owners(self.offsets)[number >= 0].astype(np.int64) * len(phrases) + number[number >= 0])
        return SparseCounts.tally(phrases[pairs % len(phrases)])

    def damped(self, holders: SparseCounts, limit: float) -> np.ndarray:
        """The posts to leave out, so that about `limit` remain of each flood.

        A post's flood has the greatest size n such that most of its words are in phrases that n posts hold.
        """
        number, post = self._numbers(holders.places), owners(self.offsets)
        suspects = np.unique(post[number >= 0])
        offsets, words = gather(self.offsets, suspects)
        starting, suspect = np.where(number[words] >= 0, holders.counts[number[words]], 0), owners(offsets)
        position = np.arange(len(words)) - offsets[suspect]
        covering = np.max([np.roll(starting, step) * (position >= step) for step in range(_PHRASE)], axis=0)
        sizes = np.zeros(len(self.lots))
        sizes[suspects] = covering[np.lexsort((covering, suspect))][offsets[:-1] + (np.diff(offsets) - 1) // 2]
        return self.lots * sizes > limit

    def _numbers(self, phrases: np.ndarray) -> np.ndarray:
        return pc.index_in(self.hashes, pa.array(phrases)).fill_null(-1).to_numpy()


def _hashes(strings: pa.Array) -> np.ndarray:
    return hash_array(strings.to_numpy(zero_copy_only=False), categorize=False)
