"""Class scores by kernel ridge regression, and probabilities from held-out recordings."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky
from scipy.linalg.blas import dsymm
from scipy.linalg.lapack import dpotri
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from attractorlab.fingerprints.gram_distances import (
    squared_distances,
    squared_distances_to,
    squared_norms,
)

# More examples than this are shared among several regressions, whose scores are averaged.
MOST_IN_A_SHARD = 2500
_LEAST_SHARE = 20  # recordings of a class in a shard
_WIDTH, _RIDGE, _LEAST_RIDGE = 8.0, 0.02, 1e-4
# A feature is clipped at this many times its largest size in training, and ignored at this many
# times that.
_BOUND, _WILD = 1.5, 2.0
_SLOPE_SPREAD = 0.7  # how far the slope is expected to stray from the usual, in its logarithm


class KernelRidge(NamedTuple):
    examples: NDArray[np.float32]  # (example, feature)
    bounds: NDArray[np.float32]  # (feature): how far from 0 it is believed
    width: float  # of the kernel, as a squared distance
    weights: NDArray[np.float64]  # (example, label)
    slope: float

    def scores(self, points: NDArray[np.float32]) -> NDArray[np.float64]:
        """(point, label), about 1 higher for a point's own class than for the others."""
        # A feature far outside its range, as after a change of units, must not drown the rest.
        wild = np.abs(points) > _WILD * self.bounds
        tamed = np.where(wild, 0, points.clip(-self.bounds, self.bounds))
        squares = squared_distances_to(tamed, self.examples)
        for point in np.flatnonzero(wild.any(axis=1)):
            squares[point] -= squared_norms(self.examples[:, wild[point]])
        kernel = _kernel(squares, self.width)
        return np.vecdot(kernel[:, None], np.ascontiguousarray(self.weights.T))


def _kernel(squares: NDArray[np.floating], width: float) -> NDArray[np.float64]:
    """Heavy tails, so that a point far from all still leans to the nearest class."""
    kernel = np.add(squares, width, dtype=np.float64)
    return np.divide(width, kernel, out=kernel)


def _fitted_slope(scores: NDArray[np.float64], classes: NDArray[np.intp]) -> float:
    """From scores (recording, label) to log odds. With no scores, it is the usual slope."""
    usual = 1 + 3 * math.log(scores.shape[1])

    def cost(log_slope: float) -> float:
        chances = log_softmax(np.exp(log_slope) * scores, axis=1)[np.arange(len(scores)), classes]
        return ((log_slope - math.log(usual)) / _SLOPE_SPREAD) ** 2 / 2 - chances.sum()

    return float(np.exp(minimize_scalar(cost, bounds=(-3, 6), method="bounded").x))


def _shards(classes: NDArray[np.intp], recordings: NDArray[np.intp]) -> Iterator[NDArray[np.intp]]:
    """Large classes are dealt out by recording. Small ones are in every shard."""
    count = math.ceil(len(classes) / MOST_IN_A_SHARD)
    turn, parts = np.empty_like(classes), np.empty_like(classes)
    for label in np.unique(classes):
        members = classes == label
        own, turn[members] = np.unique(recordings[members], return_inverse=True)
        parts[members] = min(count, max(1, len(own) // _LEAST_SHARE))
    for shard in range(parts.max()):
        yield np.flatnonzero(turn % parts == shard % parts)


def _inverse(points: NDArray[np.float32], width: float) -> NDArray[np.float64]:
    """Of the kernel matrix with its ridge. Only the lower triangle is filled."""
    kernel = _kernel(squared_distances(points), width)
    kernel[np.diag_indices(len(kernel))] += _RIDGE * (1 - kernel.mean()) + _LEAST_RIDGE
    root = cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False)
    return dpotri(root, lower=True, overwrite_c=True)[0]


def fit_kernel_ridge(
    points: NDArray[np.float32],
    classes: NDArray[np.intp],
    recordings: NDArray[np.intp],
    judged: NDArray[np.bool_],
) -> KernelRidge:
    """Each point is a window, of a class and a recording; ``judged`` ones stand for the whole.

    A recording's windows are adjacent.
    """
    width = _WIDTH * float(squared_norms(points).mean()) or 1.0
    targets = np.eye(classes.max() + 1)[classes] - 1 / (classes.max() + 1)
    weights, shards = np.zeros_like(targets), list(_shards(classes, recordings))
    held_scores, held_classes = [], []
    for shard in shards:
        inverse = _inverse(points if len(shards) == 1 else points[shard], width)
        found = dsymm(1.0, inverse, targets[shard], lower=True)
        weights[shard] += found / len(shards)
        # What a regression without a recording would say of it follows from the same inverse.
        windows_in_class = np.bincount(classes[shard])
        for own in np.split(np.arange(len(shard)), np.flatnonzero(np.diff(recordings[shard])) + 1):
            if windows_in_class[label := classes[shard[own[0]]]] > len(own):
                block = inverse[own[0] : own[-1] + 1, own[0] : own[-1] + 1]
                errors = np.linalg.solve(block + np.tril(block, -1).T, found[own])
                held_scores.append((targets[shard[own]] - errors)[judged[shard[own]]].mean(axis=0))
                held_classes.append(label)
    scores = np.reshape(held_scores, (-1, targets.shape[1]))
    slope = _fitted_slope(scores, np.array(held_classes, np.intp))
    bounds = _BOUND * np.maximum(points.max(axis=0), -points.min(axis=0))
    return KernelRidge(points, bounds, width, weights, slope)
