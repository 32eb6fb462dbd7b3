"""The words of one post as lists, and of many posts as arrays, so that Python handles each distinct chunk only once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Piece = tuple[int, int, str]
"""The start, end and form of a word within its chunk."""


class Scan(NamedTuple):
    """The words of one post. Offsets count code points."""

    starts: list[int]
    ends: list[int]
    forms: list[str]


class Scans(NamedTuple):
    """The words of many posts, end to end. Those of post p are at `offsets[p]:offsets[p + 1]`."""

    offsets: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    form_ids: np.ndarray
    forms: list[str]
    """Distinct."""

    @classmethod
    def of(cls, texts: Sequence[str], pieces_of: Mapping[str, tuple[Piece, ...]]) -> "Scans":
        """Splits at least one text at its spaces, and looks up the words of each chunk."""
        chunk_ids, chunks = _numbered_chunks(texts)
        pieces = list(map(pieces_of.__getitem__, chunks))
        flat = list(chain.from_iterable(chain.from_iterable(pieces)))
        form_ids, forms = _numbered(flat[2::3])

        sizes = _lengths(pieces)
        words_before = _running_sum(sizes[chunk_ids])
        chunk_of_word = np.repeat(np.arange(len(chunk_ids)), sizes[chunk_ids])
        piece_of_word = (_running_sum(sizes)[chunk_ids] - words_before[:-1])[chunk_of_word] + np.arange(
            words_before[-1]
        )

        chunk_starts, text_starts = _running_sum(_lengths(chunks)[chunk_ids] + 1), _running_sum(_lengths(texts) + 1)
        offsets = words_before[np.searchsorted(chunk_starts, text_starts)]
        origins = chunk_starts[chunk_of_word] - np.repeat(text_starts[:-1], np.diff(offsets))
        starts, ends = (origins + np.array(flat[field::3], np.int64)[piece_of_word] for field in (0, 1))
        return cls(offsets, starts, ends, form_ids[piece_of_word], forms)

    def post(self, index: int) -> Scan:
        words = slice(self.offsets[index], self.offsets[index + 1])
        forms = list(map(self.forms.__getitem__, self.form_ids[words].tolist()))
        return Scan(self.starts[words].tolist(), self.ends[words].tolist(), forms)

    def sums(self, by_form: np.ndarray) -> np.ndarray:
        """For each post, the sum of its words' integers, or rows of integers."""
        sums = np.zeros((len(self.offsets) - 1, *by_form.shape[1:]), np.int64)
        has_words = np.diff(self.offsets) > 0
        sums[has_words] = np.add.reduceat(by_form[self.form_ids], self.offsets[:-1][has_words], dtype=np.int64)
        return sums


def _numbered_chunks(texts: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    joined = " ".join(texts).encode(errors="replace")  # half of a surrogate pair becomes one question mark
    chunks = pc.split_pattern(pa.array([joined], pa.large_string()), " ").flatten().dictionary_encode()
    return chunks.indices.to_numpy(), chunks.dictionary.to_numpy(zero_copy_only=False).tolist()


def _numbered(items: list) -> tuple[np.ndarray, list[str]]:
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    return np.fromiter(map(numbers.__getitem__, items), np.int64, len(items)), list(numbers)


def _lengths(items: Sequence) -> np.ndarray:
    return np.fromiter(map(len, items), np.int64, len(items))


def _running_sum(values: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(values)])
