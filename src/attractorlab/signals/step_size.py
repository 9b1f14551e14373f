"""The longest RK4 step that is accurate enough, for a flow that comes with a shorter one."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from attractorlab.signals.flow import Flow
from attractorlab.signals.stepper import Stepper

_MULTIPLES = (32, 16, 8, 4, 2)  # of the flow's own step
_PIECES, _PIECE_STEPS = 300, 512  # of the orbit; at dysts' steps, 30 periods in tenths
_TOLERANCE = 1e-4  # of each variable's range, over one piece
_WITH_DELAYS = 4  # the kept past ties a run to one step, so these are not tried


def longest_accurate_step(flow: Flow, own: float, most: float = np.inf) -> float:
    """Multiples of the step ``own``, up to ``most``, are tried on pieces of its own orbit."""
    if flow.terms().delays:
        return _WITH_DELAYS * own
    stepper = Stepper([flow], [own])

    def after(state: NDArray[np.float64], multiple: int) -> NDArray[np.float64]:
        stepper.state[:, 0], stepper.steps[0] = state, multiple * own
        stepper.advance(1, _PIECE_STEPS // multiple)
        return stepper.state[:, 0].copy()

    orbit = [stepper.state[:, 0].copy()]
    for _ in range(_PIECES):
        orbit.append(after(orbit[-1], 1))
    with np.errstate(invalid="ignore"):
        allowed = _TOLERANCE * np.ptp(orbit, axis=0)
        for multiple in (m for m in _MULTIPLES if m <= most):
            pieces = pairwise(orbit)
            if all((abs(after(start, multiple) - end) <= allowed).all() for start, end in pieces):
                return multiple * own
    return own
