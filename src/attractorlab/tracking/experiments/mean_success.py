"""The success rate as one number, for a user's experiments."""

import xarray as xr

from attractorlab.statistics.intervals import resampled_mean, with_interval
from attractorlab.tracking.chase_grid import ChaseGrid
from attractorlab.tracking.experiments.ensemble import random_ensemble
from attractorlab.tracking.kernels.control import MISSED
from attractorlab.tracking.settings import MeanSuccessSettings


def mean_success(settings: MeanSuccessSettings, seed: int) -> xr.Dataset:
    """Over the coarse grid and the trajectories, with an interval that resamples networks."""
    ensemble = random_ensemble(settings.network, settings.ensemble_size, seed)
    grid, rules = settings.coarse_grid, settings.chase
    chases = ChaseGrid(settings.trajectories, grid.step_lengths, rules, ensemble.neurons)
    times = ensemble.capture_times(chases, grid.connectivities, rules.trials)
    each = (times != MISSED).mean(["trajectory", "connectivity", "step_length"])
    rate = resampled_mean(each, "trial", seed, within="trial_network")
    return with_interval("success_rate", "success rate", rate).reset_coords(drop=True)
