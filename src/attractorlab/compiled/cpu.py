"""The core that code is compiled for, and arrays that suit its vectors. Imports no numba."""

import math
import os
from typing import Any

import llvmlite.binding as llvm
import numpy as np
from numpy.typing import DTypeLike, NDArray

# Numba's variables hold for all our code: NUMBA_CPU_NAME=generic asks for no extensions.
NAME = os.environ.get("NUMBA_CPU_NAME") or llvm.get_host_cpu_name()
FEATURES = os.environ.get(
    "NUMBA_CPU_FEATURES",
    "" if NAME.lower() == "generic" else llvm.get_host_cpu_features().flatten(),
)
_PRESENT = FEATURES.split(",")
# float64 lanes in one register.
NATIVE = 8 if "+avx512f" in _PRESENT else 4 if "+avx" in _PRESENT else 2
_CACHE_LINE = 64
# Once glibc has freed a block this large, it keeps smaller ones for reuse (see mallopt(3)). Until
# then each batch's arrays come fresh from the system, which takes up to a fifth of the time.
np.empty(12 * 2**20, np.uint8)


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """Zeros that start on a cache line; a vector that straddles two loads at half speed."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    skip = -raw.ctypes.data % _CACHE_LINE
    return raw[skip : skip + size].view(dtype).reshape(shape)
