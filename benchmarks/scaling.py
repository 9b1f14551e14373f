"""Public functions on small and large inputs: time and memory should follow the work."""

import tracemalloc
from collections.abc import Iterator

import numpy as np

import attractorlab as al
from benchmarks.compare import Row, best_time


def measured(work, call, repeats=2):
    seconds, _ = best_time(call, repeats)
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return Row(work, "", f"{seconds:.3g} s, {peak:.0f} MB", "", "", "2,000 MB", peak <= 2000)


def rows() -> Iterator[Row]:
    x, usual = al.sprott("B", 10**7), al.Reservoir.random()
    sections = x[: 64 * 6000].reshape(64, -1)
    yield measured("sprott, 6,000 points", lambda: al.sprott("B", 6000))
    yield measured("sprott, 1e6 points", lambda: al.sprott("B", 10**6))
    yield measured("Reservoir.run, 100 points", lambda: usual.run(x[:100]))
    yield measured("Reservoir.run, 6,000 points", lambda: usual.run(x[:6000]))
    yield measured("Reservoir.run, 1e6 points", lambda: usual.run(x[: 10**6]), 1)
    yield measured(
        "coefficients, one section of 1,100", lambda: al.coefficients(usual, x[None, :1100])
    )
    yield measured(
        "coefficients, one section of 6,000", lambda: al.coefficients(usual, sections[:1])
    )
    yield measured("coefficients, one signal of 1e7", lambda: al.coefficients(usual, x[None]), 1)
    for nodes in (20, 100, 500):
        sized = al.Reservoir.random(nodes)
        yield measured(
            f"coefficients, 32 sections, M = {nodes}",
            lambda r=sized: al.coefficients(r, sections[:32]),
            1,
        )
    for count in (100, 1000):
        C = (
            np.random.default_rng(0).normal(size=(19, count, 101))
            + np.arange(19)[:, None, None] / 2
        )
        yield measured(
            f"error_probability, 19 × {count:,} sections", lambda C=C: al.error_probability(C)
        )
    for count in (2, 1900):
        some = x[: count * 1000].reshape(count, -1)
        yield measured(
            f"signal_distances, {count:,} sections of 1,000",
            lambda some=some: al.signal_distances(some),
        )
