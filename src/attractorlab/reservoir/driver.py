"""The one driver of all reservoirs: many signals at once, a block of samples at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from attractorlab.compiled.cpu import aligned_zeros
from attractorlab.compiled.formula import Term
from attractorlab.reservoir.kernels.drive import NARROW, PLANES, WIDE, Layout, drive_kernel
from attractorlab.reservoir.kernels.links import Tables, tables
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

    A signal's states are the same bits whatever the width, the blocks or the other signals. They
    go ``into`` an array (group, time, node, NARROW lanes) if one is given, which spares a copy.
    """

    def __init__(
        self, circuit: Circuit, signals: int, block: int, into: NDArray[np.float64] | None = None
    ) -> None:
        if not 1 <= signals <= WIDEST:
            raise ValueError(f"a driver takes 1 to {WIDEST} signals, not {signals}")
        self.signals, self.block, nodes = signals, block, circuit.nodes
        self.width = width = width_for(signals)
        self._work = aligned_zeros((PLANES, nodes, width))
        self._samples = aligned_zeros((block, width))
        self._states = aligned_zeros((block, nodes, width)) if into is None else into
        is_ring, *self._tables = circuit.tables  # held, since the kernel has only their addresses
        is_scattered = into is not None and into.strides[2] > into.strides[1]
        layout, parameters = Layout(width, is_ring, is_scattered), len(circuit.constants) - 1
        kernel = drive_kernel(circuit.term, parameters, circuit.node_type.continuous, layout)
        if into is None:
            into = self._states.reshape(block, nodes, -1, NARROW).transpose(2, 0, 1, 3)
        if into[: width // NARROW, :block].shape != (width // NARROW, block, nodes, NARROW):
            raise ValueError(f"an array of shape {into.shape} cannot take the states")
        network = (*(t.ctypes.data for t in self._tables), nodes, circuit.substeps, circuit.step)
        strides = [stride // into.itemsize for stride in into.strides[:3]]

        def from_lane(lane: int) -> Callable[[int], None]:
            arrays = (self._samples[:, lane:], self._work[..., lane:], into[lane // NARROW])
            return partial(kernel, *network, *(array.ctypes.data for array in arrays), *strides)

        self._passes = list(map(from_lane, range(0, signals, layout.width)))

    @property
    def state(self) -> NDArray[np.float64]:
        """The present state, (node, signal). Writing to it sets the state."""
        return self._work[0, :, : self.signals]

    def advance(self, samples: NDArray[np.floating]) -> NDArray[np.float64]:
        """The states (time, node, lane) after each of at most ``block`` samples (signal, time).

        The next call overwrites them. Lanes past the signals are driven by zeros. With ``into``,
        they have its shape instead.
        """
        steps = samples.shape[1]
        self._samples[:steps, : self.signals] = samples.T
        for drive in self._passes:
            drive(steps)
        return self._states[..., :steps, :, :]

    def skip(self, samples: NDArray[np.floating]) -> None:
        """Advance by any number of samples, keeping only the last state."""
        for start in range(0, samples.shape[1], self.block):
            self.advance(samples[:, start : start + self.block])
