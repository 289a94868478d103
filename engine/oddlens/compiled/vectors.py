"""SIMD registers for kernels, as LLVM vectors: one source serves AVX2, AVX-512 and NEON.

Offsets count elements from the start of a C-contiguous array. Nothing here checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from oddlens.arrays import Array

CACHE_LINE = 64


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, lanes: int, bits: int) -> None:
        self.llvm = ir.VectorType(ir.IntType(bits), lanes)
        super().__init__(f"Vector({lanes}x{bits})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, kind.llvm)


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> Array:
    """An array that starts on a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)


def _operation(returns: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Make an intrinsic from `emit(builder, *values)`, typed by `returns(*argument_types)`.

    An array argument reaches `emit` as a pointer to its first element.
    """

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            values = [
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(signature.args, arguments, strict=True)
            ]
            result = emit(builder, *values)
            return context.get_dummy_value() if result is None else result

        def typed(*kinds: Any) -> Any:
            return returns(*kinds)(*map(types.unliteral, kinds)), generate

        by_arity = {
            1: lambda _, a: typed(a),
            2: lambda _, a, b: typed(a, b),
            3: lambda _, a, b, c: typed(a, b, c),
        }
        return intrinsic(by_arity[emit.__code__.co_argcount - 1])

    return define


def _address(builder: Any, data: Any, offset: Any, vector: Any) -> Any:
    if offset.type.width < 64:
        offset = builder.zext(offset, ir.IntType(64))
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


def _shuffle(builder: Any, vector: Any, lanes: range | list[int]) -> Any:
    picks = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, vector, picks)


def _splat(builder: Any, scalar: Any, vector: Any) -> Any:
    if scalar.type.width > vector.element.width:
        scalar = builder.trunc(scalar, vector.element)
    first = builder.insert_element(ir.Constant(vector, ir.Undefined), scalar, ir.IntType(32)(0))
    return _shuffle(builder, first, [0] * vector.count)


def _lane_mask(builder: Any, truths: Any) -> Any:
    return builder.zext(builder.bitcast(truths, ir.IntType(truths.type.count)), ir.IntType(64))


def _loader(kind: Vector) -> Any:
    return _operation(lambda *_: kind)(
        lambda builder, data, offset: builder.load(_address(builder, data, offset, kind.llvm), align=1)
    )


_BITS = Vector(8, 64)
load_512_bits = _loader(_BITS)
load_8_ints = _loader(Vector(8, 32))
load_16_ints = _loader(Vector(16, 32))


@_operation(lambda *_: types.none)
def store(builder: Any, data: Any, offset: Any, vector: Any) -> None:
    builder.store(vector, _address(builder, data, offset, vector.type), align=1)


@_operation(lambda _: _BITS)
def repeat_word(builder: Any, word: Any) -> Any:
    return _splat(builder, word, _BITS.llvm)


@_operation(lambda vector, _: vector)
def add_to_lanes(builder: Any, vector: Any, scalar: Any) -> Any:
    return builder.add(vector, _splat(builder, scalar, vector.type))


@_operation(lambda _: types.boolean)
def any_bit(builder: Any, vector: Any) -> Any:
    whole = builder.bitcast(vector, ir.IntType(vector.type.count * vector.type.element.width))
    return builder.icmp_unsigned("!=", whole, whole.type(0))


@_operation(lambda *_: types.int64)
def lanes_at_least(builder: Any, vector: Any, scalar: Any) -> Any:
    """A bit for each lane that reaches `scalar`."""
    return _lane_mask(builder, builder.icmp_signed(">=", vector, _splat(builder, scalar, vector.type)))


@_operation(lambda sums, *_: sums)
def add_pair_products(builder: Any, sums: Any, pairs: Any, pair: Any) -> Any:
    """Read each 32-bit lane, and `pair`, as two int16, and add their dot product to the lane of `sums`."""
    count = 2 * sums.type.count
    narrow, wide = ir.VectorType(ir.IntType(16), count), ir.VectorType(ir.IntType(32), count)
    left, right = (
        builder.sext(builder.bitcast(v, narrow), wide) for v in (pairs, _splat(builder, pair, sums.type))
    )
    products = builder.mul(left, right)
    even, odd = (_shuffle(builder, products, range(first, count, 2)) for first in (0, 1))
    return builder.add(sums, builder.add(even, odd))


@_operation(lambda _: types.int64)
def popcount(builder: Any, word: Any) -> Any:
    return builder.ctpop(word)


@_operation(lambda _: types.int64)
def lowest_bit(builder: Any, word: Any) -> Any:
    """The position of the lowest set bit of a 64-bit word that is not zero."""
    return builder.cttz(word, cgutils.true_bit)


def _define_operator(symbol: Any, instruction: str) -> None:
    type_callable(symbol)(
        lambda _: lambda left, right: left if isinstance(left, Vector) and left == right else None
    )
    lower_builtin(symbol, Vector, Vector)(
        lambda _, builder, __, values: getattr(builder, instruction)(*values)
    )


_define_operator(operator.and_, "and_")
_define_operator(operator.or_, "or_")
_define_operator(operator.xor, "xor")
