"""Drawing a topic in proportion to factor[k] * table[row, k], a vector at a time and without branches."""

from typing import Any

import numpy as np

from mtm.kernels.compile import inline
from mtm.kernels.vector import (
    CACHE_LINE,
    WIDTH,
    count_at_most,
    exponent,
    greater_of,
    lane_of,
    load,
    mantissa,
    one_hot,
    power_of_two,
    prefetch,
    running_sum,
    splat,
    splat_last,
    store,
)

_FLOATS_PER_CACHE_LINE = CACHE_LINE // 4


@inline
def at(array: np.ndarray, index: int) -> Any:
    """array[index], without the test for a negative index."""
    return array[np.uint64(index)]


@inline
def add_at(array: np.ndarray, start: int, column: int, step: np.float32) -> Any:
    """Add to one cell and return the vector that holds it. A scalar store would stall the next vector load."""
    block = start + (column & -WIDTH)
    updated = load(array, block) + one_hot(column & (WIDTH - 1), step)
    store(array, block, updated)
    return updated


@inline
def prefetch_row(table: np.ndarray, row: int) -> None:
    width = table.shape[1]
    for column in range(0, width, _FLOATS_PER_CACHE_LINE):
        prefetch(table, row * width + column)


@inline
def weigh(table: np.ndarray, row: int, factor: np.ndarray, running: np.ndarray) -> Any:
    """Each lane's total weight. `running` receives the lanes' totals after each vector of the row."""
    width = table.shape[1]
    start = row * width
    lanes = load(factor, 0) * load(table, start)
    store(running, 0, lanes)
    for block in range(WIDTH, width, WIDTH):
        lanes = lanes + load(factor, block) * load(table, start + block)
        store(running, block, lanes)
    return lanes


@inline
def total_of(lanes: Any) -> np.float32:
    return lane_of(running_sum(lanes), WIDTH - 1)


@inline
def pick(lanes: Any, running: np.ndarray, columns: int, uniform: np.float32) -> int:
    """The column at which the weights from `weigh` pass `uniform` of their total: first its lane, then its vector."""
    ends = running_sum(lanes)
    target = splat_last(ends) * splat(uniform)
    lane = count_at_most(ends, target) & (WIDTH - 1)
    rest = lane_of(target - (ends - lanes), lane)
    column = lane
    for block in range(0, len(running) - WIDTH, WIDTH):
        column += WIDTH * (at(running, block + lane) <= rest)
    return min(column, columns - 1)  # rounding can reach the padding


@inline
def split_power(exponents: Any) -> tuple[Any, Any]:
    """2 ** exponents, as a factor near 1 and a whole power. A series has the same bits on every processor."""
    shift = splat(np.float32(1.5 * 2**23))  # adding it rounds to a whole number
    whole = (exponents + shift) - shift
    rest, factor = (exponents - whole) * splat(np.float32(np.log(2))), splat(np.float32(1))
    for term in (6, 5, 4, 3, 2, 1):
        factor = splat(np.float32(1)) + factor * rest * splat(np.float32(1 / term))
    return factor, whole


@inline
def exp2(exponents: Any) -> Any:
    """Of those up to 127. Very low ones give 2 ** -100, since subnormal numbers would be slow."""
    factor, whole = split_power(greater_of(exponents, splat(np.float32(-100))))
    return factor * power_of_two(whole)


@inline
def log2(values: Any) -> Any:
    one = splat(np.float32(1))
    ratio = (mantissa(values) - one) / (mantissa(values) + one)
    series = splat(np.float32(1 / 11))
    for term in (9, 7, 5, 3, 1):
        series = splat(np.float32(1 / term)) + series * ratio * ratio
    return exponent(values) + series * ratio * splat(np.float32(2 / np.log(2)))
