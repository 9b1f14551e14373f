"""Normalising sections of signals."""

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.errors import InputError


def normalised(sections: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each row of (section, time) at mean 0 and deviation 1, by its own samples."""
    sections = np.ascontiguousarray(sections)  # sums then round alike however it was laid out
    span = np.ptp(sections, axis=1, keepdims=True)
    if (span == 0).any():
        raise InputError(f"section {np.argmin(span)} is constant, so it cannot be normalised")
    centred = sections - sections.mean(axis=1, keepdims=True)
    centred /= span  # so that squares neither overflow nor vanish
    centred /= np.sqrt(np.square(centred).mean(axis=1, keepdims=True))
    return centred
