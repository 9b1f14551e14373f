"""Welch's spectrum, on the same frequencies for a signal of any length."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.fft import rfft

SEGMENT = 256
FREQUENCIES = SEGMENT // 2 + 1


def power_spectra(
    unit: NDArray[np.float64], missing: NDArray[np.bool_] | None
) -> NDArray[np.float64]:
    """(series, frequency) of normalised signals. Segments with a gap count only if all have one."""
    size = min(SEGMENT, unit.shape[1] // 2)
    taper = np.hanning(size + 2)[1:-1].astype(np.float32)
    segments = sliding_window_view(unit.astype(np.float32), size, axis=1)[:, :: size // 2]
    power = np.square(np.abs(rfft(segments * taper, SEGMENT)))
    weights = np.ones(power.shape[:2], np.float32)
    if missing is not None:
        spoilt = np.any(sliding_window_view(missing, size, axis=1)[:, :: size // 2], axis=2)
        weights[spoilt & ~np.all(spoilt, axis=1, keepdims=True)] = 0
    total = np.einsum("sw,swf->sf", weights, power).astype(np.float64)
    return total / (weights.sum(axis=1, keepdims=True) * np.square(taper).sum())
