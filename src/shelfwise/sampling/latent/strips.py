"""Eight float64s at a time, read and written through pointers that numba does not check."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.misc import CPointer
from numba.extending import intrinsic

from shelfwise.sampling.vectors import VectorType, emit_prefetch, operation, with_arithmetic

STRIP = 8
AHEAD = 1024  # numbers by which a prefetch leads
_strip = with_arithmetic(VectorType(types.float64, STRIP))

filled = operation(_strip, 1, lambda _, value: value)


@intrinsic  # type: ignore[untyped-decorator]
def pointer(_: Any, array: Any, at: Any) -> Any:
    """To `array[at]`. It borrows: the array must be an argument of the kernel, or outlive it."""
    if array.layout != "C":
        return None

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        return builder.gep(data, [arguments[1]])

    return CPointer(array.dtype)(array, types.intp), build


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, start: Any, at: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        emit_prefetch(builder, builder.gep(arguments[0], [arguments[1]]))
        return context.get_dummy_value()

    return types.none(start, types.intp), build


def _address(builder: Any, element: Any, start: Any, at: Any) -> Any:
    return builder.bitcast(builder.gep(start, [at]), VectorType(element, STRIP).llvm.as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def load(_: Any, start: Any, at: Any) -> Any:
    """From float32s or float64s."""

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        strip = builder.load(_address(builder, start.dtype, *arguments), align=4)
        return builder.fpext(strip, _strip.llvm)

    return _strip(start, types.intp), build


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, start: Any, at: Any, strip: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(builder, types.float64, *arguments[:2]), align=8)
        return context.get_dummy_value()

    return types.none(CPointer(types.float64), types.intp, _strip), build


@intrinsic  # type: ignore[untyped-decorator]
def total(_: Any, strip: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        number, name = ir.DoubleType(), f"llvm.vector.reduce.fadd.v{STRIP}f64"
        kind = ir.FunctionType(number, [number, _strip.llvm])
        add_up = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(add_up, [number(-0.0), arguments[0]], fastmath=("reassoc",))

    return types.float64(_strip), build
