"""The control rule of Fig. 7, for many chases in step with each other.

Positions are whole numbers of the motion functions' unit, 4/N, so no rounding builds up.
"""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from attractorlab.compiled.kernel import inlined, kernel

# One chase under way. The search owns `state`, and sets the next move dx, dy. The controller
# reports the target's quadrant (D1, from 0) and whether the last move (D2) matched it.
CHASER = np.dtype(
    [
        *[("state", "i4"), ("dx", "i2"), ("dy", "i2"), ("x", "i4"), ("y", "i4")],
        *[("trial", "i4"), ("quadrant", "u1"), ("matched", "u1")],
    ],
    align=True,
)
Chasers = NDArray[np.void]
MISSED = 0
# Few enough chases at a time to stay in the core's cache.
AT_ONCE = 2**14
# Rounding targets this finely hides the last bits of sines, which differ between machines, and
# makes a target that should lie on an axis lie on it exactly.
_TARGET_GRAIN = 2.0**-16


class Search(Protocol):
    """How the object moves."""

    connectivity: int  # r while searching, which may change between chases
    units: int  # the longest move along an axis, which is a distance of 1

    def start(self, chasers: Chasers) -> None:
        """Set each trial's state, and the move that counts as its last."""

    def advance(self, chasers: Chasers, time: int) -> None:
        """Set the move that ends at ``time``."""


def chase(
    search: Search, paths: NDArray[np.float64], capture_radius: float, trials: int
) -> NDArray[np.int16]:
    """(target, trial): the step of capture, or MISSED, for target ``paths`` (target, time, 2).

    The object starts at the origin. It captures when it comes within the radius at any moment.
    """
    times = np.full((len(paths), trials), MISSED, np.int16)
    for trial in range(0, trials, AT_ONCE):
        some = np.arange(trial, min(trial + AT_ONCE, trials))
        targets = AT_ONCE // len(some)
        for first in range(0, len(paths), targets):
            block = slice(first, first + targets)
            _chase_together(search, paths[block], capture_radius, some, times[block])
    return times


def _chase_together(
    search: Search,
    paths: NDArray[np.float64],
    capture_radius: float,
    trials: NDArray[np.int_],
    times: NDArray[np.int16],
) -> None:
    scaled = np.rint(paths * (search.units / _TARGET_GRAIN)) * _TARGET_GRAIN
    speeds = np.abs(np.diff(scaled, axis=1)).max(axis=(1, 2))
    chasers = np.zeros(len(paths) * len(trials), CHASER)
    chasers["trial"] = np.tile(trials, len(paths))
    counts = np.full(len(paths), len(trials))
    rules = (scaled, speeds, float(capture_radius * search.units), search.units)
    search.start(chasers)
    for time in range(paths.shape[1]):
        if time:
            search.advance(chasers, time)
        chasers = chasers[: _control(chasers, counts, time, *rules, times)]
        if not len(chasers):
            break


@inlined
def _passes_within(x: float, y: float, end_x: float, end_y: float, radius: float) -> bool:
    """Whether the line from (x, y) to its end comes that close to the origin."""
    run_x, run_y = end_x - x, end_y - y
    length = run_x * run_x + run_y * run_y
    share = min(max(-(x * run_x + y * run_y) / length, 0.0), 1.0) if length else 0.0
    x, y = x + share * run_x, y + share * run_y
    return x * x + y * y <= radius * radius


@inlined
def _within(value: int, centre: int, reach: int) -> bool:
    return np.uint64(value - (centre - reach)) <= np.uint64(2 * reach)  # type: ignore[return-value]


@kernel
def _control(
    chasers: Any,
    counts: Any,
    time: int,
    paths: Any,
    speeds: Any,
    radius: float,
    units: int,
    times: Any,
) -> int:
    """Move the chasers, which lie in order of target; keep and count those still under way."""
    moving = 1 if time else 0
    read = kept = np.uint64(0)
    for target in range(len(counts)):
        now_x, now_y = paths[target, time, 0], paths[target, time, 1]
        was_x, was_y = paths[target, time - moving, 0], paths[target, time - moving, 1]
        at_x, at_y = np.int64(np.floor(now_x)), np.int64(np.floor(now_y))
        near = np.int64(radius + speeds[target]) + units + 2
        # Further than this from the target's last position, no capture is possible any more.
        last_x, last_y = np.int64(paths[target, -1, 0]), np.int64(paths[target, -1, 1])
        reach = np.int64(radius + (paths.shape[1] - 1 - time) * max(units, speeds[target])) + 2
        first_kept = kept
        for _ in range(counts[target]):
            old, new = chasers[read], chasers[kept]
            read += np.uint64(1)
            dx, dy = old.dx, old.dy
            x, y = old.x + moving * dx, old.y + moving * dy
            if (
                _within(x, at_x, near) & _within(y, at_y, near)
                and moving
                and _passes_within(was_x - old.x, was_y - old.y, now_x - x, now_y - y, radius)
            ):
                times[target, old.trial] = time
                continue
            if not (_within(x, last_x, reach) and _within(y, last_y, reach)):
                continue
            left, below = x > at_x, y > at_y
            new.state, new.dx, new.dy, new.x, new.y, new.trial = old.state, dx, dy, x, y, old.trial
            new.quadrant = 2 * below + (left ^ below)
            new.matched = ((-dx if left else dx) > 0) & ((-dy if below else dy) > 0)
            kept += np.uint64(1)
        counts[target] = kept - first_kept
    return kept  # type: ignore[return-value]
