"""Fig. 12: success against the target's speed, at two connectivities."""

import xarray as xr

from attractorlab.figures.li_nara.shared import SPEED, SUCCESS, assumed, nearest, preferred, spoken
from attractorlab.figures.style import Plate, band, panels, styled


@styled
def draw(grid: xr.Dataset) -> Plate:
    (name,) = preferred(grid, ["circle"])
    connectivities = nearest(grid, "connectivity", (16, 51))
    count = len(connectivities)
    figure, (row,) = panels(1, count, width=0.6 + 2.8 * count, sharey=True, squeeze=False)
    fifth = max(grid.sizes["step_length"] // 5, 1)
    found = []
    for axes, letter, connectivity in zip(row, "ab", connectivities, strict=False):
        cut = grid.sel(trajectory=name, connectivity=connectivity)
        rate, low, high = (cut[f"success_rate{end}"].values for end in ("", "_low", "_high"))
        band(axes, cut["step_length"], rate, low, high, marker=".")
        axes.set(title=f"({letter}) $r$ = {connectivity}", xlabel=SPEED, ylim=(0, 1.02))
        found.append(
            f"{rate[:fifth].mean():.2f} to {rate[-fifth:].mean():.2f} at r = {connectivity}"
        )
    row[0].set_ylabel(SUCCESS)
    return Plate(
        figure,
        f"Success on {spoken(name)} against the target's speed",
        f"From the slowest fifth of the speeds to the fastest, success goes from "
        f"{' and from '.join(found)}. Bands are 95% intervals. {assumed(grid)}",
        "As the target gets faster, success tends to fall at r = 16 and to rise at r = 51.",
    )
