"""The one driver of all reservoirs: many signals at once, a block of samples at a time."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from attractorlab.compiled.lanes import NATIVE, aligned_zeros, shape_of
from attractorlab.reservoir.kernels.drive import PLANES, STATE, advance
from attractorlab.reservoir.nodes import NodeType

# Wide passes share each weight among more signals. Each width is compiled once.
NARROW, WIDE = NATIVE, 4 * NATIVE


class Circuit(NamedTuple):
    """A reservoir as the kernel takes it."""

    node_type: NodeType
    parameters: NDArray[np.float64]  # (node, parameter)
    row_starts: NDArray[np.intp]
    sources: NDArray[np.uint32]
    weights: NDArray[np.float64]
    input_weights: NDArray[np.float64]
    substeps: int
    step: float

    @property
    def nodes(self) -> int:
        return len(self.input_weights)

    def diverged(self, state: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Whether a run has blown up, from its last state (node, ...). It never comes back."""
        return np.asarray(~(np.abs(state) < self.node_type.bound).all(axis=0))


def compressed_rows(
    matrix: NDArray[np.float64],
) -> tuple[NDArray[np.intp], NDArray[np.uint32], NDArray[np.float64]]:
    """Row starts, columns and values of the non-zeros, with a zero added to each odd row."""
    padded = np.column_stack([matrix, np.zeros(len(matrix))])
    kept = padded != 0
    kept[:, -1] = kept.sum(axis=1) % 2
    starts = np.concatenate([[0], np.cumsum(kept.sum(axis=1))])
    return starts, (np.nonzero(kept)[1] % len(matrix)).astype(np.uint32), padded[kept]


def width_for(signals: int) -> int:
    return NARROW if signals <= NARROW else WIDE


def lane_batches(signals: int) -> list[slice]:
    """Slices that cover ``signals``, each the work of one Driver."""
    full = signals - signals % WIDE
    # Two narrow passes cost about as much as a wide one.
    last = WIDE if signals - full > 2 * NARROW else NARROW
    starts = [*range(0, full, WIDE), *range(full, signals, last), signals]
    return [slice(*ends) for ends in pairwise(starts)]


class Driver:
    """Drives a reservoir from rest with up to WIDE signals, one in each of ``width`` lanes.

    A signal's states are the same bits whatever the width, the blocks or the other signals.
    """

    def __init__(self, circuit: Circuit, signals: int, block: int) -> None:
        if not 1 <= signals <= WIDE:
            raise ValueError(f"a driver takes 1 to {WIDE} signals, not {signals}")
        self.circuit, self.signals = circuit, signals
        self.width = width_for(signals)
        self._sources = circuit.sources * np.uint32(self.width)
        self._work = aligned_zeros((PLANES, circuit.nodes, self.width))
        self._samples = aligned_zeros((block, self.width))
        self._states = aligned_zeros((block, circuit.nodes, self.width))

    @property
    def state(self) -> NDArray[np.float64]:
        """The present state, (node, signal). Writing to it sets the state."""
        return self._work[STATE, :, : self.signals]

    def advance(self, samples: NDArray[np.floating]) -> NDArray[np.float64]:
        """The states (time, node, lane) after each of at most ``block`` samples (signal, time).

        The next call overwrites them. Lanes past the signals are driven by zeros.
        """
        length = samples.shape[1]
        self._samples[:length, : self.signals] = samples.T
        circuit, states = self.circuit, self._states[:length]
        advance(
            circuit.node_type.code,
            circuit.parameters,
            circuit.row_starts,
            self._sources,
            circuit.weights,
            circuit.input_weights,
            circuit.substeps,
            circuit.step,
            self._samples[:length],
            self._work,
            states,
            shape_of(self.width),
        )
        return states
