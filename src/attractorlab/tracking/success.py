"""Capture times and success rates over trajectories, connectivities and target speeds."""

import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from attractorlab.checks.errors import InputError
from attractorlab.compiled.threads import thread_map
from attractorlab.tracking.arguments import checked
from attractorlab.tracking.chaotic_search import ChaoticSearch
from attractorlab.tracking.controller import MISSED, Search, chase
from attractorlab.tracking.labels import labelled
from attractorlab.tracking.network import CycleNetwork
from attractorlab.tracking.settings import TRAJECTORIES, ChaseSettings, GridSettings
from attractorlab.tracking.targets import Targets, target_paths

_RULES, _GRID = ChaseSettings(), GridSettings()


def success_rate(
    network: CycleNetwork,
    trajectories: Targets = TRAJECTORIES,
    connectivities: Iterable[int] = tuple(_GRID.connectivities),
    step_lengths: Iterable[float] = tuple(_GRID.step_lengths),
    trials: int = _RULES.trials,
    seed: int = 0,
    *,
    steps: int = _RULES.steps,
    start_distance: float = _RULES.start_distance,
    capture_radius: float = _RULES.capture_radius,
) -> xr.DataArray:
    """The share of trials that capture the target, over trajectory, connectivity and step_length.

    Li & Nara (2007), Figs. 11 to 13. ``trajectories`` names some of "circle" and "LT1" to "LT8", or
    maps your own names to waypoints (point, 2). The paper gives neither the start distance nor the
    capture radius; the defaults favour its claims. A cell does not depend on the others asked for.
    """
    if not isinstance(network, CycleNetwork):
        raise InputError(f"network must be a CycleNetwork, not {type(network).__name__}")
    rules = checked(
        ChaseSettings,
        start_distance=start_distance,
        capture_radius=capture_radius,
        steps=steps,
        trials=trials,
    )
    names = _listed(trajectories)
    if not names or not all(isinstance(n, str) for n in names) or len(set(names)) < len(names):
        raise InputError(f"trajectories must be one or more names, each once, not {names}")
    asked = {"connectivities": _listed(connectivities), "step_lengths": _listed(step_lengths)}
    grid = checked(GridSettings, **asked)
    if max(grid.connectivities) >= network.neurons:
        raise InputError(
            f"connectivities must be from 1 to {network.neurons - 1}, "
            f"not {max(grid.connectivities)}"
        )
    targets = trajectories if isinstance(trajectories, Mapping) else names
    return rate_of(capture_times(network, targets, grid, rules, seed)).sel(
        connectivity=np.array(asked["connectivities"], int),
        step_length=np.array(asked["step_lengths"], float),
    )


def capture_times(
    network: CycleNetwork,
    targets: Targets,
    grid: GridSettings,
    rules: ChaseSettings,
    seed: int,
    search: Callable[[CycleNetwork, int, int, int], Search] = ChaoticSearch,
) -> xr.DataArray:
    """The step of capture, or MISSED, over trajectory, connectivity, step_length and trial."""
    paths = target_paths(targets, grid.step_lengths, rules)
    # A thread keeps one search, since fresh memory for each graph would add a fifth to the time.
    own = threading.local()

    def at(connectivity: int) -> Any:
        if not hasattr(own, "search"):
            own.search = search(network, connectivity, rules.trials, seed)
        own.search.connectivity = connectivity
        times = chase(own.search, np.concatenate(paths), rules.capture_radius, rules.trials)
        return times.reshape(*paths.shape[:2], rules.trials)

    coordinates = labelled(
        trajectory=list(targets),
        connectivity=grid.connectivities,
        step_length=grid.step_lengths,
        trial=range(rules.trials),
    )
    fixed = labelled(start_distance=rules.start_distance, capture_radius=rules.capture_radius)
    return xr.DataArray(
        np.stack(thread_map(at, grid.connectivities), axis=1),
        coordinates | fixed,
        list(coordinates),
        name="capture_time",
        attrs={"long_name": f"step at which the target is captured, or {MISSED} if it never is"},
    )


def rate_of(times: xr.DataArray) -> xr.DataArray:
    rate = (times != MISSED).mean("trial").rename("success_rate")
    return rate.assign_attrs(long_name="success rate")


def _listed(values: Any) -> list[Any]:
    """One value, or any collection of them, as a list of plain Python values."""
    many = isinstance(values, Iterable) and not isinstance(values, str)
    return [np.asarray(value).tolist() for value in (values if many else [values])]
