"""Joining the points of a sweep into the curves that are published."""

from collections.abc import Sequence
from typing import Any

import xarray as xr

from attractorlab.identification.scores import LONG_NAMES, published


def _stacked(scores: Sequence[xr.Dataset], dimension: str, labels: Sequence[Any]) -> xr.Dataset:
    along = xr.DataArray(list(labels), dims=dimension, attrs={"long_name": LONG_NAMES[dimension]})
    return xr.concat(scores, along, data_vars="all", join="exact", combine_attrs="drop_conflicts")


def gather(
    points: list[xr.Dataset],
    dimension: str,
    values: Sequence[int | float],
    methods: list[str],
    features: Sequence[xr.Dataset] = (),
) -> xr.Dataset:
    """One sweep's curve. Only the sweep over ``length`` has every method in its headline.

    ``features`` are the same sweep for more methods.
    """
    ours = _stacked([point.sel({"method": methods}) for point in points], dimension, values)
    each = [sweep[["resampled", "confusion", "pair_error"]] for sweep in (ours, *features)]
    scores = xr.concat(each, "method", data_vars="all", join="exact")
    return published(scores) if dimension == "length" else published(scores, method=methods[0])


def gather_grid(points: list[xr.Dataset], lengths: list[int], noise: list[float]) -> xr.Dataset:
    """Every method's P_E over length and noise. The points run through the noise levels first."""
    rows = [points[first : first + len(noise)] for first in range(0, len(points), len(noise))]
    return _stacked([_stacked(row, "noise", noise) for row in rows], "length", lengths)
