"""Success over the start distance and the capture radius, which the paper does not give."""

import xarray as xr

from attractorlab.tracking.chaotic_search import ChaoticSearch
from attractorlab.tracking.grid import summarise
from attractorlab.tracking.network import CycleNetwork
from attractorlab.tracking.settings import ChaseSettings, GridSettings
from attractorlab.tracking.success import capture_times


def at_distance(
    network: xr.Dataset,
    trajectories: list[str],
    grid: GridSettings,
    start_distance: float,
    capture_radii: list[float],
    steps: int,
    trials: int,
    seed: int,
) -> xr.Dataset:
    model = CycleNetwork.from_dataset(network)
    rules = [
        ChaseSettings(start_distance=start_distance, capture_radius=r, steps=steps, trials=trials)
        for r in capture_radii
    ]

    # The radius decides only when a chase ends, so one search's known steps serve all radii.
    search = ChaoticSearch(model, grid.connectivities[0], trials, seed)

    def at(connectivity: int) -> xr.DataArray:
        row = GridSettings(connectivities=[connectivity], step_lengths=grid.step_lengths)
        runs = [capture_times(model, trajectories, row, r, seed, lambda *_: search) for r in rules]
        return xr.concat(runs, "capture_radius")

    return xr.concat([at(r) for r in grid.connectivities], "connectivity").to_dataset()


def gather(distances: list[xr.Dataset]) -> xr.Dataset:
    return summarise(xr.concat([part["capture_time"] for part in distances], "start_distance"))
