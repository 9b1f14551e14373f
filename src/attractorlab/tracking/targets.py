"""Where a target is at each step: the paper's nine trajectories (Fig. 8), and waypoints."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from attractorlab.checks.errors import InputError
from attractorlab.tracking.settings import TRAJECTORIES, ChaseSettings

# The paper's trajectories by name, or any names with their waypoints (point, 2).
Targets = Sequence[str] | Mapping[str, ArrayLike]
_FURTHEST = 1e9


def target_paths(
    targets: Targets, step_lengths: Sequence[float], rules: ChaseSettings
) -> NDArray[np.float64]:
    """(trajectory, step length, time, 2), for times 0 to the last step."""
    travelled = np.outer(step_lengths, np.arange(rules.steps + 1))
    if isinstance(targets, Mapping):
        routes = [checked_waypoints(targets[name], name, rules.capture_radius) for name in targets]
        return np.stack([_along_waypoints(route, travelled) for route in routes])
    return np.stack([_along_trajectory(name, rules.start_distance, travelled) for name in targets])


def checked_waypoints(
    waypoints: ArrayLike, source: object, capture_radius: float
) -> NDArray[np.float64]:
    """Waypoints that make a target worth chasing. Errors name ``source``."""
    try:
        points = np.asarray(waypoints)
    except ValueError:  # rows of unequal length
        points = np.empty(0)
    if points.dtype.kind not in "iuf" or points.ndim != 2 or points.shape[1] != 2:
        raise InputError(f"{source}: waypoints must be numbers of shape (point, 2)")
    points = points.astype(float)
    if len(bad := np.flatnonzero(~(np.abs(points) <= _FURTHEST).all(axis=1))):
        raise InputError(
            f"{source}: waypoint {bad[0] + 1} needs an x and a y within ±{_FURTHEST:g}, "
            f"not {points[bad[0]].tolist()}"
        )
    if not np.diff(points, axis=0).any():
        raise InputError(f"{source}: a target needs at least two different waypoints")
    if np.hypot(*points[0]) <= capture_radius:
        raise InputError(
            f"{source}: the first waypoint is within the capture radius ({capture_radius:g}) of "
            "(0, 0), where the object starts, so it would be caught at once; shift the waypoints"
        )
    return points


def _along_trajectory(
    name: str, distance: float, travelled: NDArray[np.float64]
) -> NDArray[np.float64]:
    if name not in TRAJECTORIES:
        raise InputError(f"trajectories must be among {', '.join(TRAJECTORIES)}, not {name!r}")
    if name == "circle":
        angle = travelled / distance
        return distance * np.stack([np.cos(angle), np.sin(angle)], axis=-1)
    turn = TRAJECTORIES.index(name) * np.pi / 4
    cos, sin = np.cos(turn), np.sin(turn)
    return np.stack([distance * cos - travelled * sin, distance * sin + travelled * cos], axis=-1)


def _along_waypoints(
    points: NDArray[np.float64], travelled: NDArray[np.float64]
) -> NDArray[np.float64]:
    """A closed route is lapped; an open one is travelled to and fro."""
    extent = np.ptp(points, axis=0).max()
    if np.abs(points[-1] - points[0]).max() > 1e-6 * extent:
        points = np.concatenate([points, points[-2::-1]])
    legs = np.sqrt((np.diff(points, axis=0) ** 2).sum(axis=1))
    marks = np.concatenate([[0], np.cumsum(legs)])
    return np.stack([np.interp(travelled % marks[-1], marks, axis) for axis in points.T], axis=-1)
