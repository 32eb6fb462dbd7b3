"""Sums over a sparse row follow the order of its cells, so the bytes of a run depend on that order."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from mtm.kernels.sparse import Sparse, first_uses, greatest_in_rows, offsets_of, owners

HEIGHT = 4
ROW = st.integers(0, HEIGHT - 1)
CELLS = st.lists(st.tuples(ROW, st.integers(0, 3), st.sampled_from([0.0, 0.5, 2.0])))


def rows_of(sparse):
    assert [part.dtype for part in sparse] == [np.int32, np.int32, np.float32]
    cells = list(zip(sparse.columns.tolist(), sparse.values.tolist(), strict=True))
    return [cells[start:end] for start, end in zip(sparse.offsets[:-1], sparse.offsets[1:], strict=True)]


@settings(deadline=None)
@given(CELLS, st.lists(ROW))
def test_rows_keep_their_order_their_repeats_and_their_zeros(cells, taken):
    rows, columns, values = np.reshape(cells, (-1, 3)).T
    sparse = Sparse.of(rows.astype(int), columns.astype(int), values, HEIGHT)
    expected = [[cell[1:] for cell in cells if cell[0] == row] for row in range(HEIGHT)]
    some = sparse.take(np.array(taken, int))
    assert rows_of(sparse) == expected
    assert rows_of(some) == [expected[row] for row in taken]
    assert rows_of(Sparse.stack([Sparse.empty(), some, Sparse.empty(1), sparse])) == [*rows_of(some), [], *expected]


def test_the_greatest_and_first_cells_of_rows_are_those_that_sorting_finds():
    random = np.random.default_rng(0)
    offsets = offsets_of(random.integers(12, size=200))
    row, values, ties = owners(offsets), random.integers(5, size=offsets[-1]), random.permutation(offsets[-1])
    for most in (1, 4, 20):
        is_kept = np.arange(len(row)) - offsets[row] < most
        assert greatest_in_rows(offsets, values, most).tolist() == np.lexsort((-values, row))[is_kept].tolist()
        assert (
            greatest_in_rows(offsets, values, most, ties).tolist() == np.lexsort((ties, -values, row))[is_kept].tolist()
        )
    assert np.flatnonzero(first_uses(row, values)).tolist() == sorted(np.unique(row * 5 + values, return_index=True)[1])
