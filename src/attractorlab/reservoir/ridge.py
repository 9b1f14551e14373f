"""Ridge regression on rows that arrive in blocks, for a few problems side by side."""

import math

import numpy as np
from numpy.typing import NDArray

from attractorlab.compiled.cpu import aligned_zeros
from attractorlab.reservoir.driver import NARROW
from attractorlab.reservoir.kernels.qr import absorb_kernel, substitute_kernel
from attractorlab.reservoir.kernels.reflectors import PANEL, TILE


class StreamingRidge:
    """Minimises ‖[states 1] C − g‖² + δ² ‖C‖², which is the SVD ridge of Carroll's Eqs. 5 to 7.

    The matrix has condition near 1e9, too much for normal equations. So this keeps the triangular
    factor of [δI; states 1 targets]; all targets share it, and none changes another's result.
    """

    def __init__(self, nodes: int, targets: int, problems: int, steps: int, ridge: float) -> None:
        self._nodes, self._targets, self._ridge = nodes, targets, ridge
        height = PANEL * math.ceil((nodes + 1) / PANEL)
        self._factors = aligned_zeros((problems, height + targets + TILE, height))
        row = np.arange(height)
        self._factors[:, np.where(row <= nodes, row, row + targets + TILE), row] = ridge
        self._squares = aligned_zeros((problems, targets, NARROW))
        # Spare rows keep the columns from falling on the same cache sets.
        self._block = aligned_zeros((height + targets + TILE, steps + 2, NARROW))

    def add(
        self, states: NDArray[np.float64], targets: NDArray[np.float64], kept: NDArray[np.bool_]
    ) -> None:
        """Take states (step, node, lane) and targets (step, target, lane), at most ``steps``.

        Each problem has NARROW lanes, each of them a row that counts if ``kept`` (step, NARROW).
        """
        steps, _, lanes = states.shape
        arrays = [np.ascontiguousarray(array, np.float64) for array in (states, targets, kept)]
        shapes = [(steps, self._nodes, lanes), (steps, self._targets, lanes), (steps, NARROW)]
        problems, _, height = self._factors.shape
        if [array.shape for array in arrays] != shapes or (
            steps > self._block.shape[1] or lanes < problems * NARROW
        ):
            raise ValueError(f"states of shape {states.shape} do not fit")
        sizes = (self._nodes, self._targets, height, self._block[0].size, lanes, steps)
        held = (*arrays, self._block, self._factors, self._squares)
        addresses = np.array([array.ctypes.data for array in held])
        strides = (8 * NARROW, 8 * NARROW, 0, 0, self._factors.strides[0], self._squares.strides[0])
        for pointers in (addresses + np.outer(range(problems), strides)).tolist():
            absorb_kernel(NARROW)(*sizes, *pointers)

    def solve(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Coefficients (problem, target, nodes + 1), and residuals' norms (problem, target).

        It uses up the factors, so it is called once.
        """
        features = self._nodes + 1
        for factor in self._factors:
            substitute_kernel()(features, self._targets, factor.shape[1], factor.ctypes.data)
        found = self._factors[:, features : features + self._targets, :features].copy()
        squares = self._squares.sum(axis=2) - self._ridge**2 * (found**2).sum(axis=2)
        return found, np.sqrt(np.maximum(squares, 0))
