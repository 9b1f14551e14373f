"""Choosing A and W: the best of many random networks (Carroll's section IV)."""

import numpy as np
import xarray as xr

from attractorlab.compiled.threads import thread_map
from attractorlab.reservoir.driver import NARROW
from attractorlab.reservoir.fitting import fit_states, states_folded
from attractorlab.reservoir.model import Reservoir
from attractorlab.reservoir.readout import fitted_rows
from attractorlab.reservoir.settings import NodeSettings, ReadoutSettings, SelectionSettings
from attractorlab.signals.flow import Flow, Sampling
from attractorlab.signals.integrate import integrate
from attractorlab.signals.sections import normalised


def select_network(
    nodes: int,
    flow: Flow,
    sampling: Sampling,
    length: int,
    selection: SelectionSettings,
    dynamics: NodeSettings,
    readout: ReadoutSettings,
    seed: int,
) -> xr.Dataset:
    """The network with the least training error when its target is its input, ``flow``'s signal."""
    signal = normalised(integrate({selection.flow: flow}, length, sampling))
    rows = fitted_rows(length, readout.transient, readout.max_delay)
    options = dynamics.options("cubic") | selection.model_dump(exclude={"candidates", "flow"})

    def candidate(number: int) -> Reservoir:
        return Reservoir.random(nodes, seed, candidate=number, **options)

    def training_errors(first: int) -> list[float]:
        numbers = range(first, min(first + NARROW, selection.candidates))
        circuits = [candidate(number).circuit for number in numbers]
        copies, delays = signal.repeat(len(numbers), axis=0), np.zeros((len(numbers), 1), np.intp)
        blocks = states_folded(circuits, copies, rows)
        fit = fit_states(circuits[0], blocks, copies, delays, rows, readout.ridge)
        return fit.training_error[:, 0].tolist()

    errors = np.concatenate(thread_map(training_errors, range(0, selection.candidates, NARROW)))
    if np.isnan(errors).all():
        raise candidate(0).divergence(f"flow {selection.flow}, with every candidate network")
    described = {"long_name": "training error E_T of each candidate; NaN if it diverged"}
    best = candidate(int(np.nanargmin(errors)))
    return best.to_dataset().assign(training_error=("candidate", errors, described))
