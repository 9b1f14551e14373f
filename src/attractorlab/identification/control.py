"""A control that the paper lacks: a fingerprint that needs no reservoir."""

import numpy as np
from numpy.typing import NDArray

from attractorlab.signals.correlation import autocorrelation
from attractorlab.signals.sections import normalised


def control_features(sections: NDArray[np.float64], lags: int = 10) -> NDArray[np.float64]:
    """(section, feature): the autocorrelation at lags 1 to ``lags``, and the skewness."""
    unit = normalised(sections)
    return np.column_stack(
        [autocorrelation(sections, lags)[:, 1:], (unit * unit * unit).mean(axis=1)]
    )
