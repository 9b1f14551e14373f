"""From fingerprints to points, between which distance means a difference in dynamics."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from attractorlab.fingerprints.blocks import Reference, channel_blocks, fit_reference
from attractorlab.fingerprints.fingerprint import Fingerprints
from attractorlab.fingerprints.gram_distances import own_share
from attractorlab.fingerprints.spectrum import FREQUENCIES
from attractorlab.fingerprints.views import VIEWS

BLOCKS = ("dynamics", "spectrum", "amplitudes", "size")
# Each block's scatter within classes, where that of all the views together is 1.
_SPECTRUM_WEIGHT, _AMPLITUDE_WEIGHT, _SIZE_WEIGHT = 0.35, 0.05, 0.25
_MOST_SIZE = 0.6  # its variance over all the points, against that of everything else
# No block's scatter is taken to be less than this a feature, or rounding would be magnified.
_LEAST_VARIANCE, _LEAST_SIZE_VARIANCE = 1e-6, 0.05**2


class Embedding(NamedTuple):
    blocks: tuple[str, ...]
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

    def names(self, channels: Sequence[str]) -> list[str]:
        parts = [(f"dynamics:{view}", self.reference.shape[2]) for view in VIEWS]
        parts += [("spectrum", FREQUENCIES), ("amplitudes", len(VIEWS) - 1), ("size", 1)]
        return [f"{c}:{part}:{at}" for c in channels for part, n in parts for at in range(n)]


def _blocks(
    found: Fingerprints, reference: NDArray[np.float64], amplitude: NDArray[np.float64]
) -> list[NDArray[np.floating]]:
    """For each channel: each view, the spectrum, the views' amplitudes, and the signal's size."""
    blocks = channel_blocks(found, Reference(reference, amplitude)).values()
    return [block[:, channel] for channel in range(len(reference)) for block in blocks]


def _variance_within(points: NDArray[np.float32], groups: NDArray[np.intp]) -> NDArray[np.float64]:
    """Of each feature; over all the points, if no group has two."""
    if len(np.unique(groups)) == len(groups):
        groups = np.zeros_like(groups)
    total = np.zeros(points.shape[1])
    for group in np.unique(groups):
        members = points[groups == group]
        total += members.var(axis=0) * len(members)
    return total / len(points)


def _block_weights(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """Views count by how many rows they have, so one too coarse for every series is dropped."""
    belief = own_share(rows).mean(axis=0)
    views = belief / np.maximum(belief.sum(axis=1, keepdims=True), 1e-9)
    others = np.tile([_SPECTRUM_WEIGHT, _AMPLITUDE_WEIGHT, _SIZE_WEIGHT], (len(belief), 1))
    return np.hstack([views, others]).ravel() / len(belief)


def fit_embedding(
    found: Fingerprints, groups: NDArray[np.intp], kinds: Sequence[str] = BLOCKS
) -> tuple[Embedding, NDArray[np.float32]]:
    """The embedding, and the points. Each block is scaled by its scatter within ``groups``."""
    _, channels, views, _ = found.covariance.shape
    reference, amplitude = fit_reference(found)
    blocks = _blocks(found, reference, amplitude)
    widths = np.array([block.shape[1] for block in blocks])
    points = np.hstack(blocks, dtype=np.float32)
    del blocks
    centre = points.mean(axis=0)
    points -= centre

    starts = np.cumsum(widths) - widths
    least = np.tile([_LEAST_VARIANCE] * (views + 2) + [_LEAST_SIZE_VARIANCE], channels) * widths
    scatter = np.add.reduceat(_variance_within(points, groups), starts) + least
    scale = np.repeat(np.sqrt(_block_weights(found.rows) / scatter), widths).astype(np.float32)
    # Size is the evidence that a new gain or sensor spoils, so it may never outweigh the rest.
    spread, size = np.einsum("sf,sf->f", points, points) * scale**2, starts[views + 2 :: views + 3]
    excess = spread[size].sum() / (_MOST_SIZE * np.delete(spread, size).sum() or 1)
    scale[size] /= np.sqrt(max(1, excess))
    used = np.isin([BLOCKS[0]] * views + [*BLOCKS[1:]], kinds)
    scale *= np.repeat(np.tile(used, channels), widths)
    points *= scale
    return Embedding(tuple(kinds), reference, amplitude, centre, scale), points
