"""Class scores by kernel ridge regression, and probabilities from held-out recordings."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from attractorlab.identification.gram_distances import squared_distances

# With more examples than this, the rest are fitted but not kept (Nyström's method).
MOST_LANDMARKS = 1500
_REACH, _RIDGE, _JITTER = 3.0, 0.01, 1e-8
# The slope from scores to log odds where no recording can be held out, and how far (in its
# logarithm) it is expected to stray.
_USUAL_SLOPE, _SLOPE_SPREAD = 8.0, 0.5


class KernelRidge(NamedTuple):
    landmarks: NDArray[np.float64]  # (landmark, feature)
    width: float  # of the kernel, as a squared distance
    weights: NDArray[np.float64]  # (landmark, label)
    slope: float

    def scores(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """(point, label), near 1 for a point's own class and near 0 for the others."""
        return _kernel(points, self.landmarks, self.width) @ self.weights


def _kernel(
    points: NDArray[np.float64], landmarks: NDArray[np.float64], width: float
) -> NDArray[np.float64]:
    """Heavy tails, so that a point far from all still leans to the nearest class."""
    return 1 / (1 + squared_distances(points, landmarks) / width)


def _fitted_slope(scores: NDArray[np.float64], classes: NDArray[np.intp]) -> float:
    def cost(log_slope: float) -> float:
        chances = log_softmax(np.exp(log_slope) * scores, axis=1)[np.arange(len(scores)), classes]
        return ((log_slope - np.log(_USUAL_SLOPE)) / _SLOPE_SPREAD) ** 2 / 2 - chances.sum()

    return float(np.exp(minimize_scalar(cost, bounds=(-3, 6), method="bounded").x))


def fit_kernel_ridge(
    points: NDArray[np.float64],
    classes: NDArray[np.intp],
    recordings: NDArray[np.intp],
    judged: NDArray[np.bool_],
) -> KernelRidge:
    """Each point is a window, of a class and a recording; ``judged`` ones stand for the whole."""
    landmarks = points
    if len(points) > MOST_LANDMARKS:
        # Each class in turn gives its next point, so that a rare one is not left out.
        turn = np.empty(len(points), np.intp)
        for label in np.unique(classes):
            turn[classes == label] = np.random.default_rng(0).permutation((classes == label).sum())
        landmarks = points[np.argsort(turn, kind="stable")[:MOST_LANDMARKS]]
    width = 2 * _REACH * np.einsum("ij,ij->", points, points) / len(points) or 1.0
    among = _kernel(landmarks, landmarks, width)
    kernel = among if landmarks is points else _kernel(points, landmarks, width)
    root = cholesky(among + _JITTER * np.eye(len(among)), lower=True)
    basis = solve_triangular(root, kernel.T, lower=True)
    ridge = _RIDGE * (1 - among.mean()) + _JITTER
    normal = cholesky(basis @ basis.T + ridge * np.eye(len(basis)), lower=True)
    hat = solve_triangular(normal, basis, lower=True)  # its square, hatᵀ hat, fits the targets
    targets = np.eye(classes.max() + 1)[classes] - 1 / (classes.max() + 1)
    projected = hat @ targets
    weights = solve_triangular(root.T, solve_triangular(normal.T, projected))

    residuals = targets - hat.T @ projected
    held_scores, held_classes = [], []
    for recording in np.unique(recordings):
        own = np.flatnonzero(recordings == recording)
        if np.count_nonzero(classes == classes[own[0]]) > len(own):
            left_out = np.eye(len(own)) - hat[:, own].T @ hat[:, own]
            scores = targets[own] - np.linalg.solve(left_out, residuals[own])
            held_scores.append(scores[judged[own]].mean(axis=0))
            held_classes.append(classes[own[0]])
    slope = _USUAL_SLOPE
    if held_classes:
        slope = _fitted_slope(np.array(held_scores), np.array(held_classes))
    return KernelRidge(landmarks, float(width), weights, slope)
