"""Does chaos beat noise? Every search on the same targets, with intervals."""

import numpy as np
import xarray as xr

from attractorlab.statistics.intervals import resample_counts, with_interval
from attractorlab.tracking.chaotic_search import ChaoticSearch
from attractorlab.tracking.controller import MISSED
from attractorlab.tracking.controls import OTHER_SEARCHES, Blind
from attractorlab.tracking.labels import labelled
from attractorlab.tracking.network import CycleNetwork
from attractorlab.tracking.settings import ChaseSettings, GridSettings
from attractorlab.tracking.success import capture_times


def compare(
    network: xr.Dataset,
    trajectories: list[str],
    connectivities: list[int],
    step_lengths: list[float],
    rules: ChaseSettings,
    seed: int,
) -> xr.Dataset:
    """Success and time to capture, over ``search`` and ``family`` (the circle, and the lines)."""
    model = CycleNetwork.from_dataset(network)
    searches = {
        **{f"chaos, r = {r}": (ChaoticSearch, r) for r in connectivities},
        **{name: (search, 1) for name, search in OTHER_SEARCHES.items()},
        **{f"chance: random quadrant, r = {r}": (Blind, r) for r in connectivities},
    }
    runs = []
    for search, connectivity in searches.values():
        grid = GridSettings(connectivities=[connectivity], step_lengths=step_lengths)
        run = capture_times(model, trajectories, grid, rules, seed, search)
        runs.append(run.squeeze("connectivity", drop=True))
    times = xr.concat(runs, "search").assign_coords(labelled(search=list(searches)))

    family = xr.where(times["trajectory"] == "circle", "circle", "lines").rename("family")
    counts = xr.DataArray(resample_counts(rules.trials, seed, "trials"), dims=("resample", "trial"))

    def resampled(values: xr.DataArray) -> xr.DataArray:
        return xr.dot(values.groupby(family).mean(), counts, dim="trial") / rules.trials

    at_speed = resampled(times != MISSED)
    rate = at_speed.mean("step_length")
    with np.errstate(invalid="ignore"):
        duration = resampled(times.where(times != MISSED, 0)).mean("step_length") / rate
    advantage = rate - rate.isel(search=0, drop=True)
    dataset = xr.merge(
        [
            times.to_dataset(),
            with_interval("success_rate", "success rate", rate),
            with_interval("success_at_speed", "success rate at each step length", at_speed),
            with_interval("mean_capture_time", "mean steps to capture, when captured", duration),
            with_interval("advantage", "success rate less that of the first search", advantage),
        ],
        compat="equals",
        combine_attrs="override",
    )
    return dataset.assign_coords(labelled(family=dataset["family"].values.tolist()))
