"""The recurrent network of Li & Nara (2007), with four cycles of memories (Eqs. 1, 2 and 6)."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice, repeat
from typing import Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from attractorlab.checks.errors import InputError
from attractorlab.statistics.randomness import stream
from attractorlab.tracking.arguments import checked
from attractorlab.tracking.kernels.full_map import FullMap
from attractorlab.tracking.labels import described, labelled
from attractorlab.tracking.packing import Packed, pack, unpack
from attractorlab.tracking.settings import NetworkSettings
from attractorlab.tracking.wiring import Wiring, other_neurons, random_inputs

# The motion of each cycle: into quadrants 1 to 4.
DIRECTIONS = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)], np.int8)
WEIGHT_UNIT = 2.0**-15
_PAPER = NetworkSettings()


class CycleNetwork:
    """Binary neurons that recall cycles of patterns, and turn chaotic when few are connected.

    ``patterns`` is (cycle, phase, neuron) of ±1. Row i of ``inputs`` lists the other neurons, of
    which neuron i hears the first r. Unlike in the paper, weights are rounded to multiples of 2⁻¹⁵:
    sums are then exact in any order, so every machine follows the same trajectory.

    With a ``redraw_seed``, each step takes other inputs, the same for all trials.
    """

    def __init__(
        self, patterns: ArrayLike, inputs: ArrayLike, redraw_seed: int | None = None
    ) -> None:
        self.patterns = _signs(patterns, "patterns")
        if self.patterns.ndim != 3 or len(self.patterns) != len(DIRECTIONS):
            raise InputError(f"patterns must be (4, phase, neuron), not {self.patterns.shape}")
        _, self.cycle_length, self.neurons = self.patterns.shape
        checked(NetworkSettings, neurons=self.neurons, cycle_length=self.cycle_length)
        if not np.array_equal(np.sort(np.atleast_2d(inputs)), other_neurons(self.neurons)):
            raise InputError("each row of inputs must list every other neuron once")
        self.inputs, self.redraw_seed = np.array(inputs, np.int16, order="C"), redraw_seed

        flat = self.patterns.reshape(-1, self.neurons)
        following = np.roll(self.patterns, -1, axis=1).reshape(flat.shape)
        overlaps = flat.astype(float) @ flat.T
        if np.linalg.matrix_rank(overlaps) < len(flat):
            raise InputError("patterns must be linearly independent; use more neurons")
        self._factors = (flat, following, np.linalg.inv(overlaps) / WEIGHT_UNIT)
        self.whole_weights = np.rint(following.T @ self._factors[2] @ flat).astype(np.int32)
        np.fill_diagonal(self.whole_weights, 0)
        self.weights = self.whole_weights * WEIGHT_UNIT
        # The compiled maps are built from these once, so an edit would go unheard.
        for array in (self.patterns, self.inputs, self.whole_weights, self.weights):
            array.setflags(write=False)

    @classmethod
    def random(
        cls,
        neurons: int = _PAPER.neurons,
        cycle_length: int = _PAPER.cycle_length,
        *,
        seed: int = 0,
        redraw_inputs: bool = False,
    ) -> Self:
        """A network with patterns [A, B, ±A, ±B]: A and B random, the signs by the cycle's motion.

        Parameters
        ----------
        neurons : int
            N, a multiple of 4 up to 4,000.
        cycle_length : int
            K, the patterns in each of the four cycles; at most N / 8.
        seed : int
            Decides the patterns, and which inputs each neuron hears.
        redraw_inputs : bool
            Whether those inputs change at every step.

        Returns
        -------
        CycleNetwork
            With ``weights`` (neuron, neuron) and ``patterns`` (4, phase, neuron).

        Examples
        --------
        >>> net = CycleNetwork.random(seed=0)
        >>> bool((net.step(net.patterns[0, 0], 399) == net.patterns[0, 1]).all())
        True
        """
        size = checked(NetworkSettings, neurons=neurons, cycle_length=cycle_length)
        shape = (len(DIRECTIONS), size.cycle_length, 2, size.neurons // 4)
        halves = random_signs(stream(seed, "patterns"), shape)
        patterns = np.concatenate([halves, halves * DIRECTIONS[:, None, :, None]], axis=2)
        inputs = random_inputs(stream(seed, "inputs"), size.neurons)
        return cls(
            patterns.reshape(*shape[:2], size.neurons), inputs, seed if redraw_inputs else None
        )

    def step(self, states: ArrayLike, connectivity: int) -> NDArray[np.int_]:
        """States (..., neuron) of ±1 after one step of Eq. 1, with r from 1 to N − 1."""
        signs = self._states(states)
        following = next(self.orbit(pack(signs.reshape(-1, self.neurons)), connectivity))
        # Not int8, in which a caller's overlap of two states would overflow.
        return unpack(following, self.neurons).reshape(signs.shape).astype(int)

    def motion(self, states: ArrayLike) -> NDArray[np.float64]:
        """(..., 2): the increments f_x and f_y of Eq. 6."""
        signs = self._states(states)
        parts = signs.reshape(*signs.shape[:-1], 2, 2, self.neurons // 4)
        return (parts[..., 0, :, :] * parts[..., 1, :, :]).mean(axis=-1)

    def free_moves(self, starts: Packed, connectivity: int, steps: int) -> NDArray[np.float64]:
        """(state, time, 2): the moves of an object that chases nothing."""
        orbit = np.stack(list(islice(self.orbit(starts, connectivity), steps)), axis=1)
        return np.array([self.motion(unpack(states, self.neurons)) for states in orbit])

    def orbit(self, states: Packed, connectivity: int) -> Iterator[Packed]:
        """Packed states after one step, after two, and so on."""
        rows = np.arange(len(states), dtype=np.uint32)
        full = self.checked_connectivity(connectivity) == self.neurons - 1
        for step in repeat(self.full_map) if full else self.wiring.steps(connectivity):
            before, states = states, np.empty_like(states)
            step(before, rows, states)
            yield states

    @cached_property
    def wiring(self) -> Wiring:
        return Wiring(self.whole_weights, self.inputs, self.redraw_seed)

    @cached_property
    def memories(self) -> Packed:
        """The patterns in order, then their negated twins, which are memories too."""
        flat = self.patterns.reshape(-1, self.neurons)
        return pack(np.concatenate([flat, -flat]))

    @cached_property
    def full_map(self) -> FullMap:
        return FullMap(self.whole_weights, *self._factors)

    def checked_connectivity(self, connectivity: int) -> int:
        if not isinstance(connectivity, int | np.integer) or not 0 < connectivity < self.neurons:
            raise InputError(
                f"connectivity must be a whole number from 1 to {self.neurons - 1}, "
                f"not {connectivity!r}"
            )
        return int(connectivity)

    def random_states(self, number: int, seed: int, *purpose: str | int) -> Packed:
        return pack(random_signs(stream(seed, *purpose), (number, self.neurons)))

    def to_dataset(self) -> xr.Dataset:
        return described(
            labelled(cycle=range(1, len(DIRECTIONS) + 1), phase=range(1, self.cycle_length + 1)),
            patterns=(("cycle", "phase", "neuron"), self.patterns, "memory"),
            weights=(("neuron", "source"), self.weights, "synaptic weight"),
            inputs=(("neuron", "rank"), self.inputs, "source's index from 0"),
            direction=(("cycle", "axis"), DIRECTIONS, "the cycle's motion"),
        )

    def _states(self, states: ArrayLike) -> NDArray[np.int8]:
        signs = _signs(states, "states")
        if signs.shape[-1:] != (self.neurons,):
            raise InputError(f"states must be (..., {self.neurons}), not {signs.shape}")
        return signs


def random_signs(generator: np.random.Generator, shape: tuple[int, ...]) -> NDArray[np.int8]:
    """±1. Asking for more rows leaves the first ones as they were."""
    return 2 * (generator.random(shape, np.float32) < 0.5).view(np.int8) - 1


def _signs(values: ArrayLike, name: str) -> NDArray[np.int8]:
    array = np.asarray(values)
    if array.dtype.kind not in "if" or not ((array == 1) | (array == -1)).all():
        raise InputError(f"{name} must hold only +1 and -1")
    return array.astype(np.int8)
