"""Signals from equations."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.errors import InputError
from attractorlab.compiled.threads import thread_map
from attractorlab.signals.flow import Flow, Sampling
from attractorlab.signals.lasting_motion import refuse_unless_moving
from attractorlab.signals.sample_rate import fitting_stride
from attractorlab.signals.stepper import Stepper, shared_form
from attractorlab.statistics.randomness import stream

_LANES = 8  # systems in one vector; more would not fit in the registers
_TRIAL_POINTS = 2**16
_TRIAL_STRIDES = (1, 8, 64, 512)  # each tried if the last one's run was too short


class Batch(NamedTuple):
    """Systems that are advanced in one loop."""

    flows: dict[str, Flow]
    steps: list[float]
    keep_every: int

    def stepper(self, seed: int, copies: int = 1) -> Stepper:
        """Copies of a system get the same noise."""
        randoms = [stream(seed, "dynamical noise", name) for name in [*self.flows] * copies]
        return Stepper([*self.flows.values()] * copies, self.steps * copies, randoms)


def _automatic_keep_every(name: str, flow: Flow, step: float) -> int:
    # One seed for all runs, so that a system's sampling is part of the system.
    stepper = Batch({name: flow}, [step], 1).stepper(seed=0)
    for stride in _TRIAL_STRIDES:
        trial = stepper.advance(2 * _TRIAL_POINTS, stride)[0]
        if np.isfinite(trial).all() and (found := fitting_stride(trial[_TRIAL_POINTS:])):
            return found * stride
        if not np.isfinite(trial).all() or np.ptp(trial[_TRIAL_POINTS:]) == 0:
            break
    refuse_unless_moving(name, flow, trial, stepper.state[:, 0], sampled=False)
    raise InputError(
        f"{flow.kind} {name} has no time scale for keep_every: auto to find: "
        "it wanders without bound, or its step is far too small"
    )


def batches(flows: Mapping[str, Flow], sampling: Sampling) -> list[Batch]:
    steps = {name: flow.time_step(sampling) for name, flow in flows.items()}

    def form(name: str) -> tuple[int, object]:
        flow, keep_every = flows[name], flows[name].steps_between_samples(sampling)
        if keep_every == "auto":
            keep_every = _automatic_keep_every(name, flow, steps[name])
        return keep_every, shared_form(flow, steps[name])

    alike = defaultdict(list)
    for name, key in zip(flows, thread_map(form, flows), strict=True):
        alike[key].append(name)
    return [
        Batch({name: flows[name] for name in some}, [steps[name] for name in some], keep_every)
        for (keep_every, _), names in alike.items()
        for some in (names[first : first + _LANES] for first in range(0, len(names), _LANES))
    ]


def integrate(
    flows: Mapping[str, Flow], points: int, sampling: Sampling | None = None, seed: int = 0
) -> NDArray[np.float64]:
    """Each system's signal (system, time) after the lead-in, unless it diverges or dies."""
    sampling = sampling or Sampling()
    signals = np.empty((len(flows), points))
    rows = {name: row for row, name in enumerate(flows)}

    def run(batch: Batch) -> None:
        stepper = batch.stepper(seed)
        whole = stepper.advance(sampling.lead_in + points, batch.keep_every)
        for lane, (name, flow) in enumerate(batch.flows.items()):
            refuse_unless_moving(name, flow, whole[lane], stepper.state[:, lane])
            signals[rows[name]] = whole[lane, sampling.lead_in :]

    thread_map(run, batches(flows, sampling))
    return signals
