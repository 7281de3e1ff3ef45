"""A numba type that holds one float32 for each of `LANES` households.

A kernel is written as if for one household, and each operation becomes vector instructions.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from shelfwise.arrays import Floats
from shelfwise.sampling.compiled import inlined
from shelfwise.sampling.vectors import VectorType, emit_prefetch, operation, with_arithmetic

LANES = 32  # a power of two, or LLVM pads the vectors; wider than a register, to hide latency
_ALIGNMENT = 64  # bytes: a load that straddles two cache lines costs double
_lanes = with_arithmetic(VectorType(types.float32, LANES))
_VECTOR = _lanes.llvm
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)


def zeros(*shape: int) -> Floats:
    """An aligned float32 array, with a last axis of lanes added."""
    size = math.prod(shape) * LANES
    spare = np.zeros(size + _ALIGNMENT // 4, np.float32)
    start = -spare.ctypes.data % _ALIGNMENT // 4
    return spare[start : start + size].reshape(*shape, LANES)


def to_lanes(values: Floats) -> Floats:
    """From (household, ...) to (block, ..., lane). The households must fill whole blocks."""
    blocks = len(values) // LANES
    packed = zeros(blocks, *values.shape[1:])
    packed[...] = np.moveaxis(values.reshape(blocks, LANES, *values.shape[1:]), 1, -1)
    return packed


def from_lanes(packed: Floats) -> Floats:
    """The inverse of `to_lanes`."""
    return np.moveaxis(packed, -1, 1).reshape(len(packed) * LANES, *packed.shape[1:-1])


@intrinsic  # type: ignore[untyped-decorator]
def as_lanes(_: Any, array: Any) -> Any:
    """View an array without its last axis. The view borrows: the caller must own the array."""
    if (array.dtype, array.layout) != (types.float32, "C"):
        return None
    viewed = types.Array(_lanes, array.ndim - 1, "C", aligned=False)

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        source = context.make_array(array)(context, builder, arguments[0])
        view = context.make_array(viewed)(context, builder)
        context.populate_array(
            view,
            data=builder.bitcast(source.data, view.data.type),
            shape=cgutils.unpack_tuple(builder, source.shape)[:-1],
            strides=cgutils.unpack_tuple(builder, source.strides)[:-1],
            itemsize=4 * LANES,
            meminfo=None,
        )
        return view._getvalue()

    return viewed(array), build


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, row: Any, index: Any) -> Any:
    """Start to fetch the lanes at `row[index]` from memory, without waiting for them."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        data = context.make_array(row)(context, builder, arguments[0]).data
        for offset in range(0, 4 * LANES, _ALIGNMENT):
            emit_prefetch(builder, builder.gep(data, [arguments[1]]), offset)
        return context.get_dummy_value()

    return types.none(row, types.intp), build


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, value: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        full_name = f"llvm.{name}.v{LANES}f32"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, full_name), [value]
        )

    return emit


def _two_to_the(builder: Any, whole: Any) -> Any:
    exponent = builder.add(builder.fptosi(whole, _INTEGERS), _INTEGERS([127] * LANES))
    return builder.bitcast(builder.shl(exponent, _INTEGERS([23] * LANES)), _VECTOR)


each = operation(_lanes, 1, lambda _, value: value)
sqrt = operation(_lanes, 1, _llvm("sqrt"))
larger = operation(
    _lanes, 2, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b)
)
_rint = operation(_lanes, 1, _llvm("rint"))
_exp2_of_whole = operation(_lanes, 1, _two_to_the)

_EXP2_SERIES = tuple(math.log(2) ** power / math.factorial(power) for power in range(5, -1, -1))
_EXP2_LAST = math.log(2) ** 6 / math.factorial(6)
_LOG2_E = math.log2(math.e)


@inlined
def exp(x: Any) -> Any:
    """For x under 88. The floor of 2⁻⁶⁰ keeps products clear of slow subnormal numbers."""
    twos = larger(-60.0, x * _LOG2_E)
    whole = _rint(twos)
    rest = twos - whole
    total = each(_EXP2_LAST)
    for coefficient in _EXP2_SERIES:
        total = total * rest + coefficient
    return total * _exp2_of_whole(whole)
