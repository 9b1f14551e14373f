"""The success grid and the network's step, against float32 NumPy with trials batched."""

from collections.abc import Iterator, Sequence

import numpy as np

from attractorlab.tracking.network import CycleNetwork
from attractorlab.tracking.packing import unpack
from attractorlab.tracking.settings import TRAJECTORIES, ChaseSettings, GridSettings
from attractorlab.tracking.targets import target_paths
from benchmarks.compare import Row, best_time, speed_row
from tests.tracking import oracle
from tests.tracking.runs import capture_times

PEER = "float32 NumPy, trials batched"
RULES = ChaseSettings()
SPEEDS = GridSettings().step_lengths
# NumPy was fastest with about this many targets of 100 trials in a batch.
PEER_TARGETS = 9


def _steps(times: np.ndarray) -> int:
    """The steps that the chases stand for: each to its capture, or to the end."""
    return int(np.where(times, times, RULES.steps).sum())


def _grid_row(
    work: str,
    neurons: int,
    names: Sequence[str],
    grid: GridSettings,
    peer_targets: int,
    target: float,
    trials: int = RULES.trials,
) -> Row:
    """NumPy's cost for a step does not depend on the grid's size, so it runs a share of it."""
    network, rules = CycleNetwork.random(neurons, seed=0), ChaseSettings(trials=trials)
    ours, times = best_time(lambda: capture_times(network, names, grid, rules, 0), 2)
    paths = np.concatenate(target_paths(names, grid.step_lengths, RULES))
    share = np.linspace(0, len(paths) - 1, peer_targets, dtype=int)
    starts = unpack(network.random_states(trials, 0, "start"), neurons)
    theirs = steps = 0.0
    for connectivity in grid.connectivities:
        sparse = oracle.masked_weights(network, connectivity)

        def peer(sparse: np.ndarray = sparse) -> np.ndarray:
            return oracle.capture_times(
                network, lambda _: sparse, starts, paths[share], RULES.capture_radius
            )

        seconds, expected = best_time(peer, 2)
        found = times.sel(connectivity=connectivity).values.reshape(len(paths), -1)
        np.testing.assert_array_equal(found[share], expected)
        theirs, steps = theirs + seconds, steps + _steps(expected)
    each = (1e9 * ours / _steps(times.values), 1e9 * theirs / steps)
    return speed_row(work, PEER, *each, target, "ns a step")


def _step_row(connectivity: int) -> Row:
    network = CycleNetwork.random(seed=0)
    states = unpack(network.random_states(10_000, 0, "start"), network.neurons)
    weights, floats = oracle.masked_weights(network, connectivity), states.astype(np.float32)
    ours, found = best_time(lambda: network.step(states, connectivity), 5)
    theirs, expected = best_time(lambda: oracle.signs(floats @ weights), 5)
    np.testing.assert_array_equal(found, expected)
    work = f"network step, 10,000 states, r = {connectivity}"
    return speed_row(work, PEER, 1e3 * ours, 1e3 * theirs, 2, "ms")


def rows() -> Iterator[Row]:
    thirds = GridSettings(connectivities=[10, 30, 50])
    yield _grid_row("success grid, r = 10, 30, 50", 400, TRAJECTORIES, thirds, PEER_TARGETS, 80)
    work = "the same, one network's 10 trials"
    yield _grid_row(work, 400, TRAJECTORIES, thirds, 3 * PEER_TARGETS, 2, trials=10)
    cell = GridSettings(connectivities=[30], step_lengths=[0.5])
    yield _grid_row("success grid, one cell", 400, ["circle"], cell, 1, 2)
    for neurons, connectivity in ((200, 20), (1000, 50)):
        coarse = GridSettings(connectivities=[connectivity], step_lengths=SPEEDS[::4])
        work = f"success grid, N = {neurons:,}, 225 cells"
        yield _grid_row(work, neurons, TRAJECTORIES, coarse, 3, 2)
    yield from map(_step_row, (30, 399))
