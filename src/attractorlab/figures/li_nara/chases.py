"""Figs. 9 and 10: sample chases, coloured by memory or chaos."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle

from attractorlab.figures.li_nara.shared import CHAOS, MEMORY, as_plane, assumed, preferred, spoken
from attractorlab.figures.style import BLACK, GREY, Plate, panels, styled


def played(chase: xr.Dataset) -> xr.Dataset:
    """One chase, up to its last step."""
    return chase.isel(time=chase["position"].notnull().all("axis"))


def segments(points: Any) -> Any:
    return np.stack([points[:-1], points[1:]], axis=1)


def plot_chase(axes: Axes, chase: xr.Dataset) -> str:
    """Draws one chase, and says how it ended."""
    chase = played(chase)
    position, target = chase["position"].values, chase["target"].values
    axes.plot(*target.T, "--", color=GREY, linewidth=1)
    colours = np.where(chase["recalling"].values[1:], MEMORY, CHAOS).tolist()
    axes.add_collection(LineCollection(segments(position), colors=colours, capstyle="round"))
    starts = np.transpose([position[0], target[0]])
    axes.plot(*starts, "o", color=BLACK, markerfacecolor="white", markersize=5)
    axes.add_patch(Circle(target[-1], chase["capture_radius"].item(), color=GREY, alpha=0.3, lw=0))
    axes.plot(*target[-1], "*", color=BLACK, markersize=7)
    as_plane(axes)
    steps = len(position) - 1
    return f"captured at step {steps}" if chase["capture_time"] else f"lost by step {steps}"


def add_key(figure: Figure, columns: int) -> None:
    marker: dict[str, Any] = {"color": BLACK, "linestyle": ""}
    keys = [
        Line2D([], [], color=MEMORY, label="object, in memory"),
        Line2D([], [], color=CHAOS, label="object, in chaos"),
        Line2D([], [], color=GREY, linestyle="--", label="target"),
        Line2D([], [], marker="o", mfc="white", markersize=5, label="starts", **marker),
        Line2D([], [], marker="*", markersize=7, label="target at the end", **marker),
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=columns, columnspacing=1)


def _plate(chases: xr.Dataset, wanted: str, reported: str) -> Plate:
    (name,) = preferred(chases, [wanted])
    chase = chases.sel(trajectory=name).isel(example=0)
    figure, axes = panels(height=3.7)
    ending = plot_chase(axes, chase)
    axes.set_title(f"{name}: {ending}")
    add_key(figure, 3)
    which = "A capture of median duration" if chase["capture_time"] else "A miss"
    return Plate(
        figure,
        f"A chase along {spoken(name)}",
        f"{which}, at r = {chase['connectivity'].item()} and SL = "
        f"{chase['step_length'].item():g}, where {chase['success_rate'].item():.0%} succeed: "
        f"{ending}, with {1 - played(chase)['recalling'][1:].mean().item():.0%} of its steps in "
        f"chaos. The grey disc is the capture radius. {assumed(chases)}",
        reported,
    )


@styled
def draw_circle(chases: xr.Dataset) -> Plate:
    return _plate(chases, "circle", "The object captures a target that moves on a circle.")


@styled
def draw_line(chases: xr.Dataset) -> Plate:
    return _plate(chases, "LT6", "The object captures a target that moves on a line.")
