"""For kernels: 64 integer sums in registers, one for each bit of a word.

They are LLVM's portable vectors, so the same source serves x86 and Arm. Sums wrap around, so only
a final value has to fit its type. Where an operand may be ``Sums``, a number stands for 64 copies.
"""

from typing import Any

from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.extending import models, register_model

from attractorlab.compiled.lanes import NATIVE

BITS = 64
# Numba's annotation keeps the first parameter, which callers do not pass.
intrinsic: Any = extending.intrinsic
_HAS_MASK_REGISTERS = NATIVE == 8


def _vector(bitwidth: int, count: int = BITS) -> ir.VectorType:
    return ir.VectorType(ir.IntType(bitwidth), count)


class Sums(types.Type):
    def __init__(self, bitwidth: int) -> None:
        self.bitwidth = bitwidth
        super().__init__(f"Sums({bitwidth})")


@register_model(Sums)
class _SumsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, sums: Sums) -> None:
        super().__init__(manager, sums, _vector(sums.bitwidth))


def _spread(builder: Any, value: Any, kind: ir.VectorType) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    first = builder.insert_element(kind(None), builder.trunc(value, kind.element), ir.IntType(8)(0))
    return builder.shuffle_vector(first, first, _vector(32, kind.count)(None))


def _flags(builder: Any, word: Any) -> Any:
    if _HAS_MASK_REGISTERS:
        return builder.bitcast(word, _vector(1))
    # Without them, LLVM may take the word apart bit by bit.
    quarters = builder.bitcast(word, _vector(16, 4))
    copies = builder.shuffle_vector(quarters, quarters, _vector(32)([n // 16 for n in range(BITS)]))
    own_bit = _vector(16)([1 << n % 16 for n in range(BITS)])
    return builder.icmp_unsigned("==", builder.and_(copies, own_bit), own_bit)


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """Sums that all start at a number, and have its type."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _spread(builder, values[0], _vector(number.bitwidth))

    return Sums(number.bitwidth)(number), generate


@intrinsic
def load_sums(_: Any, array: Any, word: Any) -> Any:
    """The ``word``-th 64 entries of a C-ordered integer array. Bounds are not checked."""
    bitwidth = array.dtype.bitwidth

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        words = builder.bitcast(data, _vector(bitwidth).as_pointer())
        return builder.load(builder.gep(words, [values[1]]), align=bitwidth // 8)

    return (Sums(bitwidth)(array, types.intp), generate) if array.layout == "C" else None


@intrinsic
def add_where(_: Any, sums: Any, word: Any, term: Any) -> Any:
    """``term`` added to the sums whose bit is set."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        added = builder.add(values[0], _spread(builder, values[2], values[0].type))
        return builder.select(_flags(builder, values[1]), added, values[0])

    return sums(sums, types.uint64, term), generate


@intrinsic
def add_product(_: Any, sums: Any, factors: Any, factor: Any) -> Any:
    """``sums + factors × factor``."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        product = builder.mul(values[1], _spread(builder, values[2], values[0].type))
        return builder.add(values[0], product)

    return sums(sums, sums, factor), generate


@intrinsic
def at_least(_: Any, sums: Any, least: Any) -> Any:
    """The word whose bits say which sums reach ``least``."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        reached = builder.icmp_signed(">=", values[0], _spread(builder, values[1], values[0].type))
        return builder.bitcast(reached, ir.IntType(BITS))

    return types.uint64(sums, least), generate


@intrinsic
def total(_: Any, sums: Any) -> Any:
    """All 64 added up, in 32 bits."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        declared = ir.FunctionType(ir.IntType(32), [_vector(32)])
        add = cgutils.get_or_insert_function(
            builder.module, declared, "llvm.vector.reduce.add.v64i32"
        )
        return builder.call(add, [builder.sext(values[0], _vector(32))])

    return types.int32(sums), generate


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    """How many bits are set."""
    return types.int64(types.uint64), lambda context, builder, _, values: builder.ctpop(values[0])


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The place of the lowest set bit, or 64 if there is none."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.false_bit)

    return types.int64(types.uint64), generate


@intrinsic
def count_unlike(_: Any, words: Any, word: Any) -> Any:
    """For each lane of a vector that was loaded from words: how many bits differ from ``word``."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        kind = _vector(BITS, words.width)
        unlike = builder.xor(builder.bitcast(values[0], kind), _spread(builder, values[1], kind))
        count = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(kind, [kind]), f"llvm.ctpop.v{words.width}i64"
        )
        counts = builder.trunc(builder.call(count, [unlike]), _vector(32, words.width))
        return builder.sitofp(counts, values[0].type)

    return words(words, types.uint64), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask for the entry at a flat index of a C-ordered array, which will soon be read."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        declared = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        fetch = cgutils.get_or_insert_function(builder.module, declared, "llvm.prefetch.p0")
        to_read, keep_close, of_data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
        builder.call(fetch, [address, to_read, keep_close, of_data])

    return types.none(array, types.intp), generate
