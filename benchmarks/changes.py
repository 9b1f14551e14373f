"""``find_changes`` beside ruptures, on flows and runs that it was not tuned on."""

import time
from collections.abc import Iterator

import numpy as np
import ruptures
from numpy.lib.stride_tricks import sliding_window_view

from attractorlab.recordings.changes.search import find_changes
from attractorlab.statistics.randomness import stream
from benchmarks.compare import Row
from benchmarks.stepped_runs import SCORED_ON, STEADY, stepped_run

POINTS, TOLERANCE = 100_000, 1000
PEER = "ruptures Binseg, told the number of steps"


def _peer(run: np.ndarray, steps: int) -> np.ndarray:
    """Its Gaussian cost on a delay embedding. Its kernel costs need n² time at this length."""
    search = ruptures.Binseg(model="normal", min_size=2000, jump=500)
    return np.array(search.fit_predict(sliding_window_view(run, 6), n_bkps=steps)[:-1])


def _placed(found: np.ndarray, steps: np.ndarray) -> bool:
    return len(found) == len(steps) and bool((np.abs(found - steps) <= TOLERANCE).all())


def _steps_row(count: int, repeats: int) -> Row:
    placed, seconds = np.zeros(2, int), np.zeros(2)
    for name, system in SCORED_ON.items():
        for repeat in range(repeats):
            random = stream(0, "scored runs", name, count, repeat)
            even = np.arange(1, count + 1) + random.uniform(-0.6, 0.6, count) / count
            steps = (even * POINTS / (count + 1)).astype(int)
            run = stepped_run(system, steps, random, points=POINTS)
            for at, method in enumerate((find_changes, lambda run: _peer(run, count))):
                start = time.process_time()
                placed[at] += _placed(method(run), steps)
                seconds[at] += time.process_time() - start
    runs = repeats * len(SCORED_ON)
    ours, theirs = (
        f"{n} of {runs}, {s / runs:.2g} s" for n, s in zip(placed, seconds, strict=True)
    )
    work = f"runs with {count} 1% step{'s' * (count > 1)}, placed within {TOLERANCE:,} samples"
    share = placed[0] / runs
    return Row(work, PEER, ours, theirs, f"{share:.0%}", "90%", bool(share >= 0.9))


def _alarms_row(kind: str, runs: list[np.ndarray]) -> Row:
    alarms = sum(len(find_changes(run)) > 0 for run in runs)
    share, ours = alarms / len(runs), f"{alarms} of {len(runs)}"
    return Row(f"false alarms, {kind}", "", ours, "", f"{share:.0%}", "at most 5%", share <= 0.05)


def rows() -> Iterator[Row]:
    yield _steps_row(1, repeats=2)
    yield _steps_row(3, repeats=1)
    random = stream(0, "steady runs")
    flows = [stepped_run(system, [], random) for system in 2 * list(SCORED_ON.values())]
    yield _alarms_row("steady flows", flows)
    others = [make(random, points) for points in (POINTS, 5000) for make in STEADY.values()]
    yield _alarms_row("steady noises and tones", others)
