"""Short vectors for kernels, held in registers: one lane for each independent problem.

They are LLVM's portable vectors, so the same source serves x86 and Arm. Every operation acts on
each lane alone, so a lane's result depends neither on its neighbours nor on the width.

A width must be known when compiling, so it travels as a *shape*: a tuple with one zero a lane.
``zeros(shape)`` makes a vector, and ``load`` takes its width from any vector passed as ``like``.
Vectors and numbers mix freely under + − × ÷ and ``fma``.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.core.codegen import get_host_cpu_features
from numba.extending import models, overload, register_model
from numpy.typing import DTypeLike, NDArray

# Untyped, since callers leave out the typing context that each definition takes.
intrinsic: Any = extending.intrinsic

_asked = numba.config.CPU_FEATURES  # type: ignore[attr-defined]
_FEATURES = (get_host_cpu_features() if _asked is None else _asked).split(",")
# float64 lanes in one register, and how many such registers the core has.
NATIVE = 8 if "+avx512f" in _FEATURES else 4 if "+avx" in _FEATURES else 2
REGISTERS = 16 if NATIVE == 4 else 32
_CACHE_LINE = 64


def shape_of(width: int) -> tuple[float, ...]:
    """The shape of a vector of ``width`` lanes."""
    return (0.0,) * width


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """Zeros that start on a cache line; a vector that straddles two loads at half speed."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    skip = -raw.ctypes.data % _CACHE_LINE
    return raw[skip : skip + size].view(dtype).reshape(shape)


class Vector(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Vector({width})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(ir.DoubleType(), vector.width))


def _widened(context: Any, builder: Any, value: Any, kind: Any, width: int) -> Any:
    """A number or a narrower vector, repeated to fill ``width`` lanes."""
    if not isinstance(kind, Vector):
        number = context.cast(builder, value, kind, types.float64)
        empty = ir.Constant(ir.VectorType(ir.DoubleType(), 1), None)
        value, kind = builder.insert_element(empty, number, ir.IntType(32)(0)), Vector(1)
    if kind.width == width:
        return value
    picks = [lane % kind.width for lane in range(width)]
    return builder.shuffle_vector(value, value, ir.VectorType(ir.IntType(32), width)(picks))


def _lanewise(build: Callable[..., Any], *kinds: Any) -> Any:
    """The typing and code of an operation, whose operands are widened to the widest."""
    result = max((k for k in kinds if isinstance(k, Vector)), key=lambda k: k.width)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pairs = zip(values, kinds, strict=True)
        return build(builder, *(_widened(context, builder, v, k, result.width) for v, k in pairs))

    return result(*kinds), generate


def _llvm(name: str) -> Callable[..., Any]:
    def build(builder: Any, *values: Any) -> Any:
        kind = values[0].type
        declared = ir.FunctionType(kind, [kind] * len(values))
        full_name = f"llvm.{name}.v{kind.count}f64"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, declared, full_name), values
        )

    return build


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any, vector: Vector) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), context.get_value_type(vector).as_pointer())


def _is_flat(array: Any) -> bool:
    return isinstance(array, types.Array) and array.layout == "C" and array.dtype == types.float64


@intrinsic
def zeros(_: Any, shape: Any) -> Any:
    """A vector of zeros."""
    vector = Vector(shape.count)
    return vector(shape), lambda context, *_: ir.Constant(context.get_value_type(vector), None)


@intrinsic
def load(_: Any, array: Any, index: Any, like: Any) -> Any:
    """The lanes that start at a flat index of a C-ordered float64 array. Bounds are not checked."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, values[0], values[1], like), align=8)

    return (like(array, types.intp, like), generate) if _is_flat(array) else None


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """The inverse of ``load``."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = _address(context, builder, array, values[0], values[1], vector)
        builder.store(values[2], address, align=8)

    return (types.none(array, types.intp, vector), generate) if _is_flat(array) else None


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a × b + c, fused where the core can."""
    return _lanewise(_llvm("fmuladd"), a, b, c)


@intrinsic
def sqrt(_: Any, a: Any) -> Any:
    return _lanewise(_llvm("sqrt"), a)


@intrinsic
def magnitude(_: Any, a: Any) -> Any:
    return _lanewise(_llvm("fabs"), a)


@intrinsic
def clip(_: Any, a: Any, low: Any, high: Any) -> Any:
    """NaN stays NaN."""

    def build(builder: Any, a: Any, low: Any, high: Any) -> Any:
        a = builder.select(builder.fcmp_ordered("<", a, low), low, a)
        return builder.select(builder.fcmp_ordered(">", a, high), high, a)

    return _lanewise(build, a, low, high)


@intrinsic
def low_bits_as_exponent(_: Any, a: Any) -> Any:
    """The number whose exponent field is the lowest bits of ``a``: a power of two."""

    def build(builder: Any, a: Any) -> Any:
        integers = ir.VectorType(ir.IntType(64), a.type.count)
        shifted = builder.shl(builder.bitcast(a, integers), integers([52] * a.type.count))
        return builder.bitcast(shifted, a.type)

    return _lanewise(build, a)


def _define_operator(symbol: Any, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _lanewise(lambda builder, x, y: getattr(builder, instruction)(x, y), a, b)

    @overload(symbol, inline="always")
    def on_vectors(a, b):  # type: ignore[no-untyped-def]  # numba wants both signatures alike
        if isinstance(a, Vector) or isinstance(b, Vector):
            return lambda a, b: apply(a, b)
        return None


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
