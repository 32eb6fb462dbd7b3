"""Sparse integer counts. Their sums are exact, so the order in which tasks finish changes nothing."""

from typing import NamedTuple

import numpy as np

from mtm.kernels.cells import add_cells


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
        return SparseCounts(*add_cells(*(array.astype(np.int64, copy=False) for array in (*self, *other))))

    def minus(self, other: "SparseCounts") -> "SparseCounts":
        return self.plus(other._replace(counts=-other.counts))

    def dense(self, shape: tuple[int, ...], kind: type = np.int32) -> np.ndarray:
        table: np.ndarray = np.zeros(shape, kind)
        table.ravel()[self.places] = self.counts
        return table


Sums = dict[str, SparseCounts]


def add_sums(first: Sums, second: Sums) -> Sums:
    return first | {name: first[name].plus(cells) if name in first else cells for name, cells in second.items()}
