"""The one driver of all reservoirs: many signals at once, a block of samples at a time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from attractorlab.compiled.cpu import aligned_zeros
from attractorlab.compiled.formula import Term
from attractorlab.reservoir.kernels.drive import NARROW, PLANES, WIDE, drive_kernel
from attractorlab.reservoir.kernels.relay import Tables, tables
from attractorlab.reservoir.nodes import NodeType

# Each width is compiled once. The widest only spares calls, for networks of few nodes.
WIDEST = 32


@dataclass(frozen=True, eq=False)
class Circuit:
    """A reservoir as the kernel takes it."""

    node_type: NodeType
    term: Term
    A: NDArray[np.float64]
    constants: NDArray[np.float64]  # (constant, node): W, and then the term's parameters
    substeps: int
    step: float

    @property
    def nodes(self) -> int:
        return len(self.A)

    @cached_property
    def tables(self) -> Tables:
        return tables(self.A, self.constants)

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
        self._tables = circuit.tables  # held, since the kernel has only their addresses
        self._network = (*(table.ctypes.data for table in self._tables), circuit.nodes)
        arrays = (self._samples, self._work, self._states)
        self._passes = [
            [array[..., lane:].ctypes.data for array in arrays] for lane in range(0, signals, WIDE)
        ]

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
        for arrays in self._passes:
            self._kernel(*self._network, circuit.substeps, circuit.step, len(states), *arrays)
        return states

    def skip(self, samples: NDArray[np.floating]) -> None:
        """Advance by any number of samples, keeping only the last state."""
        for start in range(0, samples.shape[1], self.block):
            self.advance(samples[:, start : start + self.block])
