"""Each cell's success rate and its interval, from an ensemble's capture times."""

import numpy as np
import xarray as xr

from attractorlab.statistics.intervals import interval_variables, wilson
from attractorlab.tracking.chase_grid import rate_of
from attractorlab.tracking.kernels.control import MISSED
from attractorlab.tracking.labels import labelled


def summarise(times: xr.DataArray) -> xr.Dataset:
    """The capture times, with each cell's success rate, mean time and rate in each network.

    Trials of one network resemble each other. So Wilson's interval is taken for the number of
    independent trials that would scatter as much as the networks do, at most the true number.
    """
    numbers, sizes = np.unique(times["trial_network"], return_counts=True)
    own = [rate_of(times.isel(trial=times["trial_network"].values == n)) for n in numbers]
    each = xr.concat(own, "network").assign_coords(labelled(network=numbers))
    rate, trials = rate_of(times), times.sizes["trial"]
    scatter = np.tensordot((sizes / trials) ** 2, (each - rate).values ** 2, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        independent = (rate * (1 - rate)).values * (1 - 1 / len(numbers)) / scatter
    effective = np.where(independent > 0, np.minimum(independent, trials), trials)
    captures = (times != MISSED).sum("trial")
    mean_time = times.sum("trial", dtype=int) / captures.where(captures > 0)
    times.encoding = each.encoding = {"zlib": True, "complevel": 1}
    return interval_variables(
        "success_rate", "success rate", rate, *wilson(rate, effective)
    ).assign(
        mean_capture_time=mean_time.assign_attrs(long_name="mean steps to capture, when captured"),
        capture_time=times,
        network_success_rate=each.assign_attrs(long_name="success rate in one network's trials"),
    )
