"""Curves of the error probability P_E, as Carroll's figures and the studies draw them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from attractorlab.figures.style import (
    BLACK,
    BLUE,
    COLUMN,
    GREEN,
    GREY,
    ORANGE,
    PAGE,
    PURPLE,
    band,
    panels,
    plain,
)
from attractorlab.statistics.intervals import with_interval

METHODS = {
    "cubic": {"label": "cubic nodes", "color": BLUE, "marker": "o"},
    "sigmoid": {"label": "sigmoid nodes", "color": ORANGE, "marker": "s"},
    "density": {"label": "density method", "color": GREEN, "marker": "D"},
    "control": {"label": "control", "color": PURPLE, "marker": "P"},
    "signal_distances": {"label": "signal_distances", "color": BLACK, "marker": "*"},
}
NO_ERRORS = "no errors seen: upper bound"


def error_curve(axes: Axes, resampled: xr.DataArray, sections: int, **line: Any) -> None:
    """P_E with its 95% band on a log axis. Where it is 0, an arrowhead marks 3 / sections."""
    (dimension,) = set(resampled.dims) - {"resample"}
    x, curve = resampled[dimension].values, with_interval("p", "P_E", resampled)
    seen = curve.where(curve.p > 0)
    axes.set_yscale("log", nonpositive="clip")
    band(axes, x, seen.p, seen.p_low, seen.p_high, **line)
    zero = np.pad(curve.p.values == 0, 1, constant_values=True)
    alone = zero[:-2] & zero[2:]  # a band needs a neighbour
    axes.vlines(
        x[alone], seen.p_low[alone], seen.p_high[alone], line["color"], alpha=0.3, linewidth=3
    )
    if len(unseen := x[zero[1:-1]]):
        # Later curves get smaller arrowheads, so that none hides another.
        size = max(3, 9 - 1.5 * sum(drawn.get_gid() == NO_ERRORS for drawn in axes.lines))
        bound = np.full(len(unseen), min(1, 3 / sections))
        axes.plot(
            unseen,
            bound,
            "v",
            color=line["color"],
            markerfacecolor="white",
            markersize=size,
            gid=NO_ERRORS,
        )


def method_curves(axes: Axes, resampled: xr.DataArray, sections: int) -> None:
    """A curve for each method, and for cubic nodes a second with a common τ."""
    for method in resampled["method"].values:
        own, common = resampled.sel({"method": method}).transpose("delay_rule", ...)
        error_curve(axes, own, sections, **METHODS[method])
        if method == "cubic":
            dashed = {
                "label": "cubic nodes, common τ",
                "linestyle": "--",
                "markerfacecolor": "white",
            }
            error_curve(axes, common, sections, **METHODS[method] | dashed)


def reading_panels(
    scores: xr.Dataset, xlabel: str
) -> tuple[Figure, Iterator[tuple[Axes, xr.DataArray]]]:
    """A panel for each reading, paired with that reading's resampled P_E."""
    readings = scores.reading.values
    width = PAGE if len(readings) > 1 else COLUMN + 1
    figure, (row,) = panels(1, len(readings), width=width, height=3, sharey=True, squeeze=False)
    for index, (axes, reading) in enumerate(zip(row, readings, strict=True)):
        axes.set(
            xlabel=xlabel,
            title=f"({chr(97 + index)}) {plain(reading) if index else 'Default starts'}",
        )
        axes.grid(axis="y", linewidth=0.3)
    row[0].set_ylabel("Probability of error $P_E$")
    return figure, zip(row, scores.resampled.transpose("reading", ...), strict=True)


def shared_legend(figure: Figure) -> None:
    """One legend under all the panels."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if any(line.get_gid() == NO_ERRORS for axes in figure.axes for line in axes.lines):
        entries[NO_ERRORS] = Line2D(
            [], [], linestyle="", marker="v", color=GREY, markerfacecolor="white", markersize=5
        )
    if entries:
        columns = len(entries) if len(entries) <= 4 and figure.get_figwidth() >= PAGE else 3
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)


def measured(scores: xr.Dataset) -> xr.DataArray:
    """P_E itself, with each system's own delay."""
    return scores.resampled.isel(resample=0, delay_rule=0, missing_dims="ignore")


def least_and_most(scores: xr.Dataset, dimension: str, symbol: str) -> str:
    """A sentence for each reading, on where the first method's P_E is least and greatest."""
    sentences = []
    curves = measured(scores).isel({"method": 0}, missing_dims="ignore").transpose("reading", ...)
    for index, curve in enumerate(curves):
        least = ", ".join(
            f"{x:g}" for x in curve[dimension].values[curve.values == curve.values.min()]
        )
        sentences.append(
            f"With {curve.reading.item() if index else 'the default starts'}, P_E is least "
            f"({curve.values.min():.2g}) at {symbol} = {least} and greatest "
            f"({curve.values.max():.2g}) at {symbol} = {curve.idxmax().item():g}."
        )
    return " ".join(sentences)
