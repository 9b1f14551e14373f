"""Distances between signals, in the directions that stay steady from one half to the other."""

import math

import numpy as np
from numpy.typing import NDArray

from attractorlab.fingerprints.gram_distances import squared_distances

_SHRINKAGE = 0.1  # the even scatter that is added to the measured one
# The variance between signals over that within them, at which a direction keeps a quarter.
_FADING_RATIO = 3.0


def steady_distances(points: NDArray[np.floating]) -> NDArray[np.float64]:
    """Distances between signals, from points (signal × 3, feature): each whole, then its halves.

    The halves of a signal come from one system, so what differs between them is scatter, as is
    what sets them apart from the longer whole. Directions are scaled by that scatter, and those in
    which signals differ no more than their own halves do are faded out. No labels are needed.
    """
    wholes, firsts, seconds = (points[part::3].astype(np.float64) for part in range(3))
    count = len(wholes)
    centred = wholes - wholes.mean(axis=0)
    scatter = np.vstack([(firsts - seconds) / 2, (firsts + seconds) / 2 - wholes])
    variances, axes = _principal_axes(scatter / math.sqrt(count))
    even = _SHRINKAGE * variances.sum() / min(count, wholes.shape[1]) + 1e-12
    scaled = centred + (centred @ axes * (np.sqrt(even / (variances + even)) - 1)) @ axes.T
    scaled /= math.sqrt(even)
    variances, axes = _principal_axes(scaled / math.sqrt(count))
    kept = scaled @ (axes * (variances / (variances + _FADING_RATIO)) ** 2)
    distances = np.triu(np.sqrt(squared_distances(kept)), 1)
    return distances + distances.T


def _principal_axes(rows: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The eigenvalues and eigenvectors of rowsᵀ rows, leaving out the null space of wide input."""
    if len(rows) > rows.shape[1]:
        variances, axes = np.linalg.eigh(rows.T @ rows)
        return np.maximum(variances, 0), axes
    axes, lengths, _ = np.linalg.svd(rows.T, full_matrices=False)
    return lengths**2, axes
