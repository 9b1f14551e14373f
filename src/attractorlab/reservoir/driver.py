"""The one driver of all reservoirs: many signals at once, a block of samples at a time."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from attractorlab.compiled.cpu import NATIVE, aligned_zeros
from attractorlab.compiled.formula import Term
from attractorlab.reservoir.kernels.drive import PLANES, Tables, drive_kernel, tables
from attractorlab.reservoir.nodes import NodeType

# Wide passes share each weight among more signals. Each width is compiled once.
NARROW = max(4, NATIVE)
WIDE, WIDEST = 4 * NARROW, 32


@dataclass(frozen=True, eq=False)
class Circuit:
    """A reservoir as the kernel takes it."""

    node_type: NodeType
    term: Term
    A: NDArray[np.float64]
    constants: NDArray[np.float64]  # (constant, node): W, and then the term's parameters
    substeps: int
    step: float
    _tables: dict[int, Tables] = field(default_factory=dict)

    @property
    def nodes(self) -> int:
        return len(self.A)

    def tables(self, width: int) -> Tables:
        if width not in self._tables:
            # Never replaced, since a driver in another thread may hold their addresses.
            self._tables.setdefault(width, tables(self.A, self.constants, width))
        return self._tables[width]

    def diverged(self, state: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Whether a run has blown up, from its last state (node, ...)."""
        return np.asarray(~(np.abs(state) < self.node_type.bound).all(axis=0))


def width_for(signals: int) -> int:
    return NARROW if signals <= NARROW else WIDE if signals <= WIDE else WIDEST


def lane_batches(signals: int, most: int = WIDE) -> list[slice]:
    """Slices of at most ``most`` that cover ``signals``, each the work of one Driver."""
    return [slice(first, min(first + most, signals)) for first in range(0, signals, most)]


class Driver:
    """Drives a reservoir from rest with up to WIDEST signals, one in each of ``width`` lanes.

    A signal's states are the same bits whatever the width, the blocks or the other signals.
    """

    def __init__(self, circuit: Circuit, signals: int, block: int) -> None:
        if not 1 <= signals <= WIDEST:
            raise ValueError(f"a driver takes 1 to {WIDEST} signals, not {signals}")
        self.circuit, self.signals, self.block = circuit, signals, block
        self.width = width = width_for(signals)
        self._work = aligned_zeros((PLANES, circuit.nodes, width))
        self._samples = aligned_zeros((block, width))
        self._states = aligned_zeros((block, circuit.nodes, width))
        parameters = len(circuit.constants) - 1
        self._kernel = drive_kernel(circuit.term, parameters, circuit.node_type.continuous, width)
        groups, places, numbers = circuit.tables(width)
        self._network = (groups, places.ctypes.data, numbers.ctypes.data, circuit.nodes)
        self._arrays = [array.ctypes.data for array in (self._samples, self._work, self._states)]

    @property
    def state(self) -> NDArray[np.float64]:
        """The present state, (node, signal). Writing to it sets the state."""
        return self._work[0, :, : self.signals]

    def advance(self, samples: NDArray[np.floating]) -> NDArray[np.float64]:
        """The states (time, node, lane) after each of at most ``block`` samples (signal, time).

        The next call overwrites them. Lanes past the signals are driven by zeros.
        """
        states = self._states[: samples.shape[1]]
        self._samples[: len(states), : self.signals] = samples.T
        circuit = self.circuit
        self._kernel(*self._network, circuit.substeps, circuit.step, len(states), *self._arrays)
        return states

    def skip(self, samples: NDArray[np.floating]) -> None:
        """Advance by any number of samples, keeping only the last state."""
        for start in range(0, samples.shape[1], self.block):
            self.advance(samples[:, start : start + self.block])
