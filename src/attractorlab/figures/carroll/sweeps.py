"""Figs. 8 to 10: the probability of error against length, nodes and noise."""

import xarray as xr
from matplotlib.figure import Figure

from attractorlab.figures.error_curves import (
    METHODS,
    least_and_most,
    measured,
    method_curves,
    reading_panels,
    shared_legend,
)
from attractorlab.figures.style import Plate, styled


def _curves(scores: xr.Dataset, xlabel: str) -> Figure:
    figure, readings = reading_panels(scores, xlabel)
    for axes, resampled in readings:
        method_curves(axes, resampled, scores.sections)
    shared_legend(figure)
    return figure


def _methods_at(scores: xr.Dataset, dimension: str, value: float) -> str:
    there = measured(scores).isel(reading=0).sel({dimension: value})
    return ", ".join(f"{METHODS[p['method'].item()]['label']} {p.item():.2g}" for p in there)


@styled
def draw_length(scores: xr.Dataset) -> Plate:
    shortest, longest = scores.length.values[[0, -1]]
    return Plate(
        _curves(scores, "Samples $N$, with the transient"),
        "Probability of error against the number of points",
        f"With the default starts, P_E at N = {shortest:,} is: "
        f"{_methods_at(scores, 'length', shortest)}. At N = {longest:,} it is: "
        f"{_methods_at(scores, 'length', longest)}. The density method is our reconstruction. It "
        "and the control (autocorrelations and skewness) drop no transient.",
        "More points give fewer errors, the reservoir needs fewer than the density method, and "
        "sigmoid nodes do about as well as cubic ones.",
    )


@styled
def draw_nodes(scores: xr.Dataset) -> Plate:
    return Plate(
        _curves(scores, "Nodes $M$"),
        "Probability of error against the number of nodes",
        f"Each M has its own selected network. {least_and_most(scores, 'nodes', 'M')}",
        "The number of nodes matters, and the scatter at large M is very large.",
    )


@styled
def draw_noise(scores: xr.Dataset) -> Plate:
    levels = dict.fromkeys(
        [scores.noise.values[0], abs(scores.noise - 0.2).idxmin().item(), scores.noise.values[-1]]
    )
    return Plate(
        _curves(scores, "Noise deviation / signal deviation"),
        "Probability of error against added noise",
        "P_E with the default starts. "
        + " ".join(
            f"At noise {level:g}: {_methods_at(scores, 'noise', level)}." for level in levels
        ),
        "The reservoir is robust to moderate amounts of noise.",
    )
