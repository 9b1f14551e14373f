"""A network's best line at its best connectivity, measured again on trials that chose nothing."""

import xarray as xr

from attractorlab.statistics.randomness import stream
from attractorlab.tracking.chase_grid import ChaseGrid
from attractorlab.tracking.experiments.ensemble import Member
from attractorlab.tracking.kernels.control import MISSED
from attractorlab.tracking.labels import described, labelled
from attractorlab.tracking.settings import ChaseSettings


def best_line(member: Member, rates: xr.DataArray, rules: ChaseSettings) -> xr.Dataset:
    """From its success over trajectory, connectivity and step_length. Empty without a line."""
    means = rates.drop_sel(trajectory="circle", errors="ignore").mean("step_length")
    if not means.size:
        return xr.Dataset()
    best = means.isel(means.argmax(...))
    line, connectivity = best["trajectory"].item(), best["connectivity"].item()
    chases = ChaseGrid([line], [*rates["step_length"].values], rules, member.network.neurons)
    seed = int(stream(member.seed, "fresh trials").integers(2**63))
    times = chases.capture_times(member.network, [connectivity], rules.trials, seed)
    success = (times.values[0, 0] != MISSED).mean(axis=0)
    return described(
        labelled(fresh_trial=range(rules.trials)),
        best_line=((), line, "the line with the most success, at any one r"),
        best_connectivity=((), connectivity, "that r"),
        best_success=("fresh_trial", success, "share of the speeds at which it is captured"),
    )
