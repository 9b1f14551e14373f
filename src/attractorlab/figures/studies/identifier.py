"""The better identifier beside the paper's methods: errors, and what is taken for what."""

import numpy as np
import xarray as xr
from matplotlib.colors import LogNorm

from attractorlab.figures.error_curves import METHODS, error_curve, shared_legend
from attractorlab.figures.style import HEAT, PAGE, Plate, panels, plain, styled

_OURS = "signal_distances"


@styled
def draw_errors(scores: xr.Dataset) -> Plate:
    resampled = scores.resampled.isel(reading=0, delay_rule=0)
    clean, noisy = scores.noise.values[[0, -1]]
    short, long = scores.length.values[[0, -1]]
    figure, grid = panels(2, 2, width=PAGE, height=5, sharey=True)
    slices = [{"noise": clean}, {"noise": noisy}, {"length": short}, {"length": long}]
    for letter, axes, fixed in zip("abcd", grid.flat, slices, strict=True):
        for method, line in METHODS.items():
            error_curve(axes, resampled.sel(fixed | {"method": method}), scores.sections, **line)
        title = f"Noise {fixed['noise']:g}" if "noise" in fixed else f"$N$ = {fixed['length']:,}"
        xlabel = "Samples $N$" if "noise" in fixed else "Noise deviation / signal deviation"
        axes.set(title=f"({letter}) {title}", xlabel=xlabel)
        axes.grid(axis="y", linewidth=0.3)
    for axes in grid[:, 0]:
        axes.set_ylabel("Probability of error $P_E$")
    shared_legend(figure)
    errors = scores.error_probability
    ratio = errors.sel({"method": _OURS}) / errors.sel({"method": ["cubic", "control"]}).min(
        "method"
    )
    ratio = ratio.where(np.isfinite(ratio))
    return Plate(
        figure,
        "A better identifier",
        f"Every method is given the same samples. Over {ratio.size} settings of length and noise, "
        f"signal_distances makes {ratio.min():.2f} to {ratio.max():.2f} (on average "
        f"{ratio.mean():.2f}) times the errors of the better of the paper's rule and the control, "
        "and needs no τi. Unlike the others, it learns its metric from all the sections "
        "together, without their labels.",
    )


@styled
def draw_confusion(scores: xr.Dataset) -> Plate:
    point = scores.isel(
        delay_rule=0,
        length=min(1, scores.sizes["length"] - 1),
        noise=min(1, scores.sizes["noise"] - 1),
    )
    labels = list(map(plain, scores.system.values))
    figure, grid = panels(2, 3, width=PAGE, height=5.2)
    for letter, axes, (method, line) in zip("abcde", grid.flat, METHODS.items(), strict=False):
        one = point.sel({"method": method})
        image = axes.imshow(np.maximum(one.confusion, 1e-3), norm=LogNorm(1e-3, 1), cmap=HEAT)
        axes.set_xticks(
            range(len(labels)), labels, size=5, rotation=90 * (max(map(len, labels)) > 2)
        )
        axes.set_yticks(range(len(labels)), labels, size=5)
        axes.tick_params(length=0)
        title = f"({letter}) {line['label']}: $P_E$ = {one.error_probability:.2g}"
        axes.set(title=title, xlabel="Taken for", ylabel="True system")
    grid[-1, -1].axis("off")
    bar = grid[-1, -1].inset_axes((0.2, 0.05, 0.07, 0.9))
    figure.colorbar(image, cax=bar, label="Share of comparisons", extend="min")
    recalled = np.diag(point.confusion.sel({"method": _OURS}))
    return Plate(
        figure,
        "What each method takes each system for",
        f"At N = {point.length.item():,} and noise {point.noise.item():g}. The hardest system for "
        f"signal_distances is {scores.system.values[recalled.argmin()]}, right in "
        f"{recalled.min():.0%} of comparisons.",
    )
