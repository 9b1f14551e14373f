"""The views of a signal that drive the reservoir, so that no sampling rate need suit it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d


class View(NamedTuple):
    """The means of blocks of ``scale`` samples, of one of these kinds.

    "level": the signal. "slope": the same, then differenced. "envelope": the root of its size.
    "roughness": the root of its steps' size. Coarse views are short, so they are taken from
    several starts (``phases``).
    """

    kind: str
    scale: int
    phases: int = 1

    def __str__(self) -> str:
        return f"{self.kind}/{self.scale}"


VIEWS = (
    View("level", 1),
    View("slope", 1),
    View("slope", 2),
    View("level", 3),
    View("slope", 5, 2),
    View("level", 9, 2),
    View("slope", 13, 3),
    View("slope", 27, 3),
    View("roughness", 9),
    View("envelope", 27, 3),
)
# A view that varies less than this, in the signal's deviations, holds only rounding.
FLAT = 1e-7
_LEAST_SAMPLES = 5
_GAP_ECHO = 8  # rows left out after a gap, while the reservoir forgets its bridge


class Viewed(NamedTuple):
    place: int  # in VIEWS
    signals: NDArray[np.float64]  # (series, time), normalised
    deviations: NDArray[np.float64]  # before normalising
    kept: NDArray[np.bool_] | None  # (series, time): the rows that are clear of gaps


def standardise(signals: NDArray[np.float64]) -> NDArray[np.float64]:
    """Bring each row to mean 0 and deviation 1 in place, and return its deviation."""
    signals -= signals.mean(axis=1, keepdims=True)
    deviations = np.sqrt(np.einsum("st,st->s", signals, signals) / signals.shape[1])
    signals *= 1 / np.maximum(deviations, FLAT)[:, None]
    return deviations


def _running_sum(values: NDArray[np.generic]) -> NDArray[np.float64]:
    return np.cumulative_sum(values, axis=1, dtype=np.float64, include_initial=True)


def views_of(unit: NDArray[np.float64], missing: NDArray[np.bool_] | None) -> Iterator[Viewed]:
    """Each phase of each view that normalised signals (series, time) are long enough for."""
    level = _running_sum(unit)
    sums = {
        "level": level,
        "slope": level,
        "envelope": _running_sum(np.abs(unit)),
        "roughness": _running_sum(np.abs(np.diff(unit, append=unit[:, -1:]))),
    }
    gaps = None if missing is None else _running_sum(missing)
    for index, (kind, scale, phases) in enumerate(VIEWS):
        if unit.shape[1] // scale < _LEAST_SAMPLES + (phases > 1):
            continue
        for phase in range(phases):
            edges = np.s_[:, phase * scale // phases :: scale]
            signals = np.diff(sums[kind][edges])
            signals *= 1 / scale
            if kind == "slope":
                signals = np.diff(signals)
            elif kind != "level":
                signals = np.sqrt(signals)
            kept = None
            if gaps is not None:
                spoilt = np.diff(gaps[edges]) > scale / 4
                # Row t predicts sample t + 1, which in a slope takes in t + 2.
                kept = ~maximum_filter1d(spoilt, _GAP_ECHO + 3, origin=(_GAP_ECHO - 2) // 2)
            deviations = standardise(signals)
            yield Viewed(index, signals, deviations, kept)
