"""Figs. 5 and 6: the object's free motion."""

import xarray as xr
from matplotlib.figure import Figure

from attractorlab.figures.li_nara.shared import CHAOS, MEMORY, as_plane
from attractorlab.figures.style import BLACK, Plate, panels, styled

_JUDGED_STEPS = 50


def _path(motion: xr.Dataset, colour: str, marker: str) -> Figure:
    x, y = motion["position"].isel(trial=0).values.T
    figure, axes = panels(height=3.3)
    axes.plot(x, y, color=colour, linewidth=0.8, marker=marker, markersize=2)
    axes.plot(0, 0, "o", color=BLACK, markerfacecolor="white", markersize=5, label="start")
    axes.plot(x[-1], y[-1], "s", color=BLACK, label=f"step {len(x) - 1}")
    axes.set_title(f"$r$ = {motion['connectivity'].item()}")
    as_plane(axes)
    axes.legend()
    return figure


def _straightness(motion: xr.Dataset) -> str:
    early = motion["straightness"].sel(time=_JUDGED_STEPS, method="nearest")
    return (
        f"One run from a random state at r = {motion['connectivity'].item()}. Over "
        f"{early.size} such runs, net displacement is {early.mean().item():.2f} of the path's "
        f"length after {early['time'].item()} steps."
    )


@styled
def draw_monotonic(motions: xr.Dataset) -> Plate:
    motion = motions.isel(connectivity=-1).sel(time=slice(_JUDGED_STEPS))
    return Plate(
        _path(motion, MEMORY, "o"),
        "Monotonic motion",
        _straightness(motion),
        "At r = 399 the object settles into one diagonal motion after a few steps.",
    )


@styled
def draw_chaotic(motions: xr.Dataset) -> Plate:
    motion = motions.isel(connectivity=0)
    return Plate(
        _path(motion, CHAOS, ""),
        "Chaotic motion",
        _straightness(motion),
        "At r = 40 the object moves chaotically.",
    )
