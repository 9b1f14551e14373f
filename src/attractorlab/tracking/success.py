"""One network's success rates over trajectories, connectivities and target speeds."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from attractorlab.checks.errors import InputError
from attractorlab.tracking.arguments import checked
from attractorlab.tracking.chase_grid import ChaseGrid, rate_of
from attractorlab.tracking.network import CycleNetwork
from attractorlab.tracking.settings import TRAJECTORIES, ChaseSettings, GridSettings
from attractorlab.tracking.targets import Targets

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
    wrong_quadrant: float = 0,
    delay: int = 0,
) -> xr.DataArray:
    """The share of trials that capture the target, as in Li & Nara (2007), Figs. 11 to 13.

    Parameters
    ----------
    network : CycleNetwork
    trajectories : list of str, or dict of arrays
        Some of "circle" and "LT1" to "LT8", or your own names with their waypoints (point, 2).
    connectivities : list of int
        Values of r while searching, from 1 to N − 1.
    step_lengths : list of float
        Values of SL, the target's speed. The object moves at most 1 a step along each axis.
    trials, seed : int
        How many random initial states each cell has, and which.
    steps : int
        Steps before a chase is given up.
    start_distance, capture_radius : float
        The paper gives neither; the defaults favour its claims.
    wrong_quadrant : float
        The chance that a reading of the target's quadrant names another. At 0.75 it is blind.
    delay : int
        Steps until a reading arrives.

    Returns
    -------
    xarray.DataArray
        Over trajectory, connectivity and step_length. A cell does not depend on the others.

    Examples
    --------
    >>> success_rate(CycleNetwork.random(seed=0), "circle", [16, 51], [0.1, 0.5]).shape
    (1, 2, 2)
    """
    if not isinstance(network, CycleNetwork):
        raise InputError(f"network must be a CycleNetwork, not {type(network).__name__}")
    rules = checked(
        ChaseSettings,
        start_distance=start_distance,
        capture_radius=capture_radius,
        steps=steps,
        trials=trials,
        sensor={"wrong_quadrant": wrong_quadrant, "delay": delay},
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
    chases = ChaseGrid(targets, grid.step_lengths, rules, network.neurons)
    return rate_of(chases.capture_times(network, grid.connectivities, rules.trials, seed)).sel(
        connectivity=np.array(asked["connectivities"], int),
        step_length=np.array(asked["step_lengths"], float),
    )


def _listed(values: Any) -> list[Any]:
    """One value, or any collection of them, as a list of plain Python values."""
    many = isinstance(values, Iterable) and not isinstance(values, str)
    return [np.asarray(value).tolist() for value in (values if many else [values])]
