"""Sparse integer counts. Their sums are exact, so the order in which tasks finish changes nothing."""

from typing import NamedTuple

import numpy as np

from mtm.kernels.compile import tight_kernel

_PAST_THE_END = np.iinfo(np.int64).max


class SparseCounts(NamedTuple):
    places: np.ndarray  # int64, ascending: flat positions in a table
    counts: np.ndarray

    @classmethod
    def none(cls) -> "SparseCounts":
        return cls(np.zeros(0, np.int64), np.zeros(0, np.int64))

    @classmethod
    def of(cls, table: np.ndarray) -> "SparseCounts":
        places = np.flatnonzero(table != 0)
        return cls(places, table.ravel()[places])

    @classmethod
    def tally(cls, places: np.ndarray) -> "SparseCounts":
        return cls(*np.unique(places.astype(np.int64), return_counts=True))

    def plus(self, other: "SparseCounts") -> "SparseCounts":
        """Sums that are zero are left out."""
        places, counts = (np.empty(len(self.places) + len(other.places), np.int64) for _ in self)
        filled = _add_cells(*(array.astype(np.int64, copy=False) for array in (*self, *other)), places, counts)
        return SparseCounts(places[:filled], counts[:filled])

    def minus(self, other: "SparseCounts") -> "SparseCounts":
        return self.plus(other._replace(counts=-other.counts))

    def dense(self, shape: tuple[int, ...], kind: type = np.int32) -> np.ndarray:
        table: np.ndarray = np.zeros(shape, kind)
        table.ravel()[self.places] = self.counts
        return table


Sums = dict[str, SparseCounts]


def add_sums(first: Sums, second: Sums) -> Sums:
    return first | {name: first[name].plus(cells) if name in first else cells for name, cells in second.items()}


@tight_kernel
def _add_cells(
    places: np.ndarray,
    counts: np.ndarray,
    more_places: np.ndarray,
    more_counts: np.ndarray,
    result_places: np.ndarray,
    result_counts: np.ndarray,
) -> int:
    first = second = filled = 0
    while first + second < len(result_places):
        left, left_count, right, right_count = _PAST_THE_END, 0, _PAST_THE_END, 0
        if first < len(places):
            left, left_count = places[np.uint64(first)], counts[np.uint64(first)]
        if second < len(more_places):
            right, right_count = more_places[np.uint64(second)], more_counts[np.uint64(second)]
        total = left_count * (left <= right) + right_count * (right <= left)
        result_places[np.uint64(filled)], result_counts[np.uint64(filled)] = min(left, right), total
        filled += total != 0
        first += left <= right
        second += right <= left
    return filled
