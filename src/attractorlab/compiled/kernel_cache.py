"""Numba's kernels on disk.

Its own cache misses an edit to a file that the kernel calls into, and parallel processes race for
its index.
"""

import fcntl
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from attractorlab.caching.codehash import code_hash
from attractorlab.compiled.stored_code import Entry, entry_path, read_entry, write_entry

_CHECKS_BOUNDS = os.environ.get("NUMBA_BOUNDSCHECK")
_TOOLCHAIN = (sys.version, numba.__version__, _CHECKS_BOUNDS)


class KernelCache(NullCache):
    """Takes the place of numba's cache for one function."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = function.__qualname__
        # Hashed now, since the files may be edited before the first call.
        source = code_hash(Path(function.__code__.co_filename))
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        self._source = (function.__module__, source, enclosed)

    def _entry(self, signature: Any) -> Entry:
        arguments = [(kind, getattr(kind, "fields", ())) for kind in signature]
        return self._name, (_TOOLCHAIN, self._source, arguments)

    def load_overload(self, signature: Any, context: Any) -> Any:
        if not (pickled := read_entry(self._entry(signature))):
            return None
        # Numba would load all its implementations here, which only compiling needs.
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *pickle.loads(pickled))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # addresses that hold in this process alone
            write_entry(self._entry(signature), dumps(compiled._reduce()))

    @contextmanager
    def _turn(self, signature: Any) -> Iterator[None]:
        """Wait while another process compiles the same, if the file system can lock."""
        with global_compiler_lock, ExitStack() as held:
            with suppress(OSError):
                path = entry_path(self._entry(signature))
                if not path.exists():
                    path.parent.mkdir(parents=True, exist_ok=True)
                    lock = held.enter_context(path.with_name(f"{path.name}.lock").open("w"))
                    fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def attach(self, dispatcher: Any) -> None:
        compile_now = dispatcher.compile

        def compile_in_turn(signature: Any) -> Any:
            with self._turn(signature):
                return compile_now(signature)

        dispatcher._cache, dispatcher.compile = self, compile_in_turn
