"""Success over the start distance and the capture radius, which the paper does not give."""

import xarray as xr

from attractorlab.tracking.chase_grid import ChaseGrid
from attractorlab.tracking.experiments.best_line import best_line
from attractorlab.tracking.experiments.ensemble import StoredEnsemble
from attractorlab.tracking.experiments.searches import search_times
from attractorlab.tracking.experiments.summary import summarise
from attractorlab.tracking.labels import labelled
from attractorlab.tracking.settings import ChaseSettings, GridSettings, ScanSettings, SensorSettings


def run(
    ensemble: StoredEnsemble,
    trajectories: list[str],
    grid: GridSettings,
    scan: ScanSettings,
    search_connectivity: int,
    steps: int,
    trials: int,
    sensor: SensorSettings,
) -> xr.Dataset:
    """At each point: the grid, the levels of chance, and the typical network's best line."""
    rules, speeds = ChaseSettings(steps=steps, trials=trials, sensor=sensor), grid.step_lengths
    chases = ChaseGrid(trajectories, speeds, rules, ensemble.neurons, scan)
    found = summarise(times := ensemble.capture_times(chases, grid.connectivities, trials))
    searched = search_times(
        ensemble, trajectories, [search_connectivity], speeds, rules, scan=scan, known=times
    )
    rates = found["network_success_rate"].sel(network=ensemble.typical.number, drop=True)

    def best_at(**point: float) -> xr.Dataset:
        return best_line(ensemble.typical, rates.sel(point), rules.model_copy(update=point))

    best = xr.combine_nested(
        [
            [
                best_at(start_distance=distance, capture_radius=radius)
                for radius in scan.capture_radii
            ]
            for distance in scan.start_distances
        ],
        ["start_distance", "capture_radius"],
        data_vars="all",
        combine_attrs="override",
    )
    found = found.assign(best.data_vars).assign(search_capture_time=searched)
    return found.assign_coords(labelled(typical=ensemble.typical.number))
