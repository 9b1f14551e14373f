"""The success grid and the sample chases of a user's target."""

from pathlib import Path

import xarray as xr

from attractorlab.tracking.chase_grid import ChaseGrid
from attractorlab.tracking.experiments.ensemble import StoredEnsemble
from attractorlab.tracking.experiments.samples import samples_of
from attractorlab.tracking.experiments.summary import summarise
from attractorlab.tracking.settings import ChaseSettings, GridSettings, SampleSettings
from attractorlab.tracking.waypoints import read_waypoints


def grid(
    ensemble: StoredEnsemble, name: str, path: Path, grid: GridSettings, rules: ChaseSettings
) -> xr.Dataset:
    target = {name: read_waypoints(path, rules.capture_radius)}
    chases = ChaseGrid(target, grid.step_lengths, rules, ensemble.neurons)
    return summarise(ensemble.capture_times(chases, grid.connectivities, rules.trials))


def samples(
    ensemble: StoredEnsemble, name: str, path: Path, cell: SampleSettings, rules: ChaseSettings
) -> xr.Dataset:
    target = {name: read_waypoints(path, rules.capture_radius)}
    return samples_of(ensemble.typical, target, cell, rules)
