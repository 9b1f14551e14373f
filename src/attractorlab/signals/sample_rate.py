"""``keep_every: auto``: sampling a signal as finely as the paper samples Sprott's."""

import numpy as np
from numpy.typing import NDArray

# The median correlation of neighbouring samples of the paper's 19 signals. It is 11 samples to
# the period of a sine wave. Unlike the first zero crossing, it is not set by slow changes of lobe.
_NEIGHBOURS = 0.85
# A small, fast oscillation must be resolved too. Its half period shows as a minimum of the
# autocorrelation, which the paper's signals have at 5 samples or later.
_TO_MINIMUM, _RISE = 4, 0.01
_LEAST_SAMPLES = 500  # kept of a trial run, for the correlation to be known well enough


def fitting_stride(signal: NDArray[np.float64]) -> int | None:
    """Points of ``signal`` from one sample to the next, or None if it is too short to tell."""
    centred = signal - signal.mean()
    if not 0 < np.ptp(centred) < np.inf:
        return None
    spectrum = np.abs(np.fft.rfft(centred / np.ptp(centred), 2 * len(signal))) ** 2
    products = np.fft.irfft(spectrum)[: max(2, len(signal) // _LEAST_SAMPLES)]
    if products[1] < _NEIGHBOURS * products[0]:
        return 1
    # Over lag 1 and not lag 0, which alone holds any white measurement noise.
    correlation = products[1:] / products[1]
    if correlation.min() > _NEIGHBOURS:
        return None
    fallen = np.argmax(correlation <= _NEIGHBOURS)
    stride = np.abs(correlation[: fallen + 1] - _NEIGHBOURS).argmin() + 1
    if risen := np.argmax(correlation > np.minimum.accumulate(correlation) + _RISE):
        stride = min(stride, max(1, round((correlation[:risen].argmin() + 1) / _TO_MINIMUM)))
    return int(stride)
