"""Figs. 11 and 13: success grids as surfaces."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from attractorlab.figures.li_nara.shared import (
    CONNECTIVITY,
    SPEED,
    SUCCESS,
    assumed,
    preferred,
    spoken,
)
from attractorlab.figures.style import HEAT, Plate, panels, styled


def _surfaces(grid: xr.Dataset, names: list[str]) -> Figure:
    size = {"width": 0.9 + 3.15 * len(names), "height": 3.1}
    options: dict[str, Any] = {"squeeze": False, "subplot_kw": {"projection": "3d"}, **size}
    figure, (row,) = panels(1, len(names), **options)
    colouring: dict[str, Any] = {"cmap": HEAT, "norm": Normalize(0, 1)}
    connectivity, speed = np.meshgrid(grid["connectivity"], grid["step_length"], indexing="ij")
    for axes, letter, name in zip(row, "ab", names, strict=False):
        rate = grid["success_rate"].sel(trajectory=name).values
        if min(rate.shape) > 1:
            mesh = {"rstride": 1, "cstride": 1, "antialiased": False, "rasterized": True}
            axes.plot_surface(connectivity, speed, rate, linewidth=0, **mesh, **colouring)
        else:
            axes.scatter(connectivity, speed, rate, c=rate.ravel(), **colouring)
        axes.set(xlabel=CONNECTIVITY, ylabel=SPEED, zlim=(0, 1))
        axes.zaxis.set_rotate_label(False)
        axes.set_zlabel(SUCCESS, rotation=90)
        axes.set_title(f"({letter}) {name}" if len(names) > 1 else name)
        axes.view_init(elev=28, azim=40)
        axes.set_box_aspect((4, 4, 2.8), zoom=0.86)
        axes.tick_params(pad=0)
        for axis in (axes.xaxis, axes.yaxis, axes.zaxis):
            axis.labelpad = -2
            axis.set_pane_color("none")
    figure.colorbar(ScalarMappable(**colouring), ax=row, shrink=0.6, label=SUCCESS)
    return figure


def _method(grid: xr.Dataset) -> str:
    return f"Each point is {grid.sizes['trial']} trials. {assumed(grid)}"


@styled
def draw_circle(grid: xr.Dataset) -> Plate:
    (name,) = preferred(grid, ["circle"])
    means = grid["success_rate"].sel(trajectory=name).mean("step_length")
    return Plate(
        _surfaces(grid, [name]),
        f"Success on {spoken(name)}",
        f"Success averages {means.mean().item():.2f} over the grid. It is highest at r = "
        f"{means.idxmax().item():g} ({means.max().item():.2f}) and lowest at r = "
        f"{means.idxmin().item():g} ({means.min().item():.2f}). {_method(grid)}",
        "Success on the circle is significantly high, and depends on r and on the target's speed.",
    )


@styled
def draw_lines(grid: xr.Dataset) -> Plate:
    names = preferred(grid, ["LT2", "LT6"])
    means = grid["success_rate"].mean(["connectivity", "step_length"])
    found = " and ".join(f"{means.sel(trajectory=n).item():.2f} on {spoken(n)}" for n in names)
    lines = means.drop_sel(trajectory="circle", errors="ignore")
    best = (
        f" The best line is {lines.idxmax().item()} ({lines.max().item():.2f})."
        if len(lines)
        else ""
    )
    return Plate(
        _surfaces(grid, names),
        "Success on lines",
        f"Success averages {found}.{best} {_method(grid)}",
        "On lines success falls rapidly with the target's speed and is below that on the circle, "
        "though on some, such as LT6, it is excellent.",
    )
