"""The blocks of features that fingerprints give, before any scaling."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from attractorlab.fingerprints.fingerprint import Fingerprints
from attractorlab.fingerprints.gram_distances import coordinates, mean_covariance
from attractorlab.fingerprints.views import VIEWS

_COVARIANCE_FLOOR, _POWER_FLOOR = 1e-5, 1e-8


class Reference(NamedTuple):
    """The typical training window, which features are taken relative to."""

    reference: NDArray[np.float64]  # (channel, view, entry): the mean covariance
    amplitude: NDArray[np.float64]  # (channel, view): the mean amplitude


def fit_reference(found: Fingerprints) -> Reference:
    covariance = np.empty(found.covariance.shape[1:])
    for at in np.ndindex(covariance.shape[:2]):
        covariance[at] = mean_covariance(found.covariance[:, *at], found.rows[:, *at])
    seen = found.rows > 0
    amplitude = (found.amplitude * seen).sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
    return Reference(covariance, amplitude)


def channel_blocks(found: Fingerprints, typical: Reference) -> dict[str, NDArray[np.floating]]:
    """Arrays (series, channel, feature): the dynamics of each view, spectrum, amplitudes, size."""
    blocks: dict[str, NDArray[np.floating]] = {}
    for at, view in enumerate(VIEWS):
        packed, rows = found.covariance[:, :, at], found.rows[:, :, at]
        each = [
            coordinates(packed[:, channel], rows[:, channel], mean, _COVARIANCE_FLOOR)
            for channel, mean in enumerate(typical.reference[:, at])
        ]
        blocks[f"dynamics:{view}"] = np.stack(each, axis=1)
    # A view that a series is too short for sits at the mean.
    amplitudes = (found.amplitude - typical.amplitude) * (found.rows > 0)
    blocks["spectrum"] = np.log(found.spectrum + _POWER_FLOOR)
    return blocks | {"amplitudes": amplitudes[:, :, 1:], "size": amplitudes[:, :, :1]}
