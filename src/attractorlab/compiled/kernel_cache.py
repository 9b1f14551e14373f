"""Compiled kernels on disk. Whatever goes wrong with the cache, the kernel is compiled again.

Numba's own cache misses an edit to a file that the kernel calls into, and parallel processes race
for its index. Here a kernel is one file, named by all that its code depends on and written whole,
so no lock is needed to be right.
"""

import fcntl
import hashlib
import os
import pickle
import sys
import uuid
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

from attractorlab.caching.cachedir import cache_root
from attractorlab.caching.codehash import code_hash
from attractorlab.compiled import cpu

_CHECKS_BOUNDS = os.environ.get("NUMBA_BOUNDSCHECK")
_TOOLCHAIN = (sys.version, numba.__version__, cpu.NAME, cpu.FEATURES, _CHECKS_BOUNDS)
_DIGEST_BYTES = hashlib.sha256().digest_size


class KernelCache(NullCache):
    """Takes the place of numba's cache for one function."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = function.__qualname__
        # Hashed now, since the files may be edited before the first call.
        source = code_hash(Path(function.__code__.co_filename))
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        self._source = (function.__module__, source, enclosed)

    def _path(self, signature: Any) -> Path:
        arguments = [(kind, getattr(kind, "fields", ())) for kind in signature]
        key = hashlib.sha256(repr((_TOOLCHAIN, self._source, arguments)).encode()).hexdigest()
        root = Path(os.environ.get("NUMBA_CACHE_DIR") or cache_root() / "attractorlab")
        return root / "kernels" / f"{self._name}-{key[:24]}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            stored = self._path(signature).read_bytes()
        except OSError:
            return None
        digest, pickled = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
        if hashlib.sha256(pickled).digest() != digest:
            return None
        # Numba would load all its implementations here, which only compiling needs.
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *pickle.loads(pickled))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses that hold in this process alone
            return
        pickled = dumps(compiled._reduce())
        with suppress(OSError), ExitStack() as cleanup:
            path = self._path(signature)
            draft = path.with_name(f"{path.name}.{uuid.uuid4().hex}")
            cleanup.callback(draft.unlink, missing_ok=True)
            draft.write_bytes(hashlib.sha256(pickled).digest() + pickled)
            draft.replace(path)

    @contextmanager
    def _turn(self, signature: Any) -> Iterator[None]:
        """Wait while another process compiles the same, if the file system can lock."""
        with global_compiler_lock, ExitStack() as held:
            with suppress(OSError):
                path = self._path(signature)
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
