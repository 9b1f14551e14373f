"""Figs. 5 and 7: the probability of error against the target's delay."""

import xarray as xr

from attractorlab.figures.error_curves import (
    error_curve,
    least_and_most,
    reading_panels,
    shared_legend,
)
from attractorlab.figures.style import BLUE, ORANGE, Plate, styled


@styled
def draw_delay(scores: xr.Dataset) -> Plate:
    figure, readings = reading_panels(scores, "Delay τ of the target (samples)")
    for axes, resampled in readings:
        error_curve(axes, resampled, scores.sections, color=BLUE, marker="o")
    shared_legend(figure)
    return Plate(
        figure,
        "Probability of error against the delay",
        least_and_most(scores, "delay", "τ"),
        "A delayed target does better than τ = 0, and the least error is at τ = 4 to 7.",
    )


@styled
def draw_added_delay(scores: xr.Dataset) -> Plate:
    figure, readings = reading_panels(scores, "Added delay $\\tau_{add}$ (samples)")
    for axes, resampled in readings:
        own, common = resampled.transpose("delay_rule", ...)
        error_curve(
            axes, own, scores.sections, color=BLUE, marker="o", label="each system's own $\\tau_i$"
        )
        error_curve(
            axes,
            common,
            scores.sections,
            color=ORANGE,
            marker="s",
            linestyle="--",
            label="a common τ",
        )
    shared_legend(figure)
    return Plate(
        figure,
        "Probability of error against the added delay",
        f"{least_and_most(scores, 'added_delay', 'τ_add')} An unknown signal's τi is not known, so "
        "the paper's rule leaks the label; the dashed curve gives every system the same delay.",
        "With each system's own τi, the error is least at τ_add = 2.",
    )
