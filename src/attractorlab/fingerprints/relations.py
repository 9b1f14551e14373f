"""How the channels of a series relate: their coherence and phase, in a few bands."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.fft import rfft, rfftfreq

from attractorlab.fingerprints.spectrum import SEGMENT, taper

_MOST_BANDS = 6  # octaves, the lowest of which reaches down to 0
_MOST_FEATURES = 1024  # many channels have many pairs, so they get fewer bands
_MOST_SEGMENTS = 128  # spread along a long series; more would add little
_QUIET = 1e-3  # a band with this share of a channel's power counts half, since it may be all noise


def band_count(channels: int) -> int:
    return min(max(_MOST_FEATURES // channels**2, 1), _MOST_BANDS)


def relations(
    series: list[NDArray[Any]], levels: NDArray[np.float64], sizes: NDArray[np.float64]
) -> NDArray[np.float32]:
    """(series, channel, channel, band), of series of one length with these means and deviations.

    Each is the real plus the imaginary part of the coherency. One part is symmetric and the other
    antisymmetric, so the sum loses nothing.
    """
    channels, length = series[0].shape
    size = min(SEGMENT, length // 2)
    step = max(size // 2, (length - size) // _MOST_SEGMENTS, 1)
    held = series[0][None] if len(series) == 1 else np.array(series)
    segments = sliding_window_view(held, size, axis=2)[:, :, ::step] - levels[..., None, None]
    segments /= sizes[..., None, None]
    segments[np.isnan(segments)] = 0
    spectra = rfft(segments.astype(np.float32) * taper(size))
    tops = 0.5 ** np.arange(band_count(channels), 1, -1)
    cross = []
    for band in np.split(spectra, np.searchsorted(rfftfreq(size), tops), axis=3):
        band = band.reshape(len(series), channels, -1)
        cross.append(band @ band.conj().mT)
    products = np.array([each.real + each.imag for each in cross])
    powers = products.diagonal(axis1=2, axis2=3)
    roots = np.sqrt(powers + _QUIET * powers.sum(axis=0) + 1e-20)
    return np.moveaxis(products / (roots[..., None] * roots[..., None, :]), 0, 3)
