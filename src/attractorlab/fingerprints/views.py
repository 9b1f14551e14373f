"""The views of a signal that drive the reservoir, so that no sampling rate need suit it."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d

from attractorlab.fingerprints.gram import Joined
from attractorlab.fingerprints.kernels.filters import (
    BACKWARD,
    ENVELOPE,
    FLAT,
    LEVEL,
    ROUGHNESS,
    SLOPE,
    make_views,
)

_KINDS = {
    "level": LEVEL,
    "slope": SLOPE,
    "envelope": ENVELOPE,
    "roughness": ROUGHNESS,
    "backward": BACKWARD,
}


class View(NamedTuple):
    """The means of blocks of ``scale`` samples, of one of these kinds.

    "level": the signal. "slope": the same, then differenced. "envelope": the root of its size.
    "roughness": the root of its steps' size. "backward": the slope in reverse, magnified so that
    small steps count beside large ones. Coarse views are short, so they are taken from several
    starts (``phases``).
    """

    kind: str
    scale: int
    phases: int = 1
    weight: float = 1  # among the views

    def __str__(self) -> str:
        return f"{self.kind}/{self.scale}"

    @property
    def block(self) -> str:
        """The name of its features."""
        return f"dynamics:{self}"


# Saved models count on this order, so a new view goes last.
VIEWS = (
    View("level", 1),
    View("slope", 1),
    View("level", 3),
    View("slope", 3, 2),
    View("slope", 8, 2),
    View("slope", 20, 3),
    View("roughness", 9),
    View("envelope", 27, 3),
    View("backward", 1, weight=2),
)
_LEAST_BLOCKS = 6
_GAP_ECHO = 2  # rows left out after a gap, while the reservoir forgets its bridge


@lru_cache(maxsize=256)
def _table(samples: int, wanted: tuple[View, ...]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The kernel's row for each phase that so many samples are enough for, and its view."""
    rows, places, start = [], [], 0
    for place, (kind, scale, phases, _) in enumerate(VIEWS):
        is_taken = VIEWS[place] in wanted and samples >= _LEAST_BLOCKS * scale
        for phase in range(phases if is_taken else 0):
            first = phase * scale // phases
            length = (samples - first) // scale - (kind in ("slope", "backward"))
            rows.append((_KINDS[kind], scale, first, start, length))
            places.append(place)
            start += length
    return np.array(rows, np.intp), np.array(places, np.intp)


def _clear_of_gaps(missing: NDArray[np.bool_], table: NDArray[np.intp]) -> NDArray[np.bool_]:
    gaps = np.cumulative_sum(missing, axis=1, include_initial=True)
    kept = []
    for kind, scale, first, _, length in table:
        spoilt = np.diff(gaps[:, first::scale]) > scale / 4
        spoilt = spoilt[:, ::-1] if kind == BACKWARD else spoilt
        # Row t predicts sample t + 1, which in a slope takes in t + 2.
        near = maximum_filter1d(spoilt, _GAP_ECHO + 3, origin=(_GAP_ECHO - 2) // 2)
        kept.append(~near[:, :length])
    return np.hstack(kept).ravel()


def views_of(
    unit: NDArray[np.float64], missing: NDArray[np.bool_] | None, wanted: tuple[View, ...] = VIEWS
) -> tuple[Joined, NDArray[np.float64]]:
    """The views of normalised signals (series, time), and their deviations (series, view).

    The owners count through (series, wanted view). Views that are too short or flat are left out.
    """
    table, places = _table(unit.shape[1], wanted)
    out, found = np.empty((len(unit), table[:, 4].sum())), np.empty((len(unit), len(table)))
    make_views(np.ascontiguousarray(unit), table, out, found)
    series, row = np.nonzero(found > FLAT)
    cells = series * len(VIEWS) + places[row]
    deviations = np.bincount(cells, found[series, row], len(unit) * len(VIEWS))
    ranks = np.cumsum([view in wanted for view in VIEWS]) - 1
    signals = Joined(
        out.ravel(),
        np.empty(0, bool) if missing is None else _clear_of_gaps(missing, table),
        series * out.shape[1] + table[row, 3],
        table[row, 4],
        series * len(wanted) + ranks[places[row]],
    )
    return signals, deviations.reshape(len(unit), -1) / [view.phases for view in VIEWS]
