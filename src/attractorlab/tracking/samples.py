"""Sample chases, step by step (Figs. 9 and 10)."""

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from attractorlab.tracking.chaotic_search import ChaoticSearch
from attractorlab.tracking.controller import MISSED, Chasers, Search, chase
from attractorlab.tracking.labels import labelled
from attractorlab.tracking.network import CycleNetwork
from attractorlab.tracking.settings import ChaseSettings, SampleSettings
from attractorlab.tracking.stored_targets import StoredTargets, as_targets
from attractorlab.tracking.targets import target_paths

# The examples' places among the captures, from the quickest to the slowest.
_QUANTILES = (0.5, 0.25, 0.9)
_MOST_TRIALS = 100


class Recorded:
    """A search that notes each trial's path after one target."""

    def __init__(self, search: Search, trials: int, steps: int) -> None:
        self.search, self.connectivity, self.units = search, search.connectivity, search.units
        self.position = np.full((trials, steps + 1, 2), np.nan)
        self.recalling = np.zeros((trials, steps + 1), bool)

    def start(self, chasers: Chasers) -> None:
        self.search.start(chasers)
        self.position[:, 0] = 0

    def advance(self, chasers: Chasers, time: int) -> None:
        self.recalling[chasers["trial"], time] = chasers["matched"]
        self.search.advance(chasers, time)
        reached = [chasers["x"] + chasers["dx"], chasers["y"] + chasers["dy"]]
        self.position[chasers["trial"], time] = np.transpose(reached) / self.units


def _examples(times: NDArray[np.int16]) -> list[int]:
    captures = sorted(np.flatnonzero(times != MISSED).tolist(), key=times.__getitem__)
    spread = [captures[int(share * len(captures))] for share in _QUANTILES if captures]
    ranked = dict.fromkeys([*spread, *captures, *range(len(times))])
    return list(ranked)[: len(_QUANTILES)]


def run(
    network: xr.Dataset,
    targets: StoredTargets,
    settings: SampleSettings,
    rules: ChaseSettings,
    seed: int,
) -> xr.Dataset:
    """For each target, a typical, a quick and a slow capture, or misses if there are too few."""
    chased, trials = as_targets(targets), min(rules.trials, _MOST_TRIALS)
    search = ChaoticSearch(CycleNetwork.from_dataset(network), settings.connectivity, trials, seed)
    found = []
    for path in target_paths(chased, [settings.step_length], rules):
        record = Recorded(search, trials, rules.steps)
        (times,) = chase(record, path, rules.capture_radius, trials)
        shown = _examples(times)
        variables = {
            "target": (("time", "axis"), path[0], "target's position"),
            "position": (("example", "time", "axis"), record.position[shown], "object's position"),
            "recalling": (("example", "time"), record.recalling[shown], "step taken at r = N − 1"),
            "capture_time": ("example", times[shown], f"step of capture, or {MISSED} for none"),
            "trial": ("example", shown, "random initial state"),
            "success_rate": ((), np.mean(times != MISSED), "success rate"),
        }
        named = {k: (d, v, {"long_name": text}) for k, (d, v, text) in variables.items()}
        found.append(xr.Dataset(named))
    return xr.concat(found, "trajectory", data_vars="all").assign_coords(
        labelled(
            trajectory=list(chased),
            time=range(rules.steps + 1),
            axis=["x", "y"],
            connectivity=settings.connectivity,
            step_length=settings.step_length,
            start_distance=rules.start_distance,
            capture_radius=rules.capture_radius,
        )
    )
