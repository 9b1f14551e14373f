"""From fingerprints to points, between which distance means a difference in dynamics."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from attractorlab.fingerprints.blocks import (
    Reference,
    channel_blocks,
    fit_reference,
    scaled_sketches,
    series_block,
)
from attractorlab.fingerprints.course import draw_mixtures
from attractorlab.fingerprints.fingerprint import SERIES_BLOCKS, Fingerprints
from attractorlab.fingerprints.gram_distances import own_share
from attractorlab.fingerprints.views import VIEWS

# Each block's scatter within classes, where that of all the views together is 1.
_WEIGHTS = {"spectrum": 0.35, "amplitudes": 0.05, "size": 0.25}
_MOST_SIZE = 0.6  # its variance over all the points, against that of everything else
# No block's scatter is taken to be less than this a feature, or rounding would be magnified.
_LEAST_VARIANCE = 1e-6
_LEAST_VARIANCES = {"size": 0.05**2, "offset": 0.05**2}
_SERIES_HELD = 256


class Embedding(NamedTuple):
    """A point holds each channel's blocks in turn, and then those of the whole series."""

    blocks: tuple[str, ...]
    widths: NDArray[np.intp]  # (block): its features, for one channel or the whole series
    reference: NDArray[np.float64]  # (channel, view, entry): the mean covariance
    amplitude: NDArray[np.float64]  # (channel, view): the mean amplitude
    level: NDArray[np.float64]  # (channel): the typical mean
    mixtures: NDArray[np.float32]  # (input, mixture): of the course
    centre: NDArray[np.float32]  # (feature)
    scale: NDArray[np.float32]  # (feature)

    def _features(self, found: Fingerprints) -> tuple[list[NDArray[Any]], list[NDArray[Any]]]:
        """The blocks (series, channel, feature) of each channel, and (series, feature) of all."""
        typical = Reference(self.reference, self.amplitude)
        each = [*channel_blocks(found, typical, self.blocks).values()]
        return each, [
            series_block(name, found, typical, self.level, self.mixtures)
            for name in self.blocks[len(each) :]
        ]

    def _unscaled(self, found: Fingerprints) -> tuple[NDArray[np.float32], NDArray[np.intp]]:
        count, channels = found.level.shape
        for first in range(0, count, _SERIES_HELD):
            held = slice(first, first + _SERIES_HELD)
            each, whole = self._features(found.take(held))
            columns = [block[:, channel] for channel in range(channels) for block in each] + whole
            if not first:
                points = np.empty((count, sum(block.shape[1] for block in columns)), np.float32)
            np.concatenate(columns, axis=1, out=points[held])
        return points, np.array([block.shape[-1] for block in each + whole])

    def points(self, found: Fingerprints) -> NDArray[np.float32]:
        """(series, feature)"""
        points, _ = self._unscaled(found if "size" in self.blocks else found.without_gain())
        points -= self.centre
        points *= self.scale
        return points

    def columns(self) -> dict[tuple[int | None, str], slice]:
        """Where each channel's blocks lie in a point, and under None those of the whole series."""
        widths = dict(zip(self.blocks, self.widths.tolist(), strict=True))
        each = [name for name in self.blocks if name not in SERIES_BLOCKS]
        keys: list[tuple[int | None, str]] = [(c, n) for c in range(len(self.level)) for n in each]
        keys += [(None, name) for name in self.blocks[len(each) :]]
        stops = np.cumsum([widths[name] for _, name in keys]).tolist()
        return {
            key: slice(stop - widths[key[1]], stop) for key, stop in zip(keys, stops, strict=True)
        }

    def weighted(
        self, weights: Mapping[str, float], points: NDArray[np.float32]
    ) -> tuple[Self, NDArray[np.float32]]:
        """With these blocks' variances multiplied, and its points. One of weight 0 is dropped."""
        factors = np.ones_like(self.scale)
        for (_, name), columns in self.columns().items():
            factors[columns] = np.sqrt(weights.get(name, 1))
        used, kept = [weights.get(name, 1) > 0 for name in self.blocks], factors > 0
        points = points.compress(kept, axis=1)
        points *= factors[kept]
        return self._replace(
            blocks=tuple(name for name, on in zip(self.blocks, used, strict=True) if on),
            widths=self.widths[used],
            centre=self.centre[kept],
            scale=(self.scale * factors)[kept],
        ), points


def _variances(points: NDArray[np.float32], groups: NDArray[np.intp]) -> NDArray[np.float64]:
    """Of each centred feature: over all, and within groups (or over all, if no group has two)."""
    total = np.einsum("sf,sf->f", points, points) / len(points)
    names, counts = np.unique(groups, return_counts=True)
    if len(names) in (1, len(groups)):
        return np.array([total, total], np.float64)
    within = np.zeros(points.shape[1])
    for name, count in zip(names, counts, strict=True):
        members = points[groups == name]
        members -= members.sum(axis=0) / np.float32(count)
        within += np.einsum("sf,sf->f", members, members)
    return np.array([total, within / len(points)])


def _channel_weights(found: Fingerprints, blocks: Sequence[str]) -> dict[str, float]:
    """Views count by how many rows they have, so one too coarse for every series is dropped."""
    belief = own_share(found.rows).mean(axis=(0, 1)) * [view.weight for view in VIEWS]
    belief *= [view.block in blocks for view in VIEWS]
    shares = belief / max(belief.sum(), 1e-9)
    return {view.block: share for view, share in zip(VIEWS, shares, strict=True)} | _WEIGHTS


def _scale(
    embedding: Embedding, weights: Mapping[str, float], total: NDArray[Any], within: NDArray[Any]
) -> NDArray[np.float32]:
    squares, columns = np.zeros_like(total), embedding.columns()
    for (channel, name), at in columns.items():
        if channel is not None:
            scatter = (within[at] + _LEAST_VARIANCES.get(name, _LEAST_VARIANCE)).sum()
            squares[at] = weights[name] / len(embedding.level) / scatter
    # Size is the evidence that a new gain or sensor spoils, so it may never outweigh the rest.
    size = [at.start for (_, name), at in columns.items() if name == "size"]
    spread = total * squares
    squares[size] /= max(1, spread[size].sum() / (_MOST_SIZE * np.delete(spread, size).sum() or 1))
    all_channels = total @ squares or 1
    for (channel, name), at in columns.items():
        if channel is None:
            variances = total[at] + _LEAST_VARIANCES.get(name, _LEAST_VARIANCE)
            # A pair of channels that hardly relate should not count as much as one that does.
            variances = variances.mean() if name == "relations" else variances
            squares[at] = all_channels / (at.stop - at.start) / variances
    return np.sqrt(squares).astype(np.float32)


def fit_embedding(
    found: Fingerprints, groups: NDArray[np.intp], blocks: Sequence[str]
) -> tuple[Embedding, NDArray[np.float32]]:
    """The embedding, and the points. Without the block "size", gain is ignored in every block.

    Each channel's blocks are scaled by their scatter within ``groups``. Each block of the whole
    series gets as much variance as all those together, and is meant to be ``weighted``.
    """
    found = found if "size" in blocks else found.without_gain()
    typical, level = fit_reference(found), np.median(found.level, axis=0)
    mixtures, none = np.zeros((1, 1), np.float32), np.empty(0, np.float32)
    if "course" in blocks:
        mixtures = draw_mixtures(scaled_sketches(found, typical, level))
    embedding = Embedding(
        tuple(blocks), np.empty(0, np.intp), *typical, level, mixtures, none, none
    )
    points, widths = embedding._unscaled(found)
    embedding = embedding._replace(widths=widths, centre=points.mean(axis=0))
    points -= embedding.centre
    scale = _scale(embedding, _channel_weights(found, blocks), *_variances(points, groups))
    points *= scale
    return embedding._replace(scale=scale), points
