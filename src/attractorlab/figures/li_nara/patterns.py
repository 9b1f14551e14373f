"""Fig. 4: the memory patterns."""

import math

import xarray as xr

from attractorlab.figures.style import PAGE, Plate, panels, styled


@styled
def draw(network: xr.Dataset) -> Plate:
    patterns = network["patterns"].values
    cycles, phases, neurons = patterns.shape
    # Each of the four parts takes whole rows of the picture.
    columns = max(n for n in range(1, math.isqrt(neurons) + 1) if neurons // 4 % n == 0)
    rows = neurons // columns
    figure, grid = panels(cycles, phases, width=PAGE * 0.8, height=4, squeeze=False)
    for cycle, (dx, dy) in enumerate(network["direction"].values):
        for phase, axes in enumerate(grid[cycle]):
            picture = patterns[cycle, phase].reshape(rows, columns)
            axes.imshow(
                picture, cmap="Greys", extent=(0, 1, 4, 0), aspect="auto", interpolation="none"
            )
            axes.set(xticks=[], yticks=[], title=f"{cycle * phases + phase + 1}")
            axes.spines[:].set_visible(True)
        last = grid[cycle, -1]
        last.set_yticks([0.5, 1.5, 2.5, 3.5], "ABCD")
        last.tick_params(left=False, labelleft=False, labelright=True)
        motion = f"({dx:+d}, {dy:+d})".replace("-", "−")
        grid[cycle, 0].set_ylabel(f"$\\mu = {cycle + 1}$\n{motion}")
    return Plate(
        figure,
        "The memory patterns",
        f"{cycles} cycles of {phases} patterns of {neurons} neurons, with firing neurons in black. "
        "Parts A and B are random; C = ±A and D = ±B give each cycle the motion on its left.",
        "Four cycles of six patterns each stand for one diagonal motion.",
    )
