"""Signals from flows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.errors import InputError
from attractorlab.compiled.threads import thread_map
from attractorlab.signals.flow import Flow, Sampling
from attractorlab.signals.rk4_kernel import Stepper

_TOGETHER = 8  # flows in one vector
_FAR = 1e12
_STILL = 1e-6


class Team(NamedTuple):
    """Flows that are integrated in one loop."""

    names: list[str]
    flows: list[Flow]
    steps: list[float]
    keep_every: int


def teams(flows: Mapping[str, Flow], sampling: Sampling, size: int = _TOGETHER) -> Iterator[Team]:
    alike = defaultdict(list)
    for name, flow in flows.items():
        alike[flow.keep_every or sampling.keep_every].append(name)
    for keep_every, names in alike.items():
        for first in range(0, len(names), size):
            some = names[first : first + size]
            members = [flows[name] for name in some]
            yield Team(some, members, [flow.step or sampling.step for flow in members], keep_every)


def _refuse_unless_moving(name: str, start: Sequence[float], signal: NDArray[np.float64]) -> None:
    """``signal`` includes the lead-in, against which a dying oscillation shows."""
    if not np.abs(signal).max() < _FAR:
        sample = np.argmin(np.abs(signal) < _FAR)
        raise InputError(
            f"flow {name} diverges by sample {sample} from {list(start)}: "
            "check its equations and start, or give it a smaller step"
        )
    if len(signal) < 1000:
        return
    quarters = np.array_split(signal, 4)
    spans = np.array([np.ptp(quarter) for quarter in quarters])
    dying = (spans[1:] < spans[:-1] / 2).all()
    if dying or spans[-1] <= _STILL * max(np.ptp(signal), _STILL * np.abs(signal[-1])):
        raise InputError(
            f"flow {name} settles to a point (its signal ends at {signal[-1]:.6g}), "
            "so there is nothing to identify: check its parameters and start"
        )
    drifts = np.diff([quarter.mean() for quarter in quarters]) / (spans[1:] + spans[:-1])
    if (drifts > 0.25).all() or (drifts < -0.25).all() or (spans[1:] > 1.3 * spans[:-1]).all():
        raise InputError(f"flow {name} diverges: its signal keeps growing, to {signal[-1]:.6g}")


def integrate(
    flows: Mapping[str, Flow], points: int, sampling: Sampling | None = None
) -> NDArray[np.float64]:
    """Each flow's signal (flow, time) after the lead-in. One that diverges or dies is refused."""
    sampling = sampling or Sampling()
    signals = np.empty((len(flows), points))
    rows = {name: row for row, name in enumerate(flows)}

    def run(team: Team) -> None:
        stepper = Stepper(team.flows, team.steps)
        whole = stepper.advance(sampling.lead_in + points, team.keep_every)
        for name, flow, signal in zip(team.names, team.flows, whole, strict=True):
            _refuse_unless_moving(name, flow.start, signal)
            signals[rows[name]] = signal[sampling.lead_in :]

    thread_map(run, teams(flows, sampling))
    return signals
