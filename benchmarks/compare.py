"""Timing a piece of work beside its peer, and the rows that benchmarks report."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple


class Row(NamedTuple):
    work: str
    against: str
    ours: str
    theirs: str
    result: str
    target: str
    met: bool


def best_time(work: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """The least CPU time in seconds of some repeats, which drops compiling, and the answer."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        answer = work()
        times.append(time.process_time() - start)
    return min(times), answer


def speed_row(work: str, against: str, ours: float, theirs: float, target: float, unit: str) -> Row:
    ratio = theirs / ours
    times = (f"{ours:.3g} {unit}", f"{theirs:.3g} {unit}")
    return Row(work, against, *times, f"{ratio:.1f}×", f"{target:g}×", ratio >= target)
