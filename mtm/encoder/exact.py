"""Matrix products with the same bits on any processor, with any number of threads and in any batch.

BLAS chooses the order of its sums. Vectors of whole numbers whose norms are under 2^12 have partial sums under 2^24,
which float32 holds exactly, so the order no longer matters. The rounding changes a product by about 0.1%.
"""

from typing import NamedTuple

import numpy as np

NORM = 4000.0  # rounding 16,000 numbers adds at most 64 to it


class Rounded(NamedTuple):
    whole: np.ndarray  # float32, a vector in each column
    scales: np.ndarray  # float32: what to multiply each column by

    @classmethod
    def of(cls, columns: np.ndarray) -> "Rounded":
        scales = np.sqrt(column_sums(columns * columns)) / np.float32(NORM) + np.float32(1e-30)
        whole = columns / scales
        return cls(np.rint(whole, out=whole), scales)

    def times(self, other: "Rounded") -> np.ndarray:
        """The dot product of each of these columns with each of the other's."""
        products = self.whole.T @ other.whole
        products *= self.scales[:, None]
        products *= other.scales
        return products


def column_sums(matrix: np.ndarray) -> np.ndarray:
    """Row after row. NumPy would add a lone or contiguous column in another order."""
    return np.ascontiguousarray(matrix).sum(axis=0) if matrix.shape[1] > 1 else matrix.cumsum(axis=0)[-1]
