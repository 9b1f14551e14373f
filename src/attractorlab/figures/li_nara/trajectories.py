"""Fig. 8: the targets' trajectories."""

import numpy as np
import xarray as xr
from matplotlib.patches import Circle

from attractorlab.figures.li_nara.shared import as_plane
from attractorlab.figures.style import BLACK, BLUE, GREY, RED, Plate, panels, styled


@styled
def draw(chases: xr.Dataset) -> Plate:
    distance = chases["start_distance"].item()
    figure, axes = panels(height=3.4)
    names = chases["trajectory"].values.tolist()
    for name in names:
        start, second = chases["target"].sel(trajectory=name).values[:2]
        if name == "circle":
            axes.add_patch(Circle((0, 0), distance, fill=False, color=RED, linewidth=1.2))
            turn = {"arrowstyle": "-|>", "color": RED, "connectionstyle": "arc3,rad=0.25"}
            axes.annotate("", distance * np.array([0.4, 0.7]), 0.8 * start, arrowprops=turn)
            axes.text(0, 0.7 * distance, "circle", color=RED, ha="center", va="center")
            continue
        run = (second - start) * (distance / np.linalg.norm(second - start))
        arrow = {"arrowstyle": "-|>", "color": BLUE, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", start + 1.3 * run, start, arrowprops=arrow)
        axes.plot(*start, "o", color=BLUE)
        axes.text(*(start + 1.55 * run), f"LT$_{name[2:]}$", ha="center", va="center")
    axes.plot([0, -distance], [0, 0], ":", color=GREY)
    axes.text(-distance / 2, 0.05 * distance, "$d$", ha="center")
    axes.plot(0, 0, "o", color=BLACK, markerfacecolor="white", markersize=5)
    axes.text(0, -0.1 * distance, "object", ha="center", va="top")
    axes.update_datalim(1.9 * distance * np.array([(-1, -1), (1, 1)]))
    as_plane(axes)
    return Plate(
        figure,
        "The targets' trajectories",
        f"The {len(names)} trajectories, which start at d = {distance:g} from the object. The "
        "circle starts on the x axis and LTn at the angle nπ/4; all run counter-clockwise.",
        "One circle around the object's start, and eight lines tangent to it.",
    )
