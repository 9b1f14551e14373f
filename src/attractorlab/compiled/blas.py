"""BLAS rounds differently for each number of threads, so results that must repeat use one."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController

# The limit holds for the whole process, so it lasts until the last thread has left.
_LOCK, _LIMITS, _users = threading.Lock(), ExitStack(), 0


@lru_cache(1)
def _libraries(modules: int) -> ThreadpoolController:
    """Looked for again after any import, which may have loaded another BLAS."""
    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    global _users
    with _LOCK:
        if not _users:
            _LIMITS.enter_context(_libraries(len(sys.modules)).limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _LOCK:
            _users -= 1
            if not _users:
                _LIMITS.close()
