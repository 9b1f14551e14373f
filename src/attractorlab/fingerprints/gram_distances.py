"""Distances between Gram matrices, by way of coordinates in which they are Euclidean.

Matrices are packed as in ``reservoir.gram``: the lower triangle, row by row.
"""

import math
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from attractorlab.compiled.lanes import NATIVE, aligned_zeros, shape_of
from attractorlab.fingerprints.kernels.cholesky import centre_products, log_cholesky
from attractorlab.fingerprints.kernels.products import lane_products

# A covariance is drawn towards the reference as if that had been seen for this many rows.
PRIOR_ROWS = 10
# In steady_distances: the even scatter added to the measured one, and the ratio of variances,
# between signals to within them, at which a direction keeps a quarter of its length.
_SHRINKAGE, _DOUBT = 0.1, 3.0
_LANES = 4 * NATIVE

Real = TypeVar("Real", np.float32, np.float64)
_libraries = cache(ThreadpoolController)


def one_blas_thread() -> AbstractContextManager[Any]:
    """BLAS rounds differently for each number of threads, so results that must repeat use one."""
    return _libraries().limit(limits=1, user_api="blas")


def packed_covariances(grams: NDArray[np.float64]) -> NDArray[np.float64]:
    """Of the columns before the constant, from packed Gram matrices; zeros without rows."""
    size = math.isqrt(2 * grams.shape[-1]) - 1
    found = np.empty((*grams.shape[:-1], size * (size + 1) // 2))
    centre_products(grams.reshape(-1, grams.shape[-1]), found.reshape(-1, found.shape[-1]))
    return found


def own_share(rows: NDArray[np.floating]) -> NDArray[np.float64]:
    """How far a covariance of so many rows is believed, from 0 to 1."""
    return np.divide(rows, rows + PRIOR_ROWS, dtype=np.float64)


def mean_covariance(
    packed: NDArray[np.floating], rows: NDArray[np.floating]
) -> NDArray[np.float64]:
    """The reference for ``coordinates``: the mean of (matrix, entry), or zeros without rows."""
    shares = own_share(rows)
    return np.einsum("m,me->e", shares, packed) / (shares.sum() or 1)


def coordinates(
    packed: NDArray[Real], rows: NDArray[np.floating], reference: NDArray[np.float64], floor: float
) -> NDArray[Real]:
    """Each covariance (matrix, entry) as a vector, with the reference at the origin.

    These are the Cholesky factor's entries after whitening by the reference, the diagonal as
    logarithms. So they hold each column's regression on those before it, the readout among them,
    and the error that is left. Near the reference their distance is the affine-invariant one,
    ‖log(A⁻¹B)‖, without an eigendecomposition. Variances under ``floor`` are ignored.
    """
    size = math.isqrt(2 * len(reference))
    entries = size * (size + 1) // 2
    if packed.shape != (len(rows), entries) or reference.shape != (entries,):
        raise ValueError(f"shapes {packed.shape}, {rows.shape}, {reference.shape} do not fit")
    lower, ridge = np.tri(size, dtype=bool), floor * np.eye(size)
    square = ridge.copy()
    square[lower] += reference
    whitener = np.linalg.inv(np.linalg.cholesky(square))
    found = np.empty(packed.shape, packed.dtype)
    log_cholesky(
        np.ascontiguousarray(packed),
        own_share(rows),
        np.ascontiguousarray(reference),
        ridge[lower],
        np.ascontiguousarray(whitener),
        aligned_zeros((entries, NATIVE)),
        found,
        shape_of(NATIVE),
    )
    return found


def squared_norms(points: NDArray[Real]) -> NDArray[Real]:
    return np.vecdot(points, points)


def _from_products(
    products: NDArray[Real], ours: NDArray[Real], theirs: NDArray[Real]
) -> NDArray[Real]:
    products *= -2
    products += ours[:, None]
    products += theirs
    return np.maximum(products, 0, out=products)


def squared_distances(points: NDArray[Real]) -> NDArray[Real]:
    """Among rows of coordinates, which should lie around the origin."""
    norms = squared_norms(points)
    return _from_products(points @ points.T, norms, norms)


def squared_distances_to(points: NDArray[Any], others: NDArray[Any]) -> NDArray[np.float64]:
    """(point, other). Not by BLAS, whose rounding depends on a point's place among the rest."""
    if points.shape[1] != others.shape[1]:
        raise ValueError(f"shapes {points.shape} and {others.shape} do not fit")
    others, products = np.ascontiguousarray(others), np.empty((len(points), len(others)))
    columns, found = aligned_zeros((points.shape[1], _LANES)), aligned_zeros((len(others), _LANES))
    for first in range(0, len(points), _LANES):
        some = points[first : first + _LANES]
        columns[:, : len(some)] = some.T
        lane_products(columns, others, found, shape_of(_LANES))
        products[first : first + _LANES] = found[:, : len(some)].T
    return _from_products(products, squared_norms(points), squared_norms(others))


def steady_distances(
    wholes: NDArray[np.float64], firsts: NDArray[np.float64], seconds: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Distances between signals, from the coordinates of each and of its two halves.

    The halves of a signal come from one system, so what differs between them is scatter, as is
    what sets them apart from the longer whole. Directions are scaled by that scatter, and those in
    which signals differ no more than their own halves do are faded out. No labels are needed.
    """
    count = len(wholes)
    centred = wholes - wholes.mean(axis=0)
    scatter = np.vstack([(firsts - seconds) / 2, (firsts + seconds) / 2 - wholes])
    variances, axes = _principal_axes(scatter / math.sqrt(count))
    even = _SHRINKAGE * variances.sum() / min(count, wholes.shape[1]) + 1e-12
    scaled = centred + (centred @ axes * (np.sqrt(even / (variances + even)) - 1)) @ axes.T
    scaled /= math.sqrt(even)
    variances, axes = _principal_axes(scaled / math.sqrt(count))
    points = scaled @ (axes * (variances / (variances + _DOUBT)) ** 2)
    distances = np.triu(np.sqrt(squared_distances(points)), 1)
    return distances + distances.T


def _principal_axes(rows: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The eigenvalues and eigenvectors of rowsᵀ rows, leaving out the null space of wide input."""
    if len(rows) > rows.shape[1]:
        variances, axes = np.linalg.eigh(rows.T @ rows)
        return np.maximum(variances, 0), axes
    axes, lengths, _ = np.linalg.svd(rows.T, full_matrices=False)
    return lengths**2, axes
