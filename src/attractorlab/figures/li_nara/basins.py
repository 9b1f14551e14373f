"""Fig. 2: the basins' volumes."""

import numpy as np
import xarray as xr
from matplotlib.patches import Patch

from attractorlab.figures.style import BLACK, COLOURS, GREY, PAGE, Plate, panels, styled

_TWIN_ALPHA = 0.4


@styled
def draw(basins: xr.Dataset) -> Plate:
    samples, number = basins["samples"].item(), basins["pattern"].values
    memory, twin, other, unconverged = (
        basins[name].values / samples for name in ("memory", "twin", "other_cycle", "unconverged")
    )
    figure, axes = panels(width=PAGE * 0.8, height=2.7)
    colours = [COLOURS[cycle - 1] for cycle in basins["cycle"].values]
    axes.bar(number, memory, color=colours)
    axes.bar(number, twin, bottom=memory, color=colours, alpha=_TWIN_ALPHA)
    every = np.arange(1, len(number) + 3)
    shares = np.append(memory + twin, [other, unconverged])
    axes.bar(every[-2:], shares[-2:], color=GREY)
    error = 1.96 * np.sqrt(shares * (1 - shares) / samples)
    axes.errorbar(every, shares, error, fmt="none", color=BLACK, linewidth=0.7)
    axes.set(
        xlabel=f"Memory pattern ({every[-2]}: other cycles, {every[-1]}: not converged)",
        ylabel="Share of random states",
        xticks=every[:: len(every) // 30 + 1],
        xlim=(0.3, every[-1] + 0.7),
    )
    keys = [
        Patch(color=BLACK, label="the pattern"),
        Patch(color=BLACK, alpha=_TWIN_ALPHA, linewidth=0, label="its negated twin"),
        *(Patch(color=COLOURS[n - 1], label=f"cycle {n}") for n in np.unique(basins["cycle"])),
    ]
    figure.legend(handles=keys, loc="outside upper center", ncols=len(keys), columnspacing=1.2)
    return Plate(
        figure,
        "Basin volumes at full connectivity",
        f"Of {samples:,} random states, {memory.sum():.1%} converge to a stored pattern and "
        f"{twin.sum():.1%} to its negative, which makes the same motion. {other:.2%} reach other "
        f"cycles and {unconverged:.2%} none. With its twin, a pattern draws from "
        f"{shares[:-2].min():.1%} to {shares[:-2].max():.1%}. Bars show 95% intervals.",
        "Almost all states converge to one of the memories, and evenly.",
    )
