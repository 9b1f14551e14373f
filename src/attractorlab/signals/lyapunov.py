"""The largest Lyapunov exponent, from how fast two close orbits part (Benettin's method)."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from attractorlab.compiled.threads import thread_map
from attractorlab.signals.flow import Flow, Sampling
from attractorlab.signals.integrate import Team, teams
from attractorlab.signals.rk4_kernel import Stepper

_GAP = 1e-9
_SAMPLES_APART = 20  # between resets of the gap: too few for a sampled flow to open it wide


def _growth_rates(team: Team, lead_in: int, resets: int) -> NDArray[np.float64]:
    """(flow, reset): the rate at which the gap grew since the last reset."""
    stepper = Stepper(team.flows * 2, team.steps * 2)
    stepper.advance(lead_in, team.keep_every)
    orbit, twin = np.hsplit(stepper.state, 2)
    # Only a flow's own variables are nudged: not the time, nor the rows that it leaves unused.
    offset = _GAP * (np.arange(len(orbit))[:, None] < [len(flow.start) for flow in team.flows])
    gaps = np.empty((resets + 1, len(team.flows)))
    for gap in gaps:
        twin[:] = orbit + offset
        stepper.advance(_SAMPLES_APART, team.keep_every)
        offset = twin - orbit
        gap[:] = np.sqrt((offset * offset).sum(axis=0)) / _GAP
        offset /= gap
    durations = _SAMPLES_APART * team.keep_every * np.array(team.steps)
    return (np.log(gaps[1:]) / durations).T


def lyapunov_exponents(
    flows: Mapping[str, Flow], sampling: Sampling, samples: int, stretches: int
) -> NDArray[np.float64]:
    """(flow, stretch): the exponent on each of the stretches that ``samples`` are cut into."""
    each = max(1, samples // (stretches * _SAMPLES_APART))
    groups = list(teams(flows, sampling, size=4))
    rates = thread_map(lambda team: _growth_rates(team, sampling.lead_in, each * stretches), groups)
    found = dict(
        zip((name for team in groups for name in team.names), np.vstack(rates), strict=True)
    )
    return np.array([found[name].reshape(stretches, each).mean(axis=1) for name in flows])
