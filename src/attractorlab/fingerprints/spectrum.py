"""Welch's spectrum, on the same frequencies for a signal of any length."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.fft import rfft

SEGMENT = 256
FREQUENCIES = SEGMENT // 2 + 1


def taper(size: int) -> NDArray[np.float32]:
    return np.hanning(size + 2)[1:-1].astype(np.float32)


def power_spectra(unit: NDArray[np.float64]) -> NDArray[np.float32]:
    """(series, frequency) of normalised signals (series, time)."""
    size = min(SEGMENT, unit.shape[1] // 2)
    segments = sliding_window_view(unit.astype(np.float32), size, axis=1)[:, :: size // 2]
    parts = rfft(segments * taper(size), SEGMENT).view(np.float32)  # real and imaginary in turn
    power = np.einsum("stf,stf->sf", parts, parts)
    return (power[:, ::2] + power[:, 1::2]) / (parts.shape[1] * np.square(taper(size)).sum())
