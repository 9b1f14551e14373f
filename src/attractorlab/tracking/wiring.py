"""The steps of a network whose neurons hear only some inputs, each by the cheapest kernel."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from itertools import count, repeat

import numpy as np
from numpy.typing import NDArray

from attractorlab.statistics.randomness import stream
from attractorlab.tracking.kernels.column_map import Columns, step_by_columns
from attractorlab.tracking.kernels.sparse_map import SparseMap
from attractorlab.tracking.packing import Packed, Rows

# Writes the successors of states[rows] into its last argument.
Step = Callable[[Packed, Rows, Packed], None]
# Drawing inputs costs as much as hundreds of steps, so a redrawn step picks one of this many sets.
REDRAWS = 64


def other_neurons(neurons: int) -> NDArray[np.intp]:
    others = np.arange(neurons - 1)
    return others + (others >= np.arange(neurons)[:, None])


def random_inputs(generator: np.random.Generator, neurons: int) -> NDArray[np.intp]:
    """For each neuron, the others in a random order."""
    return generator.permuted(other_neurons(neurons), axis=1)


class Wiring:
    """Whole-number ``weights`` with fixed ``inputs``, or with others at each step if seeded."""

    def __init__(
        self, weights: NDArray[np.int32], inputs: NDArray[np.int16], redraw_seed: int | None
    ) -> None:
        self._weights, self._seed = weights, redraw_seed or 0
        self.is_fixed = redraw_seed is None
        # (choice, neuron, rank)
        self.choices = inputs[None]
        if not self.is_fixed:
            streams = (stream(self._seed, "inputs", draw) for draw in range(REDRAWS))
            self.choices = np.array([random_inputs(s, len(inputs)) for s in streams], np.int16)
        self._last: dict[int, list[Step]] = {}

    def steps(self, connectivity: int) -> Iterator[Step]:
        """The step of each time in turn. While it is the same object, it is the same map."""
        steps = self._last.get(connectivity) or self._each_step(connectivity)
        self._last = {connectivity: steps}
        if self.is_fixed:
            return repeat(steps[0])
        picks = stream(self._seed, "wiring")
        return (steps[picks.integers(len(steps))] for _ in count())

    def single_orbit(
        self, state: Packed, connectivity: int, lengths: Iterable[int]
    ) -> Iterator[Packed]:
        """The successors of one packed state, as arrays (time, word) of these lengths."""
        tables, picks = self._columns.tables(connectivity), stream(self._seed, "wiring")
        for length in lengths:
            orbit, rows = np.tile(state, (length + 1, 1)), np.arange(length, dtype=np.uint32)
            chosen = picks.integers(len(self.choices), size=length)
            step_by_columns(*tables, chosen, orbit, rows, orbit[1:])
            state = orbit[-1]
            yield orbit[1:]

    @cached_property
    def _columns(self) -> Columns:
        return Columns(self._weights, self.choices)

    def _each_step(self, connectivity: int) -> list[Step]:
        if not self.is_fixed:
            return [SparseMap(self._weights, inputs[:, :connectivity]) for inputs in self.choices]
        circuit = cache(lambda: SparseMap(self._weights, self.choices[0, :, :connectivity]))
        tables = cache(lambda: self._columns.tables(connectivity))
        # So many states take as long one by one as a whole block takes through the circuit.
        few = np.zeros(120 * (connectivity + 10) // len(self._weights), np.int64)

        def step(states: Packed, rows: Rows, following: Packed) -> None:
            if len(rows) <= len(few):
                step_by_columns(*tables(), few, states, rows, following)
            else:
                circuit()(states, rows, following)

        return [step]
