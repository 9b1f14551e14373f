"""Does chaos beat chance, and noise? Each search on the same targets, with intervals."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from attractorlab.statistics.intervals import resampled_mean, with_interval
from attractorlab.tracking.chaotic_search import ChaoticSearch
from attractorlab.tracking.chase_grid import ChaseGrid, SearchMaker
from attractorlab.tracking.experiments.ensemble import Ensemble, StoredEnsemble
from attractorlab.tracking.kernels.control import MISSED
from attractorlab.tracking.labels import labelled
from attractorlab.tracking.other_searches import OTHER_SEARCHES, Still
from attractorlab.tracking.sensor import BLIND
from attractorlab.tracking.settings import ChaseSettings, ScanSettings


def search_times(
    ensemble: Ensemble,
    trajectories: Sequence[str],
    connectivities: Sequence[int],
    step_lengths: Sequence[float],
    rules: ChaseSettings,
    others: bool = False,
    scan: ScanSettings | None = None,
    known: xr.DataArray | None = None,
) -> xr.DataArray:
    """Capture times over ``search``: chaos, the ``others`` if asked, and the levels of chance.

    Those of chaos may be ``known`` already, at some connectivities.
    """
    seeing, blind = (
        ChaseGrid(trajectories, step_lengths, own, ensemble.neurons, scan)
        for own in (rules, rules.model_copy(update={"sensor": BLIND}))
    )
    searches = {
        **{f"chaos, r = {r}": (seeing, r, ChaoticSearch) for r in connectivities},
        **{name: (seeing, 1, search) for name, search in OTHER_SEARCHES.items() if others},
        "chance: standing still": (seeing, 1, Still),
        **{f"chance: random quadrant, r = {r}": (blind, r, ChaoticSearch) for r in connectivities},
    }

    def times_of(chases: ChaseGrid, r: int, search: SearchMaker) -> xr.DataArray:
        is_chaos = chases is seeing and search is ChaoticSearch
        if is_chaos and known is not None and r in known["connectivity"]:
            return known.sel(connectivity=r, drop=True)
        found = ensemble.capture_times(chases, [r], rules.trials, search)
        return found.isel(connectivity=0, drop=True)

    runs = [times_of(*search) for search in searches.values()]
    times = xr.concat(runs, "search", coords="minimal", compat="override")
    return times.assign_coords(
        labelled(search=list(searches), search_connectivity=connectivities[0])
    )


def compare(
    ensemble: StoredEnsemble,
    trajectories: list[str],
    connectivities: list[int],
    step_lengths: list[float],
    rules: ChaseSettings,
    others: bool,
) -> xr.Dataset:
    """Success and time to capture, over ``search`` and ``family`` (the circle, and the lines)."""
    times = search_times(ensemble, trajectories, connectivities, step_lengths, rules, others)
    family = xr.where(times["trajectory"] == "circle", "circle", "lines").rename("family")

    def resampled(values: xr.DataArray) -> xr.DataArray:
        means = values.groupby(family).mean()
        return resampled_mean(means, "trial", ensemble.seed, within="trial_network")

    at_speed = resampled(times != MISSED)
    rate = at_speed.mean("step_length")
    with np.errstate(invalid="ignore"):
        duration = resampled(times).mean("step_length") / rate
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
