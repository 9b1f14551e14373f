"""Refusing a system that diverges or comes to rest."""

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.errors import DivergenceError
from attractorlab.signals.flow import Flow

_FAR = 1e12
_STILL = 1e-6
_FEWEST = 1000  # samples from which a trend can be told


def refuse_unless_moving(
    name: str,
    flow: Flow,
    signal: NDArray[np.float64],
    last_state: NDArray[np.float64],
    sampled: bool = True,
) -> None:
    """``signal`` includes the lead-in, against which a dying oscillation shows."""
    system = f"{flow.kind} {name}"
    advice = "check its equations and start" + ", or give it a smaller step" * (flow.kind == "flow")
    if not (signal.min() > -_FAR and signal.max() < _FAR):
        when = f" by sample {np.argmin(np.abs(signal) < _FAR)}" * sampled
        if flow.observe not in (None, *flow.equations) and np.abs(last_state).max() < _FAR:
            raise DivergenceError(f"{system} diverges{when} in what it observes, {flow.observe}")
        raise DivergenceError(f"{system} diverges{when} from {flow.start}: {advice}")
    if not np.isfinite(last_state).all():
        raise DivergenceError(
            f"{system} diverges from {flow.start}, in a hidden variable: {advice}"
        )
    if len(signal) < _FEWEST:
        return
    quarters = np.array_split(signal, 4)
    spans = np.array([np.ptp(quarter) for quarter in quarters])
    dying = (spans[1:] < spans[:-1] / 2).all()
    if dying or spans[-1] <= _STILL * max(np.ptp(signal), _STILL * np.abs(signal[-1])):
        raise DivergenceError(
            f"{system} settles to a point (its signal ends at {signal[-1]:.6g}), "
            "so there is nothing to identify: check its parameters and start"
        )
    drifts = np.diff([quarter.mean() for quarter in quarters]) / (spans[1:] + spans[:-1])
    if (drifts > 0.25).all() or (drifts < -0.25).all() or (spans[1:] > 1.3 * spans[:-1]).all():
        raise DivergenceError(f"{system} diverges: its signal keeps growing, to {signal[-1]:.6g}")
