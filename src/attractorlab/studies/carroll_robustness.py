"""Carroll's claims judged again, on a coarser grid, with another reservoir or assumption."""

from functools import cache

import xarray as xr

from attractorlab.claims.carroll import CLAIMS, PAPER, Evidence
from attractorlab.claims.verdicts import judge
from attractorlab.identification.delay_sweeps import (
    extract_coefficients,
    sweep_added_delay,
    sweep_delay,
)
from attractorlab.identification.gather import gather
from attractorlab.identification.methods import score_methods
from attractorlab.identification.settings import Setup
from attractorlab.identification.tuning import sweep_time_constant
from attractorlab.reservoir.selection import select_network
from attractorlab.reservoir.settings import SelectionSettings
from attractorlab.signals.flow import Flow, Sampling
from attractorlab.studies.settings import RobustnessSettings

# What the criteria ask for.
_ADDED_DELAYS, _NOISE, _METHODS = [0, 2, 4], [0, 0.2], ["cubic", "sigmoid", "density"]


def judge_variant(
    signals: xr.Dataset,
    statistics: xr.Dataset,
    lyapunov: xr.Dataset,
    nodes: int,
    flow: Flow,
    sampling: Sampling,
    selection: SelectionSettings,
    setup: Setup,
    grid: RobustnessSettings,
    delay_rule: str,
) -> xr.Dataset:
    signals, length = signals.isel(section=slice(grid.sections)), signals.sizes["time"]
    dynamics, readout, comparison, seed = (
        setup.dynamics,
        setup.readout,
        setup.comparison,
        setup.seed,
    )
    selection = selection.model_copy(update={"candidates": grid.candidates})

    @cache
    def network(size: int) -> xr.Dataset:
        return select_network(size, flow, sampling, length, selection, dynamics, readout, seed)

    coefficients = extract_coefficients(
        signals, network(nodes), dynamics, readout, comparison.normalise
    )

    def point(
        methods: list[str], samples: int = length, size: int = nodes, noise: float = 0
    ) -> xr.Dataset:
        known = coefficients if (samples, size, noise) == (length, nodes, 0) else None
        return score_methods(
            signals, statistics, network(size), setup, methods, samples, noise, known
        )

    cubic = _METHODS[:1]
    scores = {
        "delay": sweep_delay(
            coefficients, coefficients.delay.values.tolist(), comparison.distance, seed
        ),
        "added_delay": sweep_added_delay(coefficients, statistics, _ADDED_DELAYS, comparison, seed),
        "length": gather(
            [point(_METHODS, samples=n) for n in grid.lengths], "length", grid.lengths, _METHODS
        ),
        "nodes": gather([point(cubic, size=m) for m in grid.nodes], "nodes", grid.nodes, cubic),
        "noise": gather([point(cubic, noise=level) for level in _NOISE], "noise", _NOISE, cubic),
    }
    training = sweep_time_constant(
        signals, network(nodes), grid.tuning, dynamics, readout, comparison.normalise, seed
    )
    return judge(
        PAPER, CLAIMS, Evidence(statistics, lyapunov, training, scores, delay_rule=delay_rule), {}
    )
