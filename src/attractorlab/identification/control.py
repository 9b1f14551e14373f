"""A control that the paper lacks: a fingerprint that needs no reservoir."""

import numpy as np
from numpy.typing import NDArray

from attractorlab.signals.correlation import autocorrelation
from attractorlab.signals.sections import normalised

_SAMPLES_TOGETHER = 40_000  # so that they stay in the cache from one lag to the next


def control_features(sections: NDArray[np.float64], lags: int = 10) -> NDArray[np.float64]:
    """(section, feature): the autocorrelation at lags 1 to ``lags``, and the skewness."""
    features = []
    for some in np.array_split(
        sections, min(len(sections), 1 + sections.size // _SAMPLES_TOGETHER)
    ):
        unit = normalised(some)
        skewness = (unit * unit * unit).mean(axis=1)
        features.append(np.column_stack([autocorrelation(some, lags)[:, 1:], skewness]))
    return np.vstack(features)
