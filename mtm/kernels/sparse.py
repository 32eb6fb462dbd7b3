"""Compressed rows, as flat arrays that a kernel can take."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from mtm.kernels.compile import tight_kernel

_ANY_WIDTH = np.iinfo(np.int32).max


class Sparse(NamedTuple):
    """Compressed rows: row r holds columns[offsets[r]:offsets[r + 1]] and the values beside them."""

    offsets: np.ndarray  # int32
    columns: np.ndarray  # int32
    values: np.ndarray  # float32

    @classmethod
    def empty(cls, rows: int = 0) -> "Sparse":
        return cls(np.zeros(rows + 1, np.int32), np.zeros(0, np.int32), np.zeros(0, np.float32))

    @classmethod
    def of(cls, rows: np.ndarray, columns: np.ndarray, values: np.ndarray, height: int) -> "Sparse":
        """From cells in any order of rows; each row keeps the order of its own."""
        order = np.argsort(rows, kind="stable")  # SciPy would sort each row by column, and add up repeats
        offsets = offsets_of(np.bincount(rows, minlength=height))
        return cls(offsets, columns[order].astype(np.int32), values[order].astype(np.float32))

    @classmethod
    def of_matrix(cls, matrix: csr_array) -> "Sparse":
        return cls(_narrowed(matrix.indptr), np.asarray(matrix.indices, np.int32), np.asarray(matrix.data, np.float32))

    def matrix(self, width: int = _ANY_WIDTH) -> csr_array:
        return csr_array((self.values, self.columns, self.offsets), (len(self.offsets) - 1, width))

    def row_of_cells(self) -> np.ndarray:
        return owners(self.offsets)

    def take(self, rows: np.ndarray) -> "Sparse":
        return Sparse.of_matrix(self.matrix()[rows])

    @classmethod
    def stack(cls, parts: "list[Sparse]") -> "Sparse":
        return cls.of_matrix(vstack([part.matrix() for part in parts], format="csr"))


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    offsets[1:] = lengths
    return _narrowed(np.cumsum(offsets, out=offsets))


def _narrowed(offsets: np.ndarray) -> np.ndarray:
    if offsets[-1] > np.iinfo(np.int32).max:
        raise OverflowError("a shard holds more than 2^31 entries; raise --shards")
    return offsets.astype(np.int32)


def owners(offsets: np.ndarray) -> np.ndarray:
    """For each cell, the row that it is in."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def gather(offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The offsets that the given rows would have by themselves, and the positions of their cells."""
    lengths = offsets[rows + 1] - offsets[rows]
    taken = offsets_of(lengths)
    return taken, np.repeat(offsets[rows] - taken[:-1], lengths) + np.arange(taken[-1], dtype=np.int32)


def first_uses(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A mask of the first cell with each label in each row. A row's cells are adjacent."""
    last_row, is_first = np.full(labels.max(initial=0) + 1, -1, np.int32), np.empty(len(rows), bool)
    _first_uses(rows.astype(np.int32), labels.astype(np.int32), last_row, is_first)
    return is_first


@tight_kernel
def _first_uses(rows: np.ndarray, labels: np.ndarray, last_row: np.ndarray, is_first: np.ndarray) -> None:
    for cell in range(len(rows)):
        is_first[cell] = last_row[labels[cell]] != rows[cell]
        last_row[labels[cell]] = rows[cell]


def greatest_in_rows(offsets: np.ndarray, values: np.ndarray, most: int, ties: np.ndarray | None = None) -> np.ndarray:
    """The cells with each row's `most` greatest values, the greatest first. Of equal ones, the least `ties` wins.

    It takes a tenth of the time of sorting them all.
    """
    ties = np.arange(len(values)) if ties is None else ties.astype(np.int64)
    chosen = np.empty(np.diff(offsets).clip(max=most).sum(), np.int64)
    _greatest_in_rows(offsets.astype(np.int64), values.astype(np.float64), ties, most, chosen)
    return chosen


@tight_kernel
def _greatest_in_rows(offsets: np.ndarray, values: np.ndarray, ties: np.ndarray, most: int, chosen: np.ndarray) -> None:
    end = 0
    for row in range(len(offsets) - 1):
        start = end
        for cell in range(offsets[row], offsets[row + 1]):
            place, end = end, min(end + 1, start + most)
            while place > start:
                other = chosen[place - 1]
                if values[other] > values[cell] or (values[other] == values[cell] and ties[other] <= ties[cell]):
                    break
                if place < end:
                    chosen[place] = other
                place -= 1
            if place < end:
                chosen[place] = cell


def count_by_document(offsets: np.ndarray, labels: np.ndarray, columns: int) -> Sparse:
    """How often each document has each label. Labels from `columns` on (background words) are left out."""
    documents = len(offsets) - 1
    size = min(len(labels), documents * columns) + 1
    result = Sparse(np.zeros(documents + 1, np.int32), np.empty(size, np.int32), np.empty(size, np.float32))
    cells = _count_by_document(offsets, labels, np.zeros(columns + 1, np.int32), result)
    return Sparse(result.offsets, result.columns[:cells], result.values[:cells])


@tight_kernel
def _count_by_document(offsets: np.ndarray, labels: np.ndarray, counts: np.ndarray, result: Sparse) -> int:
    cell, columns = 0, len(counts) - 1
    for document in range(len(offsets) - 1):
        for token in range(offsets[document], offsets[document + 1]):
            label = min(labels[token], columns)
            result.columns[cell] = label
            cell += (counts[label] == 0) & (label < columns)
            counts[label] += 1
        for filled in range(result.offsets[document], cell):
            result.values[filled] = counts[result.columns[filled]]
            counts[result.columns[filled]] = 0
        result.offsets[document + 1] = cell
    return cell
