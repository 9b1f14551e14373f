"""Welch's (1967) estimates: each channel's power spectrum, and the coherency between channels."""

from typing import Any, Final

import numpy as np
from numpy.fft import rfft, rfftfreq
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

SEGMENT = 256
FREQUENCIES = SEGMENT // 2 + 1

_MOST_BANDS = 6  # octaves, the lowest of which reaches down to 0
_MOST_COHERENCIES = 1024  # many channels have many pairs, so they get fewer bands
_MOST_SEGMENTS = 128  # spread along a long series; more would add little
_QUIET = 1e-3  # a band with this share of a channel's power counts half, since it may be all noise
# SciPy's FFT is slow to import, and NumPy's keeps to single precision only when it scales.
_NORM: Final = "forward"


def hann_window(size: int) -> NDArray[np.float32]:
    """Hann's window without its end zeros, which would waste two samples of a short segment."""
    return np.hanning(size + 2)[1:-1].astype(np.float32)


def power_spectra(normalised: NDArray[np.float64]) -> NDArray[np.float32]:
    """The power (signal, frequency) of signals (signal, time), on one grid for any length."""
    size = min(SEGMENT, normalised.shape[1] // 2)
    taper = hann_window(size)
    segments = sliding_window_view(normalised.astype(np.float32), size, axis=1)[:, :: size // 2]
    parts = rfft(segments * taper, SEGMENT, norm=_NORM).view(np.float32)  # real and imaginary
    power = np.einsum("stf,stf->sf", parts, parts) * SEGMENT**2
    return (power[:, ::2] + power[:, 1::2]) / (parts.shape[1] * np.square(taper).sum())


def band_count(channels: int) -> int:
    """The bands in which the coherency of so many channels is measured."""
    return min(max(_MOST_COHERENCIES // channels**2, 1), _MOST_BANDS)


def coherencies(
    series: list[NDArray[Any]], means: NDArray[np.float64], deviations: NDArray[np.float64]
) -> NDArray[np.float32]:
    """The coherencies (series, channel, channel, band) of series (channel, time) of one length.

    Each is the real plus the imaginary part of the complex coherency. One part is symmetric in
    the channels and the other antisymmetric, so the sum loses nothing.
    """
    channels, length = series[0].shape
    size = min(SEGMENT, length // 2)
    step = max(size // 2, (length - size) // _MOST_SEGMENTS, 1)
    stacked = series[0][None] if len(series) == 1 else np.array(series)
    segments = sliding_window_view(stacked, size, axis=2)[:, :, ::step] - means[..., None, None]
    segments /= deviations[..., None, None]
    segments[np.isnan(segments)] = 0
    spectra = rfft(segments.astype(np.float32) * hann_window(size), norm=_NORM)
    band_edges = 0.5 ** np.arange(band_count(channels), 1, -1)
    by_band = []
    for band in np.split(spectra, np.searchsorted(rfftfreq(size), band_edges), axis=3):
        band = band.reshape(len(series), channels, -1)
        cross_power = band @ band.conj().mT
        by_band.append(cross_power.real + cross_power.imag)
    cross_powers = np.array(by_band)
    powers = cross_powers.diagonal(axis1=2, axis2=3)
    roots = np.sqrt(powers + _QUIET * powers.sum(axis=0) + 1e-20)
    return np.moveaxis(cross_powers / (roots[..., None] * roots[..., None, :]), 0, 3)
