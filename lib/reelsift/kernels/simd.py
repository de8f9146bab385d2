"""Explicit vectors for numba kernels.

numba leaves vectorising to LLVM, which neither keeps a tile of sums in registers nor finds the
8-bit dot product. A vector here has any power-of-two number of lanes; LLVM splits it over the
registers that the CPU has, so every kernel runs everywhere. Arithmetic and comparisons work lane
by lane, and a scalar operand stands for every lane.

numba does not notice edits to this file in kernels cached from others: run `make clean-kernels`.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

CPU_FEATURES = set(cpu_target.target_context.codegen().magic_tuple()[2].split(","))
HAS_AVX512 = "+avx512bw" in CPU_FEATURES
# Lanes of the CPU's own unsigned-by-signed byte dot product, or 0 if it has none.
DOT_LANES = 16 if "+avx512vnni" in CPU_FEATURES else 8 if "+avxvnni" in CPU_FEATURES else 0

_I32 = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        is_mask = vector.dtype == types.boolean
        lane = ir.IntType(1) if is_mask else manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.lanes))


def _shuffle(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    picks = list(lanes)
    return builder.shuffle_vector(first, second, ir.VectorType(_I32, len(picks))(picks))


def _spread(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    """`value` as `vector`: a scalar is copied to every lane."""
    if isinstance(kind, Vector):
        return value
    blank = context.get_value_type(vector)(ir.Undefined)
    first = builder.insert_element(blank, context.cast(builder, value, kind, vector.dtype), _I32(0))
    return _shuffle(builder, first, blank, [0] * vector.lanes)


def _call(builder: Any, name: str, *operands: Any) -> Any:
    """Call an LLVM intrinsic whose result has its first operand's type."""
    signature = ir.FunctionType(operands[0].type, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), operands)


def _address(context: Any, builder: Any, kind: Any, values: Any, vector: Vector) -> Any:
    array, index = values[:2]
    start = builder.gep(context.make_array(kind)(context, builder, array).data, [index])
    return builder.bitcast(start, context.get_value_type(vector).as_pointer())


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Consecutive items of a contiguous array, from a flat index. Bounds are not checked."""
    vector = Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, values, vector), align=1)

    return vector(array, types.intp, lanes), emit


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """The reverse of `load`."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, array, values, vector), align=1)

    return types.void(array, types.intp, vector), emit


@intrinsic(prefer_literal=True)
def splat(_: Any, value: Any, lanes: Any) -> Any:
    """A vector with `value` in every lane."""
    vector = Vector(value, lanes.literal_value)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _spread(context, builder, values[0], value, vector)

    return vector(value, lanes), emit


@intrinsic
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    vector = chosen if isinstance(chosen, Vector) else other

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        first = _spread(context, builder, values[1], chosen, vector)
        return builder.select(values[0], first, _spread(context, builder, values[2], other, vector))

    return vector(mask, chosen, other), emit


@intrinsic
def bits(_: Any, mask: Any) -> Any:
    """A comparison's lanes as the bits of an integer, lane 0 lowest."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(mask.lanes)), ir.IntType(64))

    return types.int64(mask), emit


@intrinsic
def sqrt(_: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _call(builder, f"llvm.sqrt.v{vector.lanes}f32", *values)

    return vector(vector), emit


@intrinsic
def add_lanes(_: Any, vector: Any) -> Any:
    """The sum of a float vector's lanes."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        total = values[0]
        while (count := total.type.count) > 1:
            halves = (_shuffle(builder, total, total, range(i, count, 2)) for i in (0, 1))
            total = builder.fadd(*halves)
        return builder.extract_element(total, _I32(0))

    return vector.dtype(vector), emit


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    """The number of set bits in a 64-bit integer."""
    return types.int64(word), lambda context, builder, _, values: builder.ctpop(values[0])


@intrinsic
def dot4(_: Any, total: Any, unsigned: Any, signed: Any) -> Any:
    """Add to each int32 lane the dot product of four unsigned with four signed bytes, exactly."""

    def natively(context: Any, builder: Any, _: Any, values: Any) -> Any:
        name, pieces = f"llvm.x86.avx512.vpdpbusd.{32 * DOT_LANES}", []
        for first in range(0, total.lanes, DOT_LANES):
            lanes = range(first, first + DOT_LANES)
            pieces.append(_call(builder, name, *(_shuffle(builder, v, v, lanes) for v in values)))
        while len(pieces) > 1:
            lanes = range(2 * pieces[0].type.count)
            pairs = zip(pieces[::2], pieces[1::2], strict=True)
            pieces = [_shuffle(builder, low, high, lanes) for low, high in pairs]
        return pieces[0]

    def portably(context: Any, builder: Any, _: Any, values: Any) -> Any:
        # Bytes are widened first: x86's older byte multiply saturates. LLVM makes this pmaddwd.
        count = 2 * total.lanes
        shorts, ints = ir.VectorType(ir.IntType(16), count), ir.VectorType(_I32, count)
        result, eight = values[0], shorts([8] * count)
        left, right = (builder.bitcast(value, shorts) for value in values[1:])
        for a, b in ((left, right), (builder.shl(left, eight), builder.shl(right, eight))):
            a, b = builder.lshr(a, eight), builder.ashr(b, eight)
            products = builder.mul(builder.sext(a, ints), builder.sext(b, ints))
            halves = (_shuffle(builder, products, products, range(i, count, 2)) for i in (0, 1))
            result = builder.add(result, builder.add(*halves))
        return result

    return total(total, unsigned, signed), natively if DOT_LANES else portably


def _define(function: Any, emit: Callable[..., Any], gives_mask: bool = False) -> None:
    """Teach numba `function` for two vectors, or for a vector and a scalar."""

    def vector_of(left: Any, right: Any) -> Any:
        return next((kind for kind in (left, right) if isinstance(kind, Vector)), None)

    def result(left: Any, right: Any) -> Any:
        vector = vector_of(left, right)
        return Vector(types.boolean, vector.lanes) if vector and gives_mask else vector

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = vector_of(*signature.args)
        operands = zip(values, signature.args, strict=True)
        spread = (_spread(context, builder, value, kind, vector) for value, kind in operands)
        return emit(builder, isinstance(vector.dtype, types.Float), *spread)

    type_callable(function)(lambda _: result)
    for pair in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(function, *pair)(lower)


def _arithmetic(name: str) -> Callable[..., Any]:
    def emit(builder: Any, is_float: bool, left: Any, right: Any) -> Any:
        if is_float:  # "contract" lets a product and a sum fuse into one instruction.
            return getattr(builder, f"f{name}")(left, right, flags=["contract"])
        return getattr(builder, name)(left, right)

    return emit


def _comparison(symbol: str) -> Callable[..., Any]:
    def emit(builder: Any, is_float: bool, left: Any, right: Any) -> Any:
        return (builder.fcmp_ordered if is_float else builder.icmp_signed)(symbol, left, right)

    return emit


def _extreme(symbol: str) -> Callable[..., Any]:
    def emit(builder: Any, is_float: bool, left: Any, right: Any) -> Any:
        return builder.select(_comparison(symbol)(builder, is_float, left, right), left, right)

    return emit


def minimum(left: Any, right: Any) -> Any:
    """The smaller in each lane. For kernels only."""


def maximum(left: Any, right: Any) -> Any:
    """The larger in each lane. For kernels only."""


for _name in ("add", "sub", "mul"):
    _define(getattr(operator, _name), _arithmetic(_name))
    _define(getattr(operator, f"i{_name}"), _arithmetic(_name))
_define(operator.truediv, _arithmetic("div"))
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
    _define(getattr(operator, _name), _comparison(_symbol), gives_mask=True)
_define(minimum, _extreme("<"))
_define(maximum, _extreme(">"))
