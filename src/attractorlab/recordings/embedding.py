"""From fingerprints to points, between which distance means a difference in dynamics."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from attractorlab.identification.gram_distances import coordinates, mean_covariance, own_share
from attractorlab.recordings.fingerprint import Fingerprints

_COVARIANCE_FLOOR, _POWER_FLOOR = 1e-4, 1e-8
# Each block's scatter within classes, where that of all the views together is 1.
_SPECTRUM_WEIGHT, _AMPLITUDE_WEIGHT, _SIZE_WEIGHT = 0.35, 0.05, 0.25
_MOST_SIZE = 0.6
# No block's scatter is taken to be less than this a feature, or rounding would be magnified.
_LEAST_VARIANCE, _LEAST_SIZE_VARIANCE = 1e-6, 0.05**2


class Embedding(NamedTuple):
    reference: NDArray[np.float64]  # (channel, view, entry): the mean covariance
    amplitude: NDArray[np.float64]  # (channel, view): the mean amplitude
    centre: NDArray[np.float32]  # (feature)
    scale: NDArray[np.float32]  # (feature)

    def points(self, found: Fingerprints) -> NDArray[np.float32]:
        """(series, feature)"""
        points = np.hstack(_blocks(found, self.reference, self.amplitude), dtype=np.float32)
        points -= self.centre
        points *= self.scale
        return points


def _blocks(
    found: Fingerprints, reference: NDArray[np.float64], amplitude: NDArray[np.float64]
) -> list[NDArray[np.floating]]:
    """For each channel: each view, the spectrum, the views' amplitudes, and the signal's size."""
    blocks: list[NDArray[np.floating]] = []
    # A view that a series is too short for sits at the mean.
    amplitudes = (found.amplitude - amplitude) * (found.rows > 0)
    for channel, references in enumerate(reference):
        packed, rows = found.covariance[:, channel], found.rows[:, channel]
        blocks += [
            coordinates(packed[:, view], rows[:, view], mean, _COVARIANCE_FLOOR)
            for view, mean in enumerate(references)
        ]
        spectrum = np.log(found.spectrum[:, channel] + _POWER_FLOOR)
        blocks += [spectrum, amplitudes[:, channel, 1:], amplitudes[:, channel, :1]]
    return blocks


def fit_embedding(
    found: Fingerprints, groups: NDArray[np.intp]
) -> tuple[Embedding, NDArray[np.float32]]:
    """The embedding, and the points. Each block is scaled by its scatter within ``groups``."""
    _, channels, views, entries = found.covariance.shape
    reference = np.empty((channels, views, entries))
    for at in np.ndindex(channels, views):
        reference[at] = mean_covariance(found.covariance[:, *at], found.rows[:, *at])
    seen = found.rows > 0
    amplitude = (found.amplitude * seen).sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
    blocks = _blocks(found, reference, amplitude)
    sizes = np.array([block.shape[1] for block in blocks])
    points = np.hstack(blocks, dtype=np.float32)
    del blocks
    centre = points.mean(axis=0)
    points -= centre

    # Views count by how much of them there is: one that no series is long enough for, not at all.
    belief = own_share(found.rows).mean(axis=0)
    others = np.tile([_SPECTRUM_WEIGHT, _AMPLITUDE_WEIGHT, _SIZE_WEIGHT], (channels, 1))
    weights = np.hstack([belief / np.maximum(belief.sum(axis=1, keepdims=True), 1e-9), others])
    weights[:, -2] *= seen[:, :, 1:].any(axis=(0, 2))
    least = np.tile([_LEAST_VARIANCE] * (views + 2) + [_LEAST_SIZE_VARIANCE], channels)
    within = np.zeros(len(centre))
    for group in np.unique(groups):
        members = points[groups == group]
        within += members.var(axis=0) * len(members) / len(points)
    if len(np.unique(groups)) == len(groups):
        within = points.var(axis=0)
    scatter = np.add.reduceat(within, np.cumsum(sizes) - sizes) + least * sizes
    scale = np.repeat(np.sqrt(weights.ravel() / channels / scatter), sizes).astype(np.float32)
    # Size is the evidence that a new gain or sensor spoils, so it may never outweigh the rest.
    spread = np.einsum("sf,sf->f", points, points) * scale**2
    size = np.cumsum(sizes)[views + 2 :: views + 3] - 1
    scale[size] /= np.sqrt(
        np.maximum(1, spread[size].sum() / (_MOST_SIZE * np.delete(spread, size).sum() or 1))
    )
    points *= scale
    return Embedding(reference, amplitude, centre, scale), points
