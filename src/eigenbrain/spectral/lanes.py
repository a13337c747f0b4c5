"""A vector of float64 for Numba, so that one instruction advances several matrices at once.

Numba's auto-vectoriser does not find this form. LLVM splits or widens the vector to fit the processor,
so code that uses it is written once.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from eigenbrain.arrays import Array
from eigenbrain.compiled import compiled

_FEATURES = binding.get_host_cpu_features().flatten() if config.CPU_FEATURES is None else config.CPU_FEATURES
#: Doubles in one register. Wider vectors would push the matrices out of the cache for no gain.
NATIVE = 8 if "+avx512f" in _FEATURES else 4
#: Steps that wait on divisions interleave several registers of matrices.
GROUPS = 4
WIDE = GROUPS * NATIVE
#: A squared length that is zero for every purpose, and far from underflow.
NEGLIGIBLE = 1e-60
CONTRACT = ("contract",)  # Allows fused multiply-add, and no other liberty.


class Lanes(types.Type):  # type: ignore[misc]
    """The Numba type of ``width`` doubles in one vector."""

    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(name=f"Lanes{width}")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, _vector(lanes.width))


def _vector(width: int) -> Any:
    return ir.VectorType(ir.DoubleType(), width)


def address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, width: int) -> Any:
    """For code generators: a pointer to one of the vectors of a flat array."""
    data = context.make_array(array_type)(context, builder, array).data
    offset = builder.mul(index, index.type(width))
    return builder.bitcast(builder.gep(data, [offset]), _vector(width).as_pointer())


def _accessors(width: int) -> tuple[Any, Any]:
    """``load(array, i)`` for the i-th vector of a flat array, and ``splat(x)`` for x in every lane."""

    def load(_: Any, array: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.load(address(context, builder, array, arguments[0], arguments[1], width), align=8)

        return Lanes(width)(array, types.intp), generate

    def splat(_: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            vector = ir.Constant(_vector(width), ir.Undefined)
            for lane in range(width):
                vector = builder.insert_element(vector, arguments[0], ir.IntType(32)(lane))
            return vector

        return Lanes(width)(types.float64), generate

    return intrinsic(load), intrinsic(splat)


def _store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = address(context, builder, array, arguments[0], arguments[1], value.width)
        builder.store(arguments[2], place, align=8)
        return context.get_dummy_value()

    return types.none(array, types.intp, value), generate


def _sqrt(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_vector(value.width), [_vector(value.width)])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{value.width}f64")
        return builder.call(function, arguments)

    return value(value), generate


def _if_greater(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments[:2]), *arguments[2:])

    return left(left, right, then, otherwise), generate


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    """Make an arithmetic operator work on lanes, as one LLVM instruction."""

    def typed(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments, flags=CONTRACT)

        return left(left, right), generate

    apply = intrinsic(typed)

    def choose(left, right):  # type: ignore[no-untyped-def]  # Numba compares annotations with the lambda's.
        if isinstance(left, Lanes) and left == right:
            return lambda left, right: apply(left, right)
        return None

    overload(operation)(choose)


load, splat = _accessors(NATIVE)
load_wide, splat_wide = _accessors(WIDE)
#: ``store(array, i, lanes)`` writes the i-th vector of a flat array.
store = intrinsic(_store)
sqrt = intrinsic(_sqrt)
#: ``if_greater(left, right, then, otherwise)`` chooses lane by lane.
if_greater = intrinsic(_if_greater)
_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@compiled
def aligned(count: int) -> Array:
    """Zeros that start on a cache line."""
    buffer = np.zeros(count + 8)
    skip = (-np.intp(buffer.ctypes.data) % 64) // 8
    return buffer[skip : skip + count]


@compiled
def reflection(square: Any, pivot: Any) -> tuple[Any, Any]:
    """For a vector's squared length and one entry: what Householder adds to that entry, and his τ."""
    zero = splat(0.0)
    length = sqrt(square)
    length = if_greater(pivot, zero, length, zero - length)
    return length, if_greater(square, splat(NEGLIGIBLE), splat(1.0) / (square + pivot * length), zero)
