"""The decorators for code that numba compiles."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba

from attractorlab.compiled.kernel_cache import KernelCache

# The wrapper for C callers is never used, and would take time to compile.
_njit: Any = partial(numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True)


def inlined(function: Callable[..., Any]) -> Any:
    """A helper of kernels, compiled into each one that calls it."""
    return _njit(forceinline=True, no_cpython_wrapper=True)(function)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, once for an install. Never fast-math, so results are repeatable."""
    dispatcher = _njit(function)
    KernelCache(function).attach(dispatcher)
    return dispatcher
