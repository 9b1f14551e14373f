"""Which two systems can be told apart. The paper has no such figure."""

import numpy as np
import xarray as xr

from attractorlab.figures.error_curves import METHODS
from attractorlab.figures.style import PAGE, Plate, panels, plain, styled

_APART = 0.05
_LISTED = 8


@styled
def draw(scores: xr.Dataset) -> Plate:
    names = scores.system.values
    labels, tilt = list(map(plain, names)), 90 * (max(map(len, names)) > 2)
    figure, row = panels(1, 2, width=PAGE, height=3.5, sharey=True)
    found = []
    for letter, axes, method in zip("ab", row, ("cubic", "control"), strict=True):
        one_way = scores.pair_error.sel({"method": method, "delay_rule": "common"}).values
        errors = (one_way + one_way.T) / 2
        image = axes.imshow(
            np.ma.masked_where(np.eye(len(names), dtype=bool), errors),
            vmin=0,
            vmax=0.5,
            aspect="auto",
        )
        axes.set_xticks(range(len(names)), labels, rotation=tilt)
        axes.set_yticks(range(len(names)), labels)
        axes.set(title=f"({letter}) {METHODS[method]['label'].capitalize()}", xlabel="System")
        for (i, j), error in np.ndenumerate(errors if len(names) <= 10 else []):
            if i != j:
                axes.text(
                    j,
                    i,
                    f"{error:.2f}",
                    ha="center",
                    va="center",
                    size=6,
                    color="w" if error < 0.3 else "k",
                )
        close = [f"{names[i]} and {names[j]}" for i, j in np.argwhere(np.triu(errors) > _APART)]
        listed = "; ".join(close[:_LISTED]) + f"; and {len(close) - _LISTED} more" * (
            len(close) > _LISTED
        )
        found.append(
            f"Pairs above {_APART} for the {METHODS[method]['label']}: {listed or 'none'}."
        )
    row[0].set_ylabel("System")
    figure.colorbar(image, ax=row, label="$P_E$ between the two (chance is 0.5)", shrink=0.8)
    return Plate(
        figure,
        "Which two systems can be told apart",
        f"On whole sections, with a common delay. {' '.join(found)}",
    )
