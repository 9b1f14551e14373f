"""An experiment's points as one grid, with the mean over its seeds."""

from typing import Any

import numpy as np
import xarray as xr
from scipy.special import stdtrit

from attractorlab.statistics.intervals import TAILS, interval_variables

_LONG_NAMES = {
    "error_probability": "probability of error P_E",
    "success_rate": "mean success rate",
}


def _mean_over_seeds(grid: xr.Dataset, measure: str) -> xr.Dataset:
    """Its interval joins Student's over the seeds with the points' own, in quadrature.

    Seeds share their signals, so more seeds do not narrow a point's own interval. One diverged
    seed makes the mean NaN, since the others alone would flatter the setting.
    """
    value, low, high = (grid[measure + end] for end in ("", "_low", "_high"))
    mean, seeds = value.mean("seed", skipna=False), grid.sizes["seed"]
    between = 0 * mean
    if seeds > 1:
        between = (
            stdtrit(seeds - 1, TAILS[1]) * value.std("seed", ddof=1, skipna=False) / seeds**0.5
        )
    # Where nothing was counted, the high end is a bound of another kind, and far too wide to add.
    above = (high - value).where(value > 0, 0).mean("seed")
    top = (mean + np.hypot(between, above)).where(mean != 0, high.max("seed"))
    bottom = mean - np.hypot(between, (value - low).mean("seed", skipna=False))
    long_name = f"{_LONG_NAMES[measure]}, over the seeds"
    return interval_variables(f"{measure}_mean", long_name, mean, bottom.clip(0), top.clip(max=1))


def gather(
    batches: list[xr.Dataset],
    name: str,
    measure: str,
    axes: dict[str, list[Any]],
    points: list[str],
) -> xr.Dataset:
    """``points`` names the point at each place of the grid, with the last axis running fastest."""
    shape, coords = tuple(map(len, axes.values())), {}
    for key, labels in axes.items():
        coords[key] = (key, labels, {"long_name": key})

    def on_grid(variable: str, missing: Any) -> xr.DataArray:
        found: dict[str, Any] = {}
        for batch in batches:
            if variable in batch:
                found |= dict(zip(batch.point.values, batch[variable].values, strict=True))
        values = np.array([found.get(point, missing) for point in points])
        return xr.DataArray(values.reshape(shape), coords, tuple(axes))

    ends = (on_grid(measure + end, np.nan) for end in ("", "_low", "_high"))
    grid = interval_variables(measure, _LONG_NAMES[measure], *ends)
    grid["reason"] = on_grid("reason", "").assign_attrs(long_name="why a point is NaN")
    described = {"experiment": name, "measure": measure}
    return grid.assign(_mean_over_seeds(grid, measure)).assign_attrs(described)
