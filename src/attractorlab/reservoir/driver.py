"""Driving a reservoir with signals: ``respond`` of identification/equations.py, made fast.

A `Driver` advances many signals at once, one in each vector lane. A stable reservoir forgets its
past (the echo state property), so one long signal can fill the lanes too: `InPieces`
cuts it into pieces, starts each from rest a short *lead-in* early, and checks that they join.
`InOrder` is the plain run, for whatever fails that check.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attractorlab.compiled.cpu import aligned_zeros
from attractorlab.compiled.formula import Term
from attractorlab.compiled.threads import stop_if_cancelled
from attractorlab.reservoir.kernels.drive import (
    NARROW,
    PLANES,
    WIDE,
    Layout,
    Tables,
    drive_kernel,
    tables,
)
from attractorlab.reservoir.nodes import NODE_TYPES, NodeType

Floats = NDArray[np.float64]

# Each width is compiled once. The widest only spares calls, for networks of few nodes.
WIDEST = 32
# Links times samples in one call of the kernel: a fraction of a second, after which Ctrl-C is seen.
_WORK_A_CALL = 2**26
_FINEST = 64  # times the usual substeps, at most, for a stiff rate
_STEP_ERROR = 0.05  # allowed, of the most that a sample moves a state; cubic nodes have about 0.01


@dataclass(frozen=True, eq=False)
class Circuit:
    """A reservoir as the kernel takes it."""

    node_type: NodeType
    term: Term
    A: Any  # a NumPy or SciPy array
    W: Floats  # (node, channel)
    parameters: Floats  # (parameter, node), in the term's order
    substeps: int
    step: float

    @property
    def nodes(self) -> int:
        return len(self.W)

    @property
    def channels(self) -> int:
        return int(self.W.shape[1])

    @cached_property
    def tables(self) -> Tables:
        return tables(self.A, np.vstack([self.W[:, 0], self.parameters]))

    @cached_property
    def contracts(self) -> bool:
        """Whether any two states must approach each other, whatever the input.

        The reservoir is then a contraction, which has the echo state property. For Carroll's nodes
        it is one if their damping outweighs the norm of A. Nothing is assumed of other nodes.
        """
        if self.node_type not in (NODE_TYPES["cubic"], NODE_TYPES["sigmoid"]):
            return False
        gram = self.A.T @ self.A
        norm = (gram * gram).sum() ** 0.25  # at least the largest singular value, and cheaper
        if self.node_type == NODE_TYPES["sigmoid"]:
            return bool(np.abs(self.parameters).max() * (1 / 4 + norm) < 1)
        alpha, beta, gamma = self.parameters
        return bool((gamma < 0).all() and (alpha - beta**2 / (3 * gamma)).max() + norm < 0)

    def diverged(self, state: Floats) -> NDArray[np.bool_]:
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
    A reservoir with several input channels takes one signal at a time.
    """

    def __init__(
        self, circuit: Circuit, signals: int, block: int, into: Floats | None = None
    ) -> None:
        most = WIDEST if circuit.channels == 1 else 1
        if not 1 <= signals <= most:
            raise ValueError(f"this driver takes 1 to {most} signals, not {signals}")
        self.circuit, self.signals, self.block = circuit, signals, block
        self.width = width = width_for(signals)
        nodes = circuit.nodes
        self._work = aligned_zeros((PLANES, nodes, width))
        self._samples = aligned_zeros((block, width))
        self._states = aligned_zeros((block, nodes, width)) if into is None else into

        is_ring, words, numbers, _ = circuit.tables
        self._numbers = numbers if circuit.channels == 1 else numbers.copy()
        is_scattered = into is not None and into.strides[2] > into.strides[1]
        layout = Layout(width, is_ring, is_scattered)
        is_continuous = circuit.node_type.continuous
        self._kernel = drive_kernel(circuit.term, len(circuit.parameters), is_continuous, layout)
        sweeps = 4 * circuit.substeps if is_continuous else 1
        self._samples_a_call = max(1, _WORK_A_CALL // (sweeps * len(numbers)))

        if into is None:
            into = self._states.reshape(block, nodes, -1, NARROW).transpose(2, 0, 1, 3)
        if into[: width // NARROW, :block].shape != (width // NARROW, block, nodes, NARROW):
            raise ValueError(f"an array of shape {into.shape} cannot take the states")
        addresses = (words.ctypes.data, self._numbers.ctypes.data)
        self._network = (*addresses, nodes, circuit.substeps, circuit.step)
        self._strides = [stride // into.itemsize for stride in into.strides[:3]]
        self._bytes_a_step = (self._samples.strides[0], into.strides[1])
        # For each call across the lanes, the addresses of its samples, work and states.
        self._passes = [
            (
                self._samples[:, lane:].ctypes.data,
                self._work[..., lane:].ctypes.data,
                into[lane // NARROW].ctypes.data,
            )
            for lane in range(0, signals, layout.width)
        ]

    @property
    def state(self) -> Floats:
        """The present state, (node, signal). Writing to it sets the state."""
        return self._work[0, :, : self.signals]

    def _drive(self, first: int, steps: int) -> None:
        """Take in ``steps`` rows of the block's samples, from row ``first``."""
        sample_bytes, state_bytes = self._bytes_a_step
        for samples, work, states in self._passes:
            arrays = (samples + first * sample_bytes, work, states + first * state_bytes)
            self._kernel(*self._network, *arrays, *self._strides, steps)

    def advance(self, samples: NDArray[np.floating]) -> Floats:
        """The states (time, node, lane) after each of at most ``block`` samples (signal, time).

        The next call overwrites them. Lanes past the signals are driven by zeros. With ``into``,
        they have its shape instead. Several channels lie along a third axis of ``samples``.
        """
        steps = samples.shape[1]
        if self.circuit.channels == 1:
            self._samples[:steps, : self.signals] = samples.T
            for first in range(0, steps, self._samples_a_call):
                stop_if_cancelled()
                self._drive(first, min(self._samples_a_call, steps - first))
        else:
            # The kernel knows one channel. It gets a sample of 1, with W s(t) in the place of W.
            stop_if_cancelled()
            self._samples[:, 0] = 1
            for time, inputs in enumerate(samples[0] @ self.circuit.W.T):
                self._numbers[self.circuit.tables.input_places] = inputs
                self._drive(time, 1)
        return self._states[..., :steps, :, :]

    def skip(self, samples: NDArray[np.floating]) -> None:
        """Advance by any number of samples, keeping only the last state."""
        for start in range(0, samples.shape[1], self.block):
            self.advance(samples[:, start : start + self.block])


def accurate_substeps(circuit: Circuit) -> int:
    """The circuit's substeps, doubled until RK4 is accurate on a trial input.

    A stiff rate that is bounded never blows up: an unstable step only makes it ring. So each
    sample's steps are compared with far finer ones, from the same state.
    """
    one_input = circuit.W.sum(axis=1, keepdims=True)

    def refined(factor: int) -> Circuit:
        step, substeps = circuit.step / factor, circuit.substeps * factor
        return replace(circuit, W=one_input, substeps=substeps, step=step)

    trial = np.sqrt(2) * np.sin(np.arange(WIDE + 1) ** 2)
    states = Driver(refined(_FINEST), 1, len(trial)).advance(trial[None])[:, :, 0].T
    if circuit.diverged(states).any():
        return circuit.substeps  # more would not help
    for factor in (2**doublings for doublings in range(_FINEST.bit_length())):
        coarse = Driver(refined(factor), WIDE, 1)
        coarse.state[:] = states[:, :-1]
        coarse.advance(trial[1:, None])
        if (
            np.abs(coarse.state - states[:, 1:]).max()
            <= _STEP_ERROR * np.abs(np.diff(states)).max()
        ):
            break
    return circuit.substeps * factor


# The lead-in: how soon a reservoir forgets

# The largest input of the pasts tried. Normalised signals, even with as much noise, stay below it.
AMPLITUDE = 6.0
_PAST = 64  # samples in each of those pasts
_ROUNDING = 1e-14  # states this close, as a share of the largest, differ by rounding alone
_MARGIN = 1.2  # a signal can slow the forgetting, so a lead-in is this much longer than measured
_LONGEST_LEAD_IN = 4000  # bounds the time lost on a reservoir that never forgets
_SMALL_BLOCK = 32  # for states that are not kept


def _agree(state: Floats, other: Floats) -> NDArray[np.bool_]:
    """Whether states (node, ...) are as close as a lead-in should bring them."""
    with np.errstate(invalid="ignore"):
        gap = np.abs(state - other).max(axis=0)
        return np.asarray(gap <= 10 * _ROUNDING * np.abs(other).max(axis=0))


@lru_cache(2)
def lead_in(circuit: Circuit, longest: int) -> int | None:
    """The samples after which very different pasts leave the same state, if at most ``longest``.

    The pasts are silence, both extremes held, and both in turn. Silence follows them, in which a
    saturating node forgets most slowly. None if the states stay apart, or one diverges. This is
    only an estimate, since another past may be remembered: `InPieces` checks each run.
    """
    driver = Driver(circuit, 4, _SMALL_BLOCK)
    in_turn = np.sign(np.sin(np.arange(1, _PAST + 1) ** 2))
    driver.skip(AMPLITUDE * np.array(np.broadcast_arrays(0, 1, -1, in_turn)))
    if circuit.diverged(driver.state).any():
        return None
    tolerance = _ROUNDING * np.abs(driver.state).max()
    for start in range(0, int(longest / _MARGIN), _SMALL_BLOCK):
        states = driver.advance(np.zeros((4, _SMALL_BLOCK)))[:, :, :4]
        with np.errstate(invalid="ignore"):
            apart = ~(np.abs(states - states[:, :, :1]).max(axis=(1, 2)) <= tolerance)
        if not apart[-1]:
            needed = math.ceil(_MARGIN * (start + apart.sum() + 1))
            return needed if needed <= longest else None
    return None


def useful_lead_in(circuit: Circuit, rows: range) -> int | None:
    """The lead-in of each piece, or None if pieces would cost much more than a run in order."""
    if circuit.channels > 1:
        return None
    return lead_in(circuit, min(_LONGEST_LEAD_IN, (rows.start + len(rows) // 2) // NARROW))


# Two ways to get the states of sections at the rows wanted


def steps_in_block(nodes: int) -> int:
    """Few enough rows to stay in cache. A fit's rounding depends on it, so only nodes decide."""
    return (256 if nodes > 120 else 384 if nodes > 60 else 512) // NARROW


class InOrder:
    """Each section in one lane, from its first sample and from the state ``start`` (node, 1)."""

    def __init__(
        self, circuit: Circuit, sections: Floats, rows: range, start: Floats | float = 0.0
    ) -> None:
        self.circuit, self.sections, self.rows, self.start = circuit, sections, rows, start
        self.valid = np.zeros(len(sections), bool)

    def blocks(self, states: Floats) -> Iterator[NDArray[np.intp]]:
        """Fill ``states`` (section, step, node, lane) again and again, and yield its times.

        Times are (step, lane), and those past the rows only fill up a block. Afterwards ``valid``
        is False for each section that diverged.
        """
        count, nodes, rows = len(self.sections), self.circuit.nodes, self.rows
        block = NARROW * states.shape[1]
        driver = Driver(self.circuit, count, block)
        driver.state[:] = self.start
        driver.skip(self.sections[:, : rows.start])
        for first in rows[::block]:
            response = driver.advance(self.sections[:, first : min(first + block, rows.stop)])
            if len(response) % NARROW:
                response = np.pad(response, ((0, -len(response) % NARROW), (0, 0), (0, 0)))
            steps = response[:, :, :count].reshape(-1, NARROW, nodes, count)
            states[:count, : len(steps)] = steps.transpose(3, 0, 2, 1)
            yield first + np.arange(len(response)).reshape(-1, NARROW)
        self.valid = ~self.circuit.diverged(driver.state)


class InPieces:
    """Each section in a piece for each of ``lanes``, from rest ``lead`` samples before the piece.

    A section of more than NARROW pieces fills several entries of the states' first axis.
    A ``start`` other than rest needs rows that begin at 0.
    """

    def __init__(
        self,
        circuit: Circuit,
        sections: Floats,
        rows: range,
        lead: int,
        lanes: int = NARROW,
        start: Floats | float = 0.0,
    ) -> None:
        self.circuit, self.sections, self.rows, self.start = circuit, sections, rows, start
        self.lead, self.lanes = lead, lanes
        self.valid = np.zeros(len(sections), bool)

    def _samples(self, times: NDArray[np.intp]) -> Floats:
        """The samples (section × lane, step) at ``times`` (step, lane)."""
        samples = self.sections.take(times.T, axis=1, mode="clip")
        return samples.reshape(len(self.sections) * self.lanes, len(times))

    def _state(self, driver: Driver) -> Floats:
        """A copy, as (node, section, lane)."""
        return driver.state.reshape(self.circuit.nodes, -1, self.lanes).copy()

    def _transient_ends_in(self, state: Floats) -> NDArray[np.bool_]:
        """Whether all the samples before the rows, from the first, lead to ``state``.

        They too are run in pieces that must join. A node may latch on any one of them.
        """
        piece = (self.rows.start - self.lead) // self.lanes
        lead = self.rows.start - self.lanes * piece
        times = np.arange(lead + piece)[:, None] + piece * np.arange(self.lanes)
        driver = Driver(self.circuit, len(self.sections) * self.lanes, _SMALL_BLOCK)
        driver.skip(self._samples(times[:lead]))
        following = np.dstack([self._state(driver)[:, :, 1:], state])
        driver.skip(self._samples(times[lead:]))
        return np.asarray(_agree(following, self._state(driver)).all(axis=1))

    def blocks(self, states: Floats) -> Iterator[NDArray[np.intp]]:
        """As for `InOrder`. A run is ``valid`` if each piece began where the one before ended."""
        rows, lanes = self.rows, self.lanes
        piece = math.ceil(len(rows) / lanes)
        starts = rows.start + piece * np.arange(lanes)
        driver = Driver(self.circuit, len(self.sections) * lanes, states.shape[1], states)
        leading = self._samples(starts + np.arange(-self.lead, 0)[:, None])
        # A first piece whose lead-in would begin before the section waits until that begins.
        waiting = max(0, self.lead - rows.start)
        driver.skip(leading[:, :waiting])
        driver.state[:, ::lanes] = self.start
        driver.skip(leading[:, waiting:])
        first = self._state(driver)
        first_times = starts + np.arange(driver.block)[:, None]
        for step in range(0, piece, driver.block):
            times = first_times[: piece - step] + step
            driver.advance(self._samples(times))
            yield times
        last = self._state(driver)
        joined = _agree(first[:, :, 1:], last[:, :, :-1]).all(axis=1)
        if rows.start > self.lead and not self.circuit.contracts:
            joined &= self._transient_ends_in(first[:, :, 0])
        self.valid[:] = joined & ~self.circuit.diverged(last).any(axis=1)


def trajectory(circuit: Circuit, signal: Floats, start: Floats) -> Floats | None:
    """The states (time, node) after each sample, from ``start`` (node); None if they diverge."""
    rows, section, column = range(len(signal)), signal[None], start[:, None]
    runs: list[InOrder | InPieces] = [InOrder(circuit, section, rows, column)]
    if lead := useful_lead_in(circuit, rows):
        lanes = WIDEST if len(signal) > 2 * WIDEST * lead else NARROW
        runs.insert(0, InPieces(circuit, section, rows, lead, lanes, column))
    states = np.empty((len(signal) + WIDEST, circuit.nodes))
    block = aligned_zeros((WIDEST // NARROW, steps_in_block(circuit.nodes), circuit.nodes, NARROW))
    for run in runs:
        for times in run.blocks(block):
            groups = block[: times.shape[1] // NARROW, : len(times)]
            states[times.reshape(len(times), -1, NARROW)] = groups.transpose(1, 0, 3, 2)
        if run.valid.all() and np.isfinite(states[: len(signal)].sum()):
            return states[: len(signal)]
    return None
