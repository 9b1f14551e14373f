"""A recording over time, and where it changed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from attractorlab.figures.recordings.labels import short
from attractorlab.figures.style import BLUE, PAGE, RED, Plate, panels, styled

MOST_CHANNELS = 8
_COLUMNS = 2000  # a longer signal is drawn as the range within each of these
_CLOSE_UP = 300


def _trace(axes: Any, times: Any, values: Any) -> None:
    if len(times) <= 2 * _COLUMNS:
        axes.plot(times, values, color=BLUE, linewidth=0.6)
    else:
        starts = np.linspace(0, len(times), _COLUMNS, endpoint=False, dtype=int)
        low, high = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
        axes.fill_between(times[starts], low, high, color=BLUE, linewidth=0.3)
    axes.margins(x=0)


def _time_label(recording: xr.DataArray) -> str:
    return "time (s)" if "units" in recording["time"].attrs else "sample"


@styled
def draw(recording: xr.DataArray) -> Plate:
    shown = recording.isel(channel=slice(MOST_CHANNELS))
    count, times = shown.sizes["channel"], shown["time"].values
    figure, grid = panels(
        count,
        2,
        width=PAGE,
        height=0.8 + 1.2 * count,
        squeeze=False,
        sharex="col",
        width_ratios=[2, 1],
    )
    for (whole, start), name, values in zip(
        grid, shown["channel"].values, shown.values.T, strict=True
    ):
        _trace(whole, times, values)
        _trace(start, times[:_CLOSE_UP], values[:_CLOSE_UP])
        whole.set_ylabel(short(name, 20))
    grid[0, 0].set_title(short(recording.attrs["source"], 60))
    grid[0, 1].set_title(f"the first {min(_CLOSE_UP, len(times))} samples")
    for axes in grid[-1]:
        axes.set_xlabel(_time_label(recording))
    found = f"{count} of {recording.sizes['channel']} channels, with {len(times):,} samples each."
    return Plate(figure, "The recording as it was read", found)


@styled
def draw_changes(recording: xr.DataArray, changes: Sequence[float]) -> Plate:
    """``changes`` are in the units of the recording's time."""
    shown = recording.isel(channel=slice(MOST_CHANNELS))
    count = shown.sizes["channel"]
    figure, grid = panels(count, width=PAGE, height=0.8 + 1.2 * count, squeeze=False, sharex=True)
    for (axes,), name, values in zip(grid, shown["channel"].values, shown.values.T, strict=True):
        _trace(axes, shown["time"].values, values)
        axes.set_ylabel(short(name, 20))
        for time in changes:
            axes.axvline(time, color=RED, linewidth=1.5)
    found = f"{len(changes) or 'no'} change{'' if len(changes) == 1 else 's'} found"
    grid[0, 0].set_title(f"{short(recording.attrs['source'], 60)}: {found}")
    grid[-1, 0].set_xlabel(_time_label(recording))
    return Plate(figure, "Where the dynamics changed", f"{found.capitalize()}.")
