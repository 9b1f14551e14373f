"""Ridge regression on rows that arrive in blocks, for a different problem in each lane."""

import math

import numpy as np
from numpy.typing import NDArray

from attractorlab.compiled.lanes import NATIVE, aligned_zeros
from attractorlab.reservoir.driver import width_for
from attractorlab.reservoir.kernels.qr import NOTES, PANEL, absorb, back_substitute

# Rows in a block, few enough to stay in cache. The rounding depends on it, so it never varies.
BLOCK = 32


class StreamingRidge:
    """Minimises ‖[states 1] C − g‖² + δ² ‖C‖², which is the SVD ridge of Carroll's Eqs. 5 to 7.

    The matrix has condition near 1e9, too much for normal equations. So this keeps the triangular
    factor of [δI; states 1 targets]; all targets share it, and none changes another's result.
    """

    def __init__(self, nodes: int, targets: int, problems: int, ridge: float) -> None:
        self._nodes, self._targets, self._problems, self._ridge = nodes, targets, problems, ridge
        # The targets start on a panel of their own, so that each is treated alike.
        self._first_target = PANEL * math.ceil((nodes + 1) / PANEL)
        panels = math.ceil((self._first_target + targets) / PANEL)
        groups = math.ceil(problems / NATIVE)
        self._factors = aligned_zeros((groups, panels, panels, PANEL, PANEL, NATIVE))
        panel, place = np.divmod(np.arange(panels * PANEL), PANEL)
        self._factors[:, panel, panel, place, place] = ridge
        self._others = aligned_zeros((BLOCK, panels * PANEL - nodes, width_for(problems)))
        self._others[:, 0] = 1
        # A spare row keeps the panels from falling on the same cache sets.
        self._block = aligned_zeros((panels, BLOCK + 1, PANEL, NATIVE))
        self._notes = aligned_zeros((NOTES,))

    def add(self, states: NDArray[np.float64], targets: NDArray[np.float64]) -> None:
        """Take up to BLOCK rows of states (row, node, lane) and targets (row, target, problem)."""
        others, first = self._others[: len(states)], self._first_target - self._nodes
        if states.shape != (len(others), self._nodes, others.shape[2]):
            raise ValueError(f"states of shape {states.shape} do not fit")
        others[:, first : first + self._targets, : self._problems] = targets
        for group, factor in enumerate(self._factors):
            absorb(factor, states, others, group * NATIVE, self._block, self._notes)

    def solve(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Coefficients (problem, target, nodes + 1), and residuals' norms (problem, target)."""
        groups = len(self._factors)
        solutions = np.zeros((groups, self._targets, self._nodes + 1, NATIVE))
        leftovers = np.zeros((groups, self._targets, NATIVE))
        for factor, solution, leftover in zip(self._factors, solutions, leftovers, strict=True):
            back_substitute(factor, self._first_target, solution, leftover)
        found = np.concatenate(np.moveaxis(solutions, 3, 1))[: self._problems].copy()
        squares = np.concatenate(np.moveaxis(leftovers, 2, 1))[: self._problems]
        squares -= self._ridge**2 * (1 + (found**2).sum(axis=2))
        return found, np.sqrt(np.maximum(squares, 0))
