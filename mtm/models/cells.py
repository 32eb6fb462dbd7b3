"""Sparse integer counts. Their sums are exact, so the order in which tasks finish changes nothing."""

from typing import NamedTuple

import numpy as np


class Cells(NamedTuple):
    places: np.ndarray  # int64, ascending: flat positions in a table
    counts: np.ndarray

    @classmethod
    def of(cls, table: np.ndarray) -> "Cells":
        places = np.flatnonzero(table != 0)
        return cls(places, table.ravel()[places])

    @classmethod
    def tally(cls, places: np.ndarray) -> "Cells":
        return cls(*np.unique(places.astype(np.int64), return_counts=True))

    def plus(self, other: "Cells") -> "Cells":
        places, counts = np.r_[self.places, other.places], np.r_[self.counts, other.counts]
        if not len(places):
            return self
        order = np.argsort(places, kind="stable")
        firsts = np.flatnonzero(np.diff(places[order], prepend=-1))
        sums = np.add.reduceat(counts[order].astype(np.int64), firsts)
        return Cells(places[order[firsts[sums != 0]]], sums[sums != 0])

    def dense(self, shape: tuple[int, ...], kind: type = np.int32) -> np.ndarray:
        table: np.ndarray = np.zeros(shape, kind)
        table.ravel()[self.places] = self.counts
        return table


Sums = dict[str, Cells]


def add_sums(first: Sums, second: Sums) -> Sums:
    return first | {name: first[name].plus(cells) if name in first else cells for name, cells in second.items()}
