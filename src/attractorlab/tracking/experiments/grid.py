"""The success grid (Figs. 11 to 13): blocks of capture times, and the file that gathers them."""

import xarray as xr

from attractorlab.tracking.chase_grid import CAPTURE_TIME, ChaseGrid, rate_of
from attractorlab.tracking.experiments.best_line import best_line
from attractorlab.tracking.experiments.ensemble import StoredEnsemble
from attractorlab.tracking.experiments.summary import summarise
from attractorlab.tracking.labels import labelled
from attractorlab.tracking.settings import ChaseSettings, GridSettings

_LINES_OF_FIG_13 = ("LT2", "LT6")


def block(
    ensemble: StoredEnsemble, trajectories: list[str], grid: GridSettings, rules: ChaseSettings
) -> xr.Dataset:
    """The ensemble's capture times, and all the trials of the typical network on two lines."""
    chases = ChaseGrid(trajectories, grid.step_lengths, rules, ensemble.neurons)
    times = ensemble.capture_times(chases, grid.connectivities, rules.trials)
    # Others stand in for lines that the config leaves out.
    lines = sorted(trajectories, key=lambda name: (name not in _LINES_OF_FIG_13, name == "circle"))
    shown = [name for name in lines[:2] if name != "circle"] or lines
    _, network, seed = ensemble.typical
    chases = ChaseGrid(shown, grid.step_lengths, rules, ensemble.neurons)
    typical = chases.capture_times(network, grid.connectivities, rules.trials, seed)
    typical = typical.rename(trajectory="line", trial="typical_trial")
    typical.attrs["long_name"] = f"{CAPTURE_TIME}, in the typical network"
    return xr.Dataset({"capture_time": times, "typical_capture_time": typical})


def gather(ensemble: StoredEnsemble, blocks: list[xr.Dataset], rules: ChaseSettings) -> xr.Dataset:
    """Also measures each network's best line again."""
    joined = xr.concat(blocks, "connectivity", data_vars="all", coords="minimal", compat="override")
    grid, typical = summarise(joined["capture_time"]), joined["typical_capture_time"]
    typical.encoding = grid["capture_time"].encoding
    rate = rate_of(typical.rename(typical_trial="trial"))
    grid = grid.assign(
        typical_capture_time=typical,
        typical_success_rate=rate.assign_attrs(long_name="success rate of the typical network"),
    )
    rates = grid["network_success_rate"]
    best = [best_line(m, rates.sel(network=m.number), rules) for m in ensemble.members]
    return grid.assign(ensemble.stacked(best).data_vars).assign_coords(
        labelled(typical=ensemble.typical.number)
    )
