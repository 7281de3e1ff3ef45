"""Numba types that hold several numbers at once, so that each operation is a vector instruction.

LLVM's own vectoriser does badly on the short, nested loops of small factorisations. On a processor
with narrower registers, LLVM splits the operations to fit.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

_ARITHMETIC = {
    "add": ir.IRBuilder.fadd,
    "sub": ir.IRBuilder.fsub,
    "mul": ir.IRBuilder.fmul,
    "truediv": ir.IRBuilder.fdiv,
}


class VectorType(types.Type):
    def __init__(self, element: types.Float, count: int) -> None:
        self.element, self.count = element, count
        super().__init__(f"{element}x{count}")

    @property
    def llvm(self) -> ir.VectorType:
        return ir.VectorType(
            ir.FloatType() if self.element == types.float32 else ir.DoubleType(), self.count
        )


register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))


def emit_prefetch(builder: Any, address: Any, offset: int = 0) -> None:
    """Start to fetch the cache line `offset` bytes on. No address is an error."""
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    line = builder.gep(builder.bitcast(address, cgutils.voidptr_t), [cgutils.int32_t(offset)])
    read_and_keep = [cgutils.int32_t(flag) for flag in (0, 2, 1)]
    builder.call(fetch, [line, *read_and_keep])


def with_arithmetic(vector: VectorType) -> VectorType:
    for name, emit in _ARITHMETIC.items():
        for function in getattr(operator, name), getattr(operator, "i" + name):
            _define(vector, function, 2, emit, mixed=True)
    return vector


def operation(vector: VectorType, arity: int, emit: Callable[..., Any]) -> Any:
    """A function for kernels, whose instructions `emit(builder, *vectors)` writes."""

    def only_in_kernels(*_: Any) -> Any:
        raise TypeError("Vectors exist only inside compiled kernels.")

    return _define(vector, only_in_kernels, arity, emit)


def _define(
    vector: VectorType, function: Any, arity: int, emit: Callable[..., Any], mixed: bool = False
) -> Any:
    """Let kernels call `function` on vectors. A plain number stands for itself in every place."""

    def result(*kinds: Any) -> Any:
        fits = all(kind == vector or isinstance(kind, types.Number) for kind in kinds)
        return vector if fits and (vector in kinds or not mixed) else None

    def widened(context: Any, builder: Any, value: Any, kind: Any) -> Any:
        if kind == vector:
            return value
        number, index = context.cast(builder, value, kind, vector.element), ir.IntType(32)
        first = builder.insert_element(vector.llvm(None), number, index(0))
        return builder.shuffle_vector(first, first, ir.VectorType(index, vector.count)(None))

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments, signature.args, strict=True)
        return emit(builder, *(widened(context, builder, *pair) for pair in pairs))

    if arity == 1:
        type_callable(function)(lambda _: lambda a: result(a))
        lower_builtin(function, types.Any)(build)
    else:
        type_callable(function)(lambda _: lambda a, b: result(a, b))
        for kinds in (vector, vector), (vector, types.Number), (types.Number, vector):
            lower_builtin(function, *kinds)(build)
    return function
