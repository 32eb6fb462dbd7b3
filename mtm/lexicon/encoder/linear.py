"""A linear layer, by the exact products of `exact.py`. Each column is a token.

x86 multiplies twice as many 16-bit integers at once as floats, so there a kernel beats BLAS. Both give the same bits.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from mtm.kernels.compile import tight_kernel
from mtm.kernels.vector import aligned_zeros
from mtm.lexicon.encoder.exact import LEAST_SCALE, NORM, rounded_rows

Tensors = Callable[[str], np.ndarray]

_PROCESSOR = get_host_cpu_features().split(",")
MULTIPLIES_PAIRS = "+avx2" in _PROCESSOR
_LANES = 16 if "+avx512bw" in _PROCESSOR else 8
_TILE_ROWS, TILE_COLUMNS = 4, 2 * _LANES  # a tile of sums stays in the registers


class Linear(NamedTuple):
    weights: np.ndarray  # whole numbers: float32 (outputs, inputs), or as `_in_tiles` gives them
    scales: np.ndarray  # float32 (outputs), as is the next
    bias: np.ndarray

    @classmethod
    def read(cls, tensor: Tensors, *names: str) -> "Linear":
        """Several layers with one input become one, whose outputs follow each other."""
        weights, bias = (np.concatenate([tensor(f"{name}.{part}") for name in names]) for part in ("weight", "bias"))
        whole, scales = rounded_rows(weights)
        return cls(_in_tiles(whole) if MULTIPLIES_PAIRS else whole, scales.ravel(), bias.reshape(len(whole)))

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        """Their number is a multiple of TILE_COLUMNS."""
        features, count = tokens.shape
        scales = np.zeros(count, np.float32)
        _find_scales(tokens, scales)
        if self.weights.dtype == np.float32:
            whole = tokens / scales
            outputs = self.weights @ np.rint(whole, out=whole)
            outputs *= self.scales[:, None]
            outputs *= scales
            outputs += self.bias[:, None]
            return outputs
        if self.weights.shape[1] != (features + 1) // 2:
            raise ValueError(f"a layer does not take the {features} features that it is given")
        tiles = aligned_zeros(count // TILE_COLUMNS, self.weights.shape[1], TILE_COLUMNS).view(np.int32)
        _round_pairs(tokens, scales, np.empty(count, np.int32), tiles)
        outputs = np.empty((len(self.bias), count), np.float32)
        _multiply(self, tiles, scales, np.empty((_TILE_ROWS, count), np.int32), outputs)
        return outputs


def _in_tiles(whole: np.ndarray) -> np.ndarray:
    """int32 (tiles, inputs / 2, _TILE_ROWS), each of which holds the weights of two inputs as int16."""
    pairs = np.pad(whole.astype(np.int16), ((0, -len(whole) % _TILE_ROWS), (0, whole.shape[1] % 2))).view(np.int32)
    return np.ascontiguousarray(pairs.reshape(-1, _TILE_ROWS, pairs.shape[1]).transpose(0, 2, 1))


@tight_kernel
def _find_scales(tokens: np.ndarray, scales: np.ndarray) -> None:
    """As `rounded_rows` does for rows. `scales` start at 0."""
    for feature in range(len(tokens)):
        for token in range(len(scales)):
            scales[token] += tokens[feature, token] * tokens[feature, token]
    for token in range(len(scales)):
        scales[token] = np.sqrt(scales[token]) / np.float32(NORM) + LEAST_SCALE


@tight_kernel
def _round_pairs(tokens: np.ndarray, scales: np.ndarray, pairs: np.ndarray, tiles: np.ndarray) -> None:
    """`pairs` has room for a row of the tokens."""
    for pair in range(tiles.shape[1]):
        second = 2 * pair + (2 * pair + 1 < len(tokens))  # an odd one out has the weight 0
        for token in range(len(scales)):
            low = np.int32(np.rint(tokens[2 * pair, token] / scales[token]))
            high = np.int32(np.rint(tokens[second, token] / scales[token]))
            pairs[token] = low & 0xFFFF | high << 16
        for tile in range(len(tiles)):
            for column in range(TILE_COLUMNS):
                tiles[tile, pair, column] = pairs[np.uint64(tile * TILE_COLUMNS + column)]


@tight_kernel
def _multiply(layer: Linear, tiles: np.ndarray, scales: np.ndarray, sums: np.ndarray, outputs: np.ndarray) -> None:
    """`sums` has room for _TILE_ROWS of the outputs."""
    for rows in range(len(layer.weights)):
        for tile in range(len(tiles)):
            _multiply_tiles(layer.weights, rows, tiles, tile, sums)
        for row in range(_TILE_ROWS):
            output = rows * _TILE_ROWS + row
            if output < len(outputs):
                scale, bias = layer.scales[output], layer.bias[output]
                for token in range(len(scales)):
                    outputs[output, token] = np.float32(sums[row, token]) * scale * scales[token] + bias


@intrinsic
def _multiply_tiles(_: Any, weights: Any, rows: Any, tiles: Any, tile: Any, sums: Any) -> Any:
    """Fills the tile's columns of `sums` with the products of weights[rows, :, row] and tiles[tile, :, column]."""
    whole, index = ir.IntType(32), ir.IntType(64)
    lanes, halves, products = (
        ir.VectorType(*kind) for kind in ((whole, _LANES), (ir.IntType(16), 2 * _LANES), (whole, 2 * _LANES))
    )

    def multiply_add(builder: Any, first: Any, second: Any) -> Any:
        """LLVM knows this as one instruction, pmaddwd."""
        both = builder.mul(*(builder.sext(builder.bitcast(own, halves), products) for own in (first, second)))
        return builder.add(*(builder.shuffle_vector(both, both, lanes([*range(n, 2 * _LANES, 2)])) for n in (0, 1)))

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        left, right, result = (context.make_array(signature.args[n])(context, builder, args[n]) for n in (0, 2, 4))

        def address(array: Any, step: Any, stride: int, offset: int, kind: Any) -> Any:
            place = builder.add(builder.mul(step, index(stride)), index(offset))
            return builder.bitcast(builder.gep(array.data, [place]), kind.as_pointer())

        depth, starts = builder.extract_value(left.shape, 1), range(0, TILE_COLUMNS, _LANES)
        totals = [[cgutils.alloca_once_value(builder, lanes(None)) for _ in starts] for _ in range(_TILE_ROWS)]
        with cgutils.for_range(builder, depth) as loop:
            in_left, in_right = (builder.add(builder.mul(args[n], depth), loop.index) for n in (1, 3))
            columns = [builder.load(address(right, in_right, TILE_COLUMNS, n, lanes), align=4) for n in starts]
            for row, own in enumerate(totals):
                weight = builder.load(address(left, in_left, _TILE_ROWS, row, whole))
                weight = builder.insert_element(lanes(None), weight, whole(0))
                weight = builder.shuffle_vector(weight, weight, lanes(None))
                for total, column in zip(own, columns, strict=True):
                    builder.store(builder.add(builder.load(total), multiply_add(builder, weight, column)), total)
        across = builder.extract_value(right.shape, 0)
        for row, own in enumerate(totals):
            in_result = builder.add(builder.mul(index(row), across), args[3])
            for total, start in zip(own, starts, strict=True):
                builder.store(builder.load(total), address(result, in_result, TILE_COLUMNS, start, lanes), align=4)

    return types.void(weights, types.intp, tiles, types.intp, sums), build
