"""Joining scores into the curves that are published."""

from collections.abc import Sequence
from typing import Any

import xarray as xr

from attractorlab.statistics.intervals import with_interval

DELAY_RULES = ("own", "common")
_LONG_NAMES = {
    "added_delay": "added delay τ_add (samples)",
    "delay": "delay τ of the target (samples)",
    "delay_rule": "each system's own τi, or a common one",
    "length": "samples N in a section",
    "method": "method",
    "nodes": "nodes M",
    "noise": "noise deviation over signal deviation",
}


def stacked(scores: Sequence[xr.Dataset], dimension: str, labels: Sequence[Any]) -> xr.Dataset:
    along = xr.DataArray(list(labels), dims=dimension, attrs={"long_name": _LONG_NAMES[dimension]})
    return xr.concat(scores, along, data_vars="all", join="exact", combine_attrs="drop_conflicts")


def published(scores: xr.Dataset, **headline: Any) -> xr.Dataset:
    """Add ``error_probability`` and its interval: default starts, own delays and ``headline``."""
    main = scores.resampled.isel(reading=0, delay_rule=0, drop=True, missing_dims="ignore")
    curve = with_interval(
        "error_probability", "probability of error P_E", main.sel(headline, drop=True)
    )
    # With no error seen, every resample says 0; the rule of three bounds it instead.
    high = curve.error_probability_high
    curve["error_probability_high"] = high.where(high > 0, min(1, 3 / scores.sections))
    return scores.assign(curve)


def gather(
    points: list[xr.Dataset], dimension: str, values: Sequence[int | float], methods: list[str]
) -> xr.Dataset:
    """One sweep's curve. Only the sweep over ``length`` has every method in its headline."""
    scores = stacked([point.sel({"method": methods}) for point in points], dimension, values)
    return published(scores) if dimension == "length" else published(scores, method=methods[0])


def gather_grid(
    points: list[list[xr.Dataset]], lengths: list[int], noise: list[float]
) -> xr.Dataset:
    """Every method's P_E over length and noise, from a list of points for each length."""
    return published(stacked([stacked(row, "noise", noise) for row in points], "length", lengths))
