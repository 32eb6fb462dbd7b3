"""A fixed-width vector of floats for numba, which LLVM lowers to whatever the processor has.

The width never varies and no operation is fused or reordered, so results do not depend on the instruction set.
Indices address an array's flat buffer, and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 8
SEARCH_WIDTH = 32

_INT = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTS = ir.VectorType(_INT, WIDTH)
_ZEROS = ir.Constant(_FLOATS, [0.0] * WIDTH)
CACHE_LINE = 64
_FRACTION_BITS, _EXPONENT_BIAS = 23, 127  # of a float32


def padded(columns: int) -> int:
    return -(-columns // WIDTH) * WIDTH


def aligned_zeros(*shape: int) -> np.ndarray:
    """A float32 array that starts on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape))
    spare = np.zeros(size + CACHE_LINE // 4, np.float32)
    start = -spare.ctypes.data % CACHE_LINE // 4
    return spare[start : start + size].reshape(shape)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="mtm_vector")


vector = _VectorType()


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _address(context: Any, builder: Any, signature: Any, args: Any, pointee: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), pointee.as_pointer())


def _shuffle(builder: Any, value: Any, lanes: list[int]) -> Any:
    """Rearrange lanes; lane WIDTH reads as zero."""
    return builder.shuffle_vector(value, _ZEROS, ir.Constant(_INTS, lanes))


def _ints(value: int) -> Any:
    return ir.Constant(_INTS, [value] * WIDTH)


def _greater(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


def _repeat(builder: Any, scalar: Any, kind: Any) -> Any:
    first = builder.insert_element(ir.Constant(kind, None), scalar, _INT(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_INT, kind.count), None))


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, _FLOATS), align=4)

    return vector(array, types.intp), build


@intrinsic
def load_each(_: Any, array: Any, start: Any, indices: Any, first: Any) -> Any:
    """array[start + indices[first + lane]] in each lane, by plain loads: gather instructions are slow on many chips."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        row = _address(context, builder, signature, args, ir.FloatType())
        places = builder.gep(context.make_array(indices)(context, builder, args[2]).data, [args[3]])
        result = _ZEROS
        for lane in range(WIDTH):
            place = builder.zext(builder.load(builder.gep(places, [_INT(lane)])), ir.IntType(64))
            result = builder.insert_element(result, builder.load(builder.gep(row, [place])), _INT(lane))
        return result

    return vector(array, types.intp, indices, types.intp), build


@intrinsic
def first_equal(_: Any, array: Any, index: Any, value: Any) -> Any:
    """How many of SEARCH_WIDTH uint16 from `index` on come before the first that equals the value."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.VectorType(ir.IntType(16), SEARCH_WIDTH)
        values = builder.load(_address(context, builder, signature, args, kind), align=2)
        equal = builder.icmp_unsigned("==", values, _repeat(builder, args[2], kind))
        lane = builder.cttz(builder.bitcast(equal, ir.IntType(SEARCH_WIDTH)), ir.IntType(1)(0))
        return builder.zext(lane, ir.IntType(64))

    return types.int64(array, types.intp, types.uint16), build


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, _FLOATS), align=4)

    return types.void(array, types.intp, vector), build


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args, ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])  # read, keep in every level, data

    return types.void(array, types.intp), build


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """The value in every lane."""
    return vector(types.float32), lambda context, builder, signature, args: _repeat(builder, args[0], _FLOATS)


@intrinsic
def one_hot(_: Any, lane: Any, value: Any) -> Any:
    """The value in one lane, and zero in the others."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.icmp_signed("==", _repeat(builder, args[0], _INTS), ir.Constant(_INTS, list(range(WIDTH))))
        return builder.select(chosen, _repeat(builder, args[1], _FLOATS), _ZEROS)

    return vector(types.int32, types.float32), build


@intrinsic
def lane_of(_: Any, value: Any, lane: Any) -> Any:
    return types.float32(vector, types.int32), lambda context, builder, signature, args: builder.extract_element(*args)


@intrinsic
def running_sum(_: Any, value: Any) -> Any:
    """Each lane plus all the lanes before it."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        # Within halves first: moving values between the halves of a register is slow.
        total = args[0]
        for step in (1, 2):
            lanes = [lane - step if lane % 4 >= step else WIDTH for lane in range(WIDTH)]
            total = builder.fadd(total, _shuffle(builder, total, lanes))
        return builder.fadd(total, _shuffle(builder, total, [WIDTH] * 4 + [3] * 4))

    return vector(vector), build


@intrinsic
def splat_last(_: Any, value: Any) -> Any:
    return vector(vector), lambda context, builder, signature, args: _shuffle(builder, args[0], [WIDTH - 1] * WIDTH)


@intrinsic
def mantissa(_: Any, value: Any) -> Any:
    """Positive values, each scaled by a power of two into [1, 2)."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        fraction = builder.and_(builder.bitcast(args[0], _INTS), _ints(2**_FRACTION_BITS - 1))
        return builder.bitcast(builder.or_(fraction, _ints(_EXPONENT_BIAS << _FRACTION_BITS)), _FLOATS)

    return vector(vector), build


@intrinsic
def exponent(_: Any, value: Any) -> Any:
    """The base-two logarithms of positive values, rounded down."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        biased = builder.lshr(builder.bitcast(args[0], _INTS), _ints(_FRACTION_BITS))
        return builder.sitofp(builder.sub(biased, _ints(_EXPONENT_BIAS)), _FLOATS)

    return vector(vector), build


@intrinsic
def power_of_two(_: Any, exponents: Any) -> Any:
    """Of whole numbers from -126 to 127."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        biased = builder.add(builder.fptosi(args[0], _INTS), _ints(_EXPONENT_BIAS))
        return builder.bitcast(builder.shl(biased, _ints(_FRACTION_BITS)), _FLOATS)

    return vector(vector), build


@intrinsic
def greater_of(_: Any, first: Any, second: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _greater(builder, *args)

    return vector(vector, vector), build


@intrinsic
def splat_greatest(_: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        greatest = args[0]
        for step in (1, 2, 4):
            greatest = _greater(builder, greatest, _shuffle(builder, greatest, [lane ^ step for lane in range(WIDTH)]))
        return greatest

    return vector(vector), build


@intrinsic
def count_at_most(_: Any, values: Any, limits: Any) -> Any:
    """The number of lanes whose value does not exceed their limit."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        mask = builder.bitcast(builder.fcmp_ordered("<=", *args), ir.IntType(WIDTH))
        return builder.ctpop(builder.zext(mask, ir.IntType(64)))

    return types.int64(vector, vector), build


def _define(operation: Callable[..., Any], instruction: str) -> None:
    type_callable(operation)(lambda context: lambda left, right: vector if left == right == vector else None)
    lower_builtin(operation, vector, vector)(
        lambda context, builder, signature, args: getattr(builder, instruction)(*args)
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
