"""The words of one post as lists, and of many posts as arrays, so that Python handles only the unusual chunks."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mtm.kernels.sparse import gather

Piece = tuple[int, int, str]
"""The start, end and form of a word within its chunk."""


class Pieces(NamedTuple):
    """The words of many chunks. Those of one chunk are adjacent and in order."""

    chunks: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    forms: pa.Array

    @classmethod
    def of(cls, chunks: np.ndarray, pieces: Sequence[tuple[Piece, ...]]) -> "Pieces":
        flat = list(chain.from_iterable(chain.from_iterable(pieces)))
        starts, ends = np.array(flat[0::3], np.int64), np.array(flat[1::3], np.int64)
        return cls(np.repeat(chunks, lengths(pieces)), starts, ends, pa.array(flat[2::3], pa.large_string()))

    def plus(self, other: "Pieces") -> "Pieces":
        chunks, starts, ends = (np.concatenate(both) for both in zip(self[:3], other[:3], strict=True))
        return Pieces(chunks, starts, ends, pa.concat_arrays([self.forms, other.forms]))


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
    forms: pa.Array
    """Distinct."""

    @classmethod
    def of_each(cls, scans: Sequence[Scan]) -> "Scans":
        numbers: dict[str, int] = {}
        form_ids = [numbers.setdefault(form, len(numbers)) for scan in scans for form in scan.forms]
        starts, ends = (np.fromiter(chain.from_iterable(scan[side] for scan in scans), np.int32) for side in (0, 1))
        offsets = running_sum(lengths([scan.forms for scan in scans]))
        return cls(offsets, starts, ends, np.array(form_ids, np.int32), pa.array(list(numbers), pa.large_string()))

    def take(self, posts: np.ndarray) -> "Scans":
        """With all the forms."""
        offsets, words = gather(self.offsets, posts)
        starts, ends, form_ids = (column.take(words) for column in self[1:4])
        return Scans(offsets.astype(np.int64), starts, ends, form_ids, self.forms)

    def sums(self, by_form: np.ndarray) -> np.ndarray:
        """For each post, the sum of its words' integers."""
        return np.diff(running_sum(by_form.take(self.form_ids)).take(self.offsets))


def as_array(texts: Sequence[str | None] | pa.Array) -> pa.Array:
    """With an empty text for none. Half of a surrogate pair becomes one question mark."""
    if not isinstance(texts, pa.Array):
        try:
            texts = pa.array(texts, pa.string())
        except UnicodeEncodeError:
            texts = pa.array([text and text.encode(errors="replace") for text in texts], pa.string())
    return texts.fill_null("") if texts.null_count else texts


def lengths(items: Sequence) -> np.ndarray:
    return np.fromiter(map(len, items), np.int64, len(items))


def running_sum(values: np.ndarray) -> np.ndarray:
    sums = np.zeros(len(values) + 1, np.int64)
    sums[1:] = values
    return np.cumsum(sums, out=sums)
