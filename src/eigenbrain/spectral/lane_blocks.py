"""Blocks of 3 x 3 lanes, whose products keep nine sums in registers. A flat array holds them row by row."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from eigenbrain.spectral.lanes import CONTRACT, NATIVE, Lanes, address

#: With 16 registers, nine sums leave just enough for the factors.
SIDE = 3
AREA = SIDE * SIDE
_BLOCK = types.UniTuple(Lanes(NATIVE), AREA)


def _entries(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> list[Any]:
    """The addresses of one block's entries."""
    first = address(context, builder, array_type, array, builder.mul(index, index.type(AREA)), NATIVE)
    return [builder.gep(first, [index.type(entry)]) for entry in range(AREA)]


def _load_block(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        entries = _entries(context, builder, array, *arguments)
        return context.make_tuple(builder, _BLOCK, [builder.load(entry, align=8) for entry in entries])

    return _BLOCK(array, types.intp), generate


def _store_block(_: Any, array: Any, index: Any, block: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        entries = _entries(context, builder, array, *arguments[:2])
        for entry, value in zip(entries, cgutils.unpack_tuple(builder, arguments[2])):
            builder.store(value, entry, align=8)
        return context.get_dummy_value()

    return types.none(array, types.intp, _BLOCK), generate


def _prefetch_block(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, whole, whole, whole])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for entry in _entries(context, builder, array, *arguments)[:: 8 // NATIVE]:  # Once a cache line.
            builder.call(prefetch, [builder.bitcast(entry, cgutils.voidptr_t), whole(0), whole(3), whole(1)])
        return context.get_dummy_value()

    return types.none(array, types.intp), generate


def _product(instruction: str, *, left_steps: tuple[int, int], right_steps: tuple[int, int]) -> Any:
    """``f(block, left, i, right, j)`` joins a block and the product of two stored ones by an instruction.

    The steps are those between a factor's rows and its columns, so swapping them transposes it.
    """

    def typed(_: Any, block: Any, left: Any, i: Any, right: Any, j: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            sums = list(cgutils.unpack_tuple(builder, arguments[0]))
            lefts = _entries(context, builder, left, *arguments[1:3])
            rights = _entries(context, builder, right, *arguments[3:])

            def factor(entries: list[Any], steps: tuple[int, int], row: int, column: int) -> Any:
                return builder.load(entries[row * steps[0] + column * steps[1]], align=8)

            for inner in range(SIDE):
                right_row = [factor(rights, right_steps, inner, column) for column in range(SIDE)]
                for row in range(SIDE):
                    left_entry = factor(lefts, left_steps, row, inner)
                    for entry, right_entry in enumerate(right_row, start=row * SIDE):
                        term = builder.fmul(left_entry, right_entry, flags=CONTRACT)
                        sums[entry] = getattr(builder, instruction)(sums[entry], term, flags=CONTRACT)
            return context.make_tuple(builder, _BLOCK, sums)

        return _BLOCK(_BLOCK, left, types.intp, right, types.intp), generate

    return intrinsic(typed)


_PLAIN = (SIDE, 1)
_TRANSPOSED = (1, SIDE)
load_block = intrinsic(_load_block)
store_block = intrinsic(_store_block)
#: Asks for a block ahead of its use.
prefetch_block = intrinsic(_prefetch_block)
#: ``C + A B``, ``C + Aᵀ B`` and ``C - A Bᵀ``.
plus_product = _product("fadd", left_steps=_PLAIN, right_steps=_PLAIN)
plus_inner = _product("fadd", left_steps=_TRANSPOSED, right_steps=_PLAIN)
less_outer = _product("fsub", left_steps=_PLAIN, right_steps=_TRANSPOSED)
