"""Matrix products with the same bits on any processor, with any number of threads and in any batch.

BLAS chooses the order of its sums. Vectors of whole numbers whose norms are under 2^12 have partial sums under 2^24,
which float32 holds exactly, so the order no longer matters. The rounding changes a product by about 0.1%.
"""

import numpy as np

NORM = 4000.0  # rounding 16,000 numbers adds at most 64 to it
LEAST_SCALE = np.float32(1e-30)


def rounded_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """float32 rows as such whole numbers, and a column of what to multiply each by."""
    scales = np.sqrt((rows * rows).sum(axis=1, keepdims=True)) / np.float32(NORM) + LEAST_SCALE
    whole = rows / scales
    return np.rint(whole, out=whole), scales
