"""One BLAS thread while any caller needs it, and the user's number afterwards."""

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

import attractorlab as al
from attractorlab.compiled.threads import one_blas_thread, thread_count, thread_map


def blas_threads():
    return {found["num_threads"] for found in threadpool_info() if found["user_api"] == "blas"}


def test_the_limit_lasts_until_the_last_caller_leaves():
    """Threads leave in any order, unlike nested blocks."""
    with threadpool_limits(2):
        first, second = one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert blas_threads() == {1}
        second.__exit__(None, None, None)
        assert blas_threads() == {2}


def test_workers_share_the_cores_instead_of_each_taking_all(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    for pieces, share in [(1, 8), (2, 4), (20, 1)]:
        assert set(thread_map(lambda _: thread_count(), range(pieces))) == {share}


def test_a_large_random_network_is_the_same_on_any_number_of_cores():
    drawn = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            drawn.append([al.Reservoir.random(200, seed).A for seed in range(3)])
    np.testing.assert_array_equal(*drawn)
