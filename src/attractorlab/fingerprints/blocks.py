"""The blocks of features that fingerprints give, before any scaling."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from attractorlab.fingerprints.course import course
from attractorlab.fingerprints.fingerprint import CHANNEL_BLOCKS, Fingerprints
from attractorlab.fingerprints.gram_distances import coordinates, mean_covariance
from attractorlab.fingerprints.views import VIEWS

_COVARIANCE_FLOOR, _POWER_FLOOR = 1e-5, 1e-8
_SIZED_VIEWS = 8  # later views repeat the amplitudes of these
_FARTHEST = 1e6  # in typical deviations, so that float32 can hold any level or size


class Reference(NamedTuple):
    """The typical training window, which features are taken relative to."""

    reference: NDArray[np.float64]  # (channel, view, entry): the mean covariance
    amplitude: NDArray[np.float64]  # (channel, view): the mean amplitude


def fit_reference(found: Fingerprints) -> Reference:
    seen = found.rows > 0
    amplitude = (found.amplitude * seen).sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
    return Reference(mean_covariance(found.covariance, found.rows), amplitude)


def channel_blocks(
    found: Fingerprints, typical: Reference, names: Sequence[str] = CHANNEL_BLOCKS
) -> dict[str, NDArray[np.floating]]:
    """Arrays (series, channel, feature): the dynamics of each view, spectrum, amplitudes, size."""
    blocks: dict[str, NDArray[np.floating]] = {}
    for at, view in enumerate(VIEWS):
        if view.block in names:
            packed, rows = found.covariance[:, :, at], found.rows[:, :, at]
            blocks[view.block] = coordinates(
                packed, rows, typical.reference[:, at], _COVARIANCE_FLOOR
            )
    sized = np.s_[..., :_SIZED_VIEWS]
    # A view that a series is too short for sits at the mean.
    seen = (found.rows > 0) & [view.block in names for view in VIEWS]
    amplitudes = (found.amplitude[sized] - typical.amplitude[sized]) * seen[sized]
    if "spectrum" in names:
        blocks["spectrum"] = np.log(found.spectrum + _POWER_FLOOR)
    blocks |= {"amplitudes": amplitudes[:, :, 1:], "size": amplitudes[:, :, :1]}
    return {name: block for name, block in blocks.items() if name in names}


def offsets(found: Fingerprints, typical: Reference, level: NDArray[Any]) -> NDArray[np.float64]:
    """(series, channel): how far each mean is from ``level``, in typical deviations."""
    return ((found.level - level) / np.exp(typical.amplitude[:, 0])).clip(-_FARTHEST, _FARTHEST)


def scaled_sketches(
    found: Fingerprints, typical: Reference, level: NDArray[Any]
) -> NDArray[np.float32]:
    """On one scale for all series, so that their sizes and offsets count."""
    sizes = np.exp(
        np.minimum(found.amplitude[:, :, 0] - typical.amplitude[:, 0], np.log(_FARTHEST))
    )
    shifts = offsets(found, typical, level)
    return found.sketch * sizes[..., None].astype("f4") + shifts[..., None].astype("f4")


def series_block(
    name: str, found: Fingerprints, typical: Reference, level: NDArray[Any], mixtures: NDArray[Any]
) -> NDArray[np.floating]:
    """(series, feature): the offsets, relations or course of all the channels together."""
    if name == "offset":
        return offsets(found, typical, level)
    if name == "course":
        return course(scaled_sketches(found, typical, level), mixtures)
    others = ~np.eye(found.level.shape[1], dtype=bool)
    return found.relations[:, others].reshape(len(found.level), -1)
