"""Threads: ours, which spread compiled work over the cores, and those of BLAS."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Piece = TypeVar("Piece")
Result = TypeVar("Result")
# In a worker, ``cancellations`` has an event for each `thread_map` that it works for,
# and ``cores`` is its share of the caller's.
_THREAD = threading.local()


def thread_count() -> int:
    """OMP_NUM_THREADS, which Snakemake and joblib set for their jobs, or else every usable core."""
    if hasattr(_THREAD, "cores"):
        return int(_THREAD.cores)
    requested = os.environ.get("OMP_NUM_THREADS", "")
    if requested.isdigit() and int(requested) > 0:
        return int(requested)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_map(work: Callable[[Piece], Result], pieces: Iterable[Piece]) -> list[Result]:
    """``work`` applied to each piece, in order. Kernels release the GIL, so threads suffice."""
    pieces = list(pieces)
    cores = thread_count()
    threads = min(cores, len(pieces))
    if threads <= 1:
        return [work(piece) for piece in pieces]
    cancelled = threading.Event()
    cancellations = (*getattr(_THREAD, "cancellations", ()), cancelled)

    def start_worker() -> None:
        _THREAD.cancellations, _THREAD.cores = cancellations, cores // threads

    with ThreadPoolExecutor(threads, initializer=start_worker) as pool:
        try:
            return list(pool.map(work, pieces))
        finally:
            cancelled.set()


def stop_if_cancelled() -> None:
    """End a worker's piece if `thread_map` no longer waits for it, after Ctrl-C or an error.

    Python takes Ctrl-C only in the main thread, and only between calls of compiled code. So long
    work is cut into short calls, with this between them.
    """
    for cancelled in getattr(_THREAD, "cancellations", ()):
        if cancelled.is_set():
            raise CancelledError


# The limit holds for the whole process, so it lasts until the last thread has left.
_LOCK, _LIMITS, _users = threading.Lock(), ExitStack(), 0


@lru_cache(1)
def _libraries(modules: int) -> ThreadpoolController:
    """Looked for again after any import, which may have loaded another BLAS."""
    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS rounds differently for each number of threads, so results that must repeat use one."""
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
