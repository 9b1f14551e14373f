"""A user's target: its success grid, and sample chases."""

import xarray as xr
from matplotlib.figure import Figure

from attractorlab.figures.li_nara.chases import add_key, plot_chase
from attractorlab.figures.li_nara.shared import CONNECTIVITY, SPEED, SUCCESS, heat_map
from attractorlab.figures.style import PAGE, Plate, plain, styled


@styled
def draw(grid: xr.Dataset, chases: xr.Dataset) -> Plate:
    name, rate = grid["trajectory"].item(), grid["success_rate"].isel(trajectory=0)
    chases = chases.isel(trajectory=0)
    figure = Figure((PAGE * 0.9, 5.6))
    every = figure.subplots(2, 2).ravel()
    figure.colorbar(heat_map(every[0], rate), label=SUCCESS)
    every[0].set(title=f"(a) {plain(name)}", xlabel=SPEED, ylabel=CONNECTIVITY)
    for example, axes in enumerate(every[1:]):
        if example >= chases.sizes["example"]:
            axes.set_axis_off()
            continue
        axes.plot(*chases["target"].values.T, color="0.9", linewidth=2.5, zorder=0)
        ending = plot_chase(axes, chases.isel(example=example))
        axes.set_title(f"({'bcd'[example]}) {ending}")
    add_key(figure, 5)
    means = rate.mean("step_length")
    return Plate(
        figure,
        f"Tracking the target {name}",
        f"Success averages {means.mean().item():.2f} over the grid, and is highest at r = "
        f"{means.idxmax().item():g} ({means.max().item():.2f}). The chases are at r = "
        f"{chases['connectivity'].item()} and SL = {chases['step_length'].item():g}, where "
        f"{chases['success_rate'].item():.0%} succeed. They are a typical, a quick and a slow "
        "capture, or misses where captures are too few. The pale line is the route "
        "that the target would travel in the time allowed.",
    )
