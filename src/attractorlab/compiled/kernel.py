"""The decorators for compiled code, with a disk cache that is safe to share."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock
from numba.core.compiler_lock import global_compiler_lock

from attractorlab.caching.cachedir import cache_root
from attractorlab.caching.codehash import code_hash

_njit: Any = partial(numba.njit, nogil=True, error_model="numpy")


def inlined(function: Callable[..., Any]) -> Any:
    """A helper of kernels, compiled into each one that calls it."""
    return _njit(forceinline=True, no_cpython_wrapper=True)(function)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, once for an install. Never fast-math, so results are repeatable.

    Numba's own cache misses an edit to a file that the kernel calls into, and parallel processes
    race for its index. So the folder is named by the hash of all the source that the kernel can
    reach, and is locked while compiling or loading.
    """
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or cache_root() / "attractorlab")
    folder = root / "kernels" / code_hash(Path(function.__code__.co_filename))
    shared, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)  # type: ignore[attr-defined]
    try:
        dispatcher = _njit(cache=True)(function)
    finally:
        numba.config.CACHE_DIR = shared  # type: ignore[attr-defined]
    compile_unlocked = dispatcher.compile

    def compile_locked(signature: Any) -> Any:
        with global_compiler_lock, FileLock(folder / "lock", is_singleton=True):
            return compile_unlocked(signature)

    dispatcher.compile = compile_locked
    return dispatcher
