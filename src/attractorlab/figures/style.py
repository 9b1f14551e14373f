"""The one style of all figures, and what a figure's module returns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from attractorlab.caching.store import replacing

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, YELLOW, BLACK = COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#D55E00"),
    *("#CC79A7", "#56B4E9", "#F0E442", "#000000"),
)
GREY = "#8C8C8C"
MARKERS = "os^DvP*X"
HEAT = "viridis"
COLUMN, PAGE = 3.5, 7.2  # a journal's widths, in inches

_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "image.cmap": HEAT,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,
}
Arguments = ParamSpec("Arguments")
Drawn = TypeVar("Drawn")


def styled(draw: Callable[Arguments, Drawn]) -> Callable[Arguments, Drawn]:
    """Run ``draw`` in our style, whatever the user's matplotlibrc says, and leave theirs alone."""

    @wraps(draw)
    def in_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Drawn:
        with mpl.rc_context():
            mpl.rcdefaults()
            mpl.rcParams.update(_STYLE)
            return draw(*args, **kwargs)

    return in_style


@dataclass(frozen=True)
class Plate:
    """A figure with its caption, in plain text."""

    figure: Figure
    title: str
    found: str  # what is drawn and what we find, with numbers taken from the results
    reported: str = ""  # what the paper reports; empty for a figure that it does not have

    @property
    def caption(self) -> str:
        """The title, then one paragraph a line."""
        if not self.reported:
            return f"{self.title}\n{self.found}\n"
        return f"{self.title}\nThe paper: {self.reported}\nHere: {self.found}\n"

    @styled
    def save(self, path: str | Path, stamp: str = "", provenance: str = "") -> None:
        """Write the picture in the format that the name ends in, with ``stamp`` across it."""
        facts: dict[str, Any] = {"Description": provenance}
        if Path(path).suffix == ".pdf":
            facts = {"Subject": provenance, "CreationDate": None}
        mark = self.figure.text(
            0.5, 0.5, plain(stamp), size=14, alpha=0.3, rotation=20, ha="center", va="center"
        )
        mark.set_in_layout(False)
        with replacing(path) as draft:
            self.figure.savefig(
                draft, metadata=facts if Path(path).suffix in (".png", ".pdf") else None
            )
        mark.remove()
        # The layout is settled now; working it out again for the next format doubles the time.
        self.figure.set_layout_engine("none")


def panels(
    rows: int = 1, columns: int = 1, *, width: float = COLUMN, height: float = 2.6, **options: Any
) -> tuple[Figure, Any]:
    """A figure and its axes, as from ``subplots``, without pyplot's global state."""
    figure = Figure((width, height))
    return figure, figure.subplots(rows, columns, **options)


def band(
    axes: Axes, x: ArrayLike, value: ArrayLike, low: ArrayLike, high: ArrayLike, **line: Any
) -> None:
    """A line in its error band."""
    (drawn,) = axes.plot(x, value, **line)
    ends = [np.asarray(values) for values in (x, low, high)]
    axes.fill_between(*ends, color=drawn.get_color(), alpha=0.2, linewidth=0)  # type: ignore[arg-type]


def plain(text: object) -> str:
    """Users' text, kept from being read as mathematics or hidden from a legend."""
    escaped = str(text).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped
