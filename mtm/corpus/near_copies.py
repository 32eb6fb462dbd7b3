"""Floods of near-identical posts, known by the shingles (runs of three stems) that they share."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pandas.util import hash_array

from mtm.corpus.vocabulary import list_offsets
from mtm.engine.partitions import hash_rows
from mtm.kernels.sparse import gather, offsets_of, owners
from mtm.kernels.sparse_counts import SparseCounts

_SHINGLE_WORDS = 3
_SMALLEST_FLOOD = 50
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def flood_limit(share: float, posts: int) -> float:
    return max(share * posts, _SMALLEST_FLOOD)


class Shingles(NamedTuple):
    offsets: np.ndarray  # int32 (posts + 1): each post's modelled words
    hashes: np.ndarray  # int64: of the shingle that starts at each, or 0. A post of one or two words is one shingle
    sample_keys: np.ndarray  # float32 (posts): a uniform number in [0, 1] that follows from the text

    @classmethod
    def of(cls, words: pa.ListArray, texts: pa.StringArray, wanted: np.ndarray) -> "Shingles":
        """Posts that are not `wanted` get no words."""
        flat, post = words.flatten(), owners(list_offsets(words))
        kept = flat.field("modelled").to_numpy(zero_copy_only=False) & wanted[post]
        stems, post = flat.field("stem").filter(kept), post[kept]
        single = hash_rows(stems.dictionary).view(np.uint64).take(stems.indices)
        offsets, position = offsets_of(np.bincount(post, minlength=len(words))), np.arange(len(post))
        left, hashes = offsets[post + 1] - position, np.zeros_like(single)
        for step in range(_SHINGLE_WORDS):
            hashes = hashes * _MIXER + np.roll(single, -step) * (left > step)
        hashes *= (left >= _SHINGLE_WORDS) | (position == offsets[post])
        sample_keys = hash_array(texts.to_numpy(zero_copy_only=False), categorize=False) / 2**64
        return cls(offsets, (hashes >> np.uint64(2)).astype(np.int64), sample_keys.astype(np.float32))

    @classmethod
    def join(cls, parts: "list[Shingles]") -> "Shingles":
        parts = [cls(np.zeros(1, np.int32), np.zeros(0, np.int64), np.zeros(0, np.float32)), *parts]
        offsets, hashes, sample_keys = zip(*parts, strict=True)
        return cls(
            offsets_of(np.concatenate([*map(np.diff, offsets)])), np.concatenate(hashes), np.concatenate(sample_keys)
        )

    def document_frequency(self) -> SparseCounts:
        """How many posts contain each shingle."""
        found = SparseCounts.tally(self.hashes[self.hashes != 0])
        repeated = found.places[found.counts > 1]
        number = self._numbers(repeated)
        pairs = SparseCounts.tally(
            owners(self.offsets)[number >= 0].astype(np.int64) * len(repeated) + number[number >= 0]
        )
        found.counts[found.counts > 1] = np.bincount(pairs.places % max(len(repeated), 1), minlength=len(repeated))
        return found

    def sampled_out(self, frequent: SparseCounts, limit: float) -> np.ndarray:
        """The posts to leave out, so that about `limit` remain of each flood.

        A post's flood has the greatest size n such that most of its words are in shingles that n posts contain.
        """
        number, post = self._numbers(frequent.places), owners(self.offsets)
        suspects = np.unique(post[number >= 0])
        offsets, words = gather(self.offsets, suspects)
        starting, suspect = np.where(number[words] >= 0, frequent.counts[number[words]], 0), owners(offsets)
        position = np.arange(len(words)) - offsets[suspect]
        covering = np.max([np.roll(starting, step) * (position >= step) for step in range(_SHINGLE_WORDS)], axis=0)
        sizes = np.zeros(len(self.sample_keys))
        sizes[suspects] = covering[np.lexsort((covering, suspect))][offsets[:-1] + (np.diff(offsets) - 1) // 2]
        return self.sample_keys * sizes > limit

    def _numbers(self, shingles: np.ndarray) -> np.ndarray:
        return pc.index_in(self.hashes, pa.array(shingles)).fill_null(-1).to_numpy()
