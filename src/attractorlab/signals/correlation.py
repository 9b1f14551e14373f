"""Autocorrelation, and the delay that Carroll takes from it."""

import numpy as np
from numpy.typing import NDArray

from attractorlab.signals.sections import normalised


def autocorrelation(signals: NDArray[np.float64], lags: int) -> NDArray[np.float64]:
    """(signal, lag) for lags 0 to ``lags``, from signals (signal, time)."""
    unit = normalised(signals)
    count, length = unit.shape
    padded = np.zeros((count, length + lags))
    padded[:, :length] = unit
    later = np.lib.stride_tricks.sliding_window_view(padded, length, axis=1)
    # einsum, unlike a threaded matrix product, rounds alike on any number of cores.
    return np.einsum("st,slt->sl", unit, later) / length


def _first(met: NDArray[np.bool_]) -> NDArray[np.float64]:
    return np.where(met.any(axis=-1), met.argmax(axis=-1), np.inf)


def first_crossing(correlation: NDArray[np.float64]) -> NDArray[np.float64]:
    """The first lag below 0, or infinity if there is none."""
    return _first(correlation < 0)


def first_minimum(correlation: NDArray[np.float64]) -> NDArray[np.float64]:
    """The first lag after which it rises, or infinity if there is none."""
    return _first(np.diff(correlation) > 0)
