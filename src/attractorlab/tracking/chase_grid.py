"""Capture times over trajectories, connectivities and target speeds."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from attractorlab.compiled.threads import thread_map
from attractorlab.tracking.chaotic_search import ChaoticSearch
from attractorlab.tracking.controller import Controller, Search
from attractorlab.tracking.kernels.control import MISSED
from attractorlab.tracking.labels import labelled
from attractorlab.tracking.network import CycleNetwork
from attractorlab.tracking.settings import ChaseSettings, ScanSettings
from attractorlab.tracking.targets import Targets, target_paths

# (network, connectivity, trials, seed) -> search
SearchMaker = Callable[[CycleNetwork, int, int, int], Search]
CAPTURE_TIME = f"step at which the target is captured, or {MISSED} if it never is"


class ChaseGrid:
    """Every target at every speed, for any network of this many neurons to chase.

    A ``scan`` replaces the rules' start distance and capture radius by two more dimensions.
    """

    def __init__(
        self,
        targets: Targets,
        step_lengths: Sequence[float],
        rules: ChaseSettings,
        neurons: int,
        scan: ScanSettings | None = None,
    ) -> None:
        distances = scan.start_distances if scan else [rules.start_distance]
        radii = scan.capture_radii if scan else [rules.capture_radius]
        starts = [rules.model_copy(update={"start_distance": d}) for d in distances]
        paths = np.array([target_paths(targets, step_lengths, start) for start in starts])
        self._controller = Controller(
            paths.reshape(-1, *paths.shape[-2:]), radii, neurons // 4, rules.sensor
        )
        self._shape, self._scanned = (len(radii), *paths.shape[:3]), bool(scan)
        self._axes = {
            "start_distance": distances,
            "capture_radius": radii,
            "trajectory": list(targets),
        }
        self._step_lengths = step_lengths

    def capture_times(
        self,
        network: CycleNetwork,
        connectivities: Sequence[int],
        trials: int,
        seed: int,
        search: SearchMaker = ChaoticSearch,
    ) -> xr.DataArray:
        """The step of capture, or MISSED, over trajectory, connectivity, step_length and trial."""
        # A thread keeps one search, since fresh memory for each graph would add to the time.
        own = threading.local()

        def at(connectivity: int) -> Any:
            if not hasattr(own, "search"):
                own.search = search(network, connectivity, trials, seed)
            own.search.connectivity = connectivity
            return self._controller.capture_times(own.search).reshape(*self._shape, trials)

        axes = labelled(
            **self._axes,
            connectivity=connectivities,
            step_length=self._step_lengths,
            trial=range(trials),
        )
        values = np.stack(thread_map(at, connectivities), axis=3).swapaxes(0, 1)
        times = xr.DataArray(values, axes, list(axes), "capture_time", {"long_name": CAPTURE_TIME})
        return times if self._scanned else times.isel(start_distance=0, capture_radius=0)


def rate_of(times: xr.DataArray) -> xr.DataArray:
    rate = (times != MISSED).mean("trial").rename("success_rate")
    return rate.assign_attrs(long_name="success rate")
