"""One chase, step by step."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from attractorlab.checks.errors import InputError
from attractorlab.tracking.arguments import checked
from attractorlab.tracking.chaotic_search import ChaoticSearch
from attractorlab.tracking.chase_grid import CAPTURE_TIME
from attractorlab.tracking.controller import Controller
from attractorlab.tracking.labels import described, labelled
from attractorlab.tracking.network import CycleNetwork
from attractorlab.tracking.settings import ChaseSettings, SampleSettings
from attractorlab.tracking.targets import Targets, target_paths

_RULES, _SAMPLE = ChaseSettings(), SampleSettings()
# The initial states of all earlier trials are drawn too.
_MOST_TRIALS = 100_000


def chase(
    network: CycleNetwork,
    trajectory: str | ArrayLike = "circle",
    connectivity: int = _SAMPLE.connectivity,
    step_length: float = _SAMPLE.step_length,
    seed: int = 0,
    *,
    trial: int = 0,
    steps: int = _RULES.steps,
    start_distance: float = _RULES.start_distance,
    capture_radius: float = _RULES.capture_radius,
    wrong_quadrant: float = 0,
    delay: int = 0,
) -> xr.Dataset:
    """One chase of a moving target, as in Li & Nara (2007), Figs. 9 and 10.

    Parameters
    ----------
    network : CycleNetwork
    trajectory : str or array (point, 2)
        "circle", one of "LT1" to "LT8", or the waypoints of your own route.
    connectivity : int
        r while searching, from 1 to N − 1.
    step_length : float
        SL, the target's speed. The object moves at most 1 a step along each axis.
    seed, trial : int
        The chase is this trial of ``success_rate`` with the same seed.
    steps, start_distance, capture_radius, wrong_quadrant, delay
        The rules of the chase and the sensor's faults, as for ``success_rate``.

    Returns
    -------
    xarray.Dataset
        Over ``time``, from 0 to the capture or the last step: ``position`` and ``target``, each
        with an ``axis``; ``quadrant``, the sensor's reading from 1 to 4; and ``recalling``, true
        if the step that ends then was at full connectivity. ``capture_time`` is 0 for a miss.
        ``draw_chase`` and ``animate_chase`` show it.

    Examples
    --------
    >>> run = chase(CycleNetwork.random(seed=0), "circle", connectivity=30, step_length=0.2)
    >>> int(run["capture_time"]) == run.sizes["time"] - 1
    True
    """
    if not isinstance(network, CycleNetwork):
        raise InputError(f"network must be a CycleNetwork, not {type(network).__name__}")
    if not isinstance(trial, int | np.integer) or not 0 <= trial < _MOST_TRIALS:
        raise InputError(
            f"trial must be a whole number from 0 to {_MOST_TRIALS - 1}, not {trial!r}"
        )
    connectivity = network.checked_connectivity(connectivity)
    cell = checked(SampleSettings, connectivity=connectivity, step_length=step_length)
    rules = checked(
        ChaseSettings,
        start_distance=start_distance,
        capture_radius=capture_radius,
        steps=steps,
        sensor={"wrong_quadrant": wrong_quadrant, "delay": delay},
    )
    target: Targets = [trajectory] if isinstance(trajectory, str) else {"waypoints": trajectory}
    return recorded_chase(network, target, cell, rules, seed, trial).dropna("time")


def recorded_chase(
    network: CycleNetwork,
    target: Targets,
    cell: SampleSettings,
    rules: ChaseSettings,
    seed: int,
    trial: int,
) -> xr.Dataset:
    """Over all the time allowed. After a capture, the position is NaN and the quadrant 0."""
    (paths,), units = target_paths(target, [cell.step_length], rules), network.neurons // 4
    controller = Controller(paths, [rules.capture_radius], units, rules.sensor)
    search = ChaoticSearch(network, cell.connectivity, trial + 1, seed, graph_bytes=0)
    capture_time, seen = controller.record(search, trial)
    after = (0, rules.steps + 1 - len(seen))
    position = np.column_stack([seen["x"], seen["y"]]) / units
    position = np.pad(position, (after, (0, 0)), constant_values=np.nan)
    recalling = np.pad(np.append(False, seen["matched"][:-1] == 1), after)
    return described(
        labelled(
            time=range(rules.steps + 1),
            axis=["x", "y"],
            trajectory=next(iter(target)),
            **cell.model_dump(),
            start_distance=rules.start_distance,
            capture_radius=rules.capture_radius,
        ),
        position=(("time", "axis"), position, "object's position"),
        target=(("time", "axis"), paths[0], "target's position"),
        quadrant=("time", np.pad(seen["quadrant"] + 1, after), "target's quadrant, as sensed"),
        recalling=("time", recalling, "step taken at r = N − 1"),
        capture_time=((), capture_time, CAPTURE_TIME),
    )
