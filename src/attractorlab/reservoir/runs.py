"""The states of sections at the rows wanted: in order, or in pieces that are driven side by side.

Both ways fill an array of states (section, step, node, lane) again and again, and each time yield
its times (step, lane). Times past the rows only fill up a block.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from attractorlab.compiled.cpu import aligned_zeros
from attractorlab.reservoir.driver import NARROW, WIDEST, Circuit, Driver
from attractorlab.reservoir.forgetting import alike, lead_in

Blocks = Iterator[NDArray[np.intp]]
_LONGEST_LEAD_IN = 4000  # bounds the time lost on a reservoir that never forgets


def steps_in_block(nodes: int) -> int:
    """Few enough rows to stay in cache. A fit's rounding depends on it, so only nodes decide."""
    return (256 if nodes > 120 else 384 if nodes > 60 else 512) // NARROW


def useful_lead_in(circuit: Circuit, rows: range) -> int | None:
    """The lead-in of each piece, or None if pieces would cost much more than a run in order."""
    return lead_in(circuit, min(_LONGEST_LEAD_IN, (rows.start + len(rows) // 2) // NARROW))


class InOrder:
    """Each section in one lane, from its first sample. ``sound`` is False if it diverged."""

    def __init__(self, circuit: Circuit, sections: NDArray[np.float64], rows: range) -> None:
        self.circuit, self.sections, self.rows = circuit, sections, rows
        self.sound = np.zeros(len(sections), bool)

    def blocks(self, states: NDArray[np.float64]) -> Blocks:
        count, nodes, rows = len(self.sections), self.circuit.nodes, self.rows
        block = NARROW * states.shape[1]
        driver = Driver(self.circuit, count, block)
        driver.skip(self.sections[:, : rows.start])
        for start in rows[::block]:
            found = driver.advance(self.sections[:, start : min(start + block, rows.stop)])
            if len(found) % NARROW:
                found = np.pad(found, ((0, -len(found) % NARROW), (0, 0), (0, 0)))
            steps = found[:, :, :count].reshape(-1, NARROW, nodes, count)
            states[:count, : len(steps)] = steps.transpose(3, 0, 2, 1)
            yield start + np.arange(len(found)).reshape(-1, NARROW)
        self.sound = ~self.circuit.diverged(driver.state)


class InPieces:
    """Each section in a piece for each of ``lanes``, from rest ``lead`` samples before the piece.

    A section of more than NARROW pieces fills several entries of the states' first axis.
    Afterwards, ``sound`` says whether each piece began where the one before it ended.
    """

    def __init__(
        self,
        circuit: Circuit,
        sections: NDArray[np.float64],
        rows: range,
        lead: int,
        lanes: int = NARROW,
    ) -> None:
        self.circuit, self.sections, self.rows = circuit, sections, rows
        self.lead, self.lanes = lead, lanes
        self.sound = np.zeros(len(sections), bool)

    def _samples(self, times: NDArray[np.intp]) -> NDArray[np.float64]:
        return self.sections.take(times.T, axis=1, mode="clip").reshape(-1, len(times))

    def blocks(self, states: NDArray[np.float64]) -> Blocks:
        rows, lanes = self.rows, self.lanes
        shape = (self.circuit.nodes, len(self.sections), lanes)
        piece = math.ceil(len(rows) / lanes)
        starts = rows.start + piece * np.arange(lanes)
        driver = Driver(self.circuit, shape[1] * lanes, states.shape[1], states)
        leading = self._samples(starts + np.arange(-self.lead, 0)[:, None])
        # A first piece whose lead-in would start before the section rests until it starts.
        early = max(0, self.lead - rows.start)
        driver.skip(leading[:, :early])
        driver.state[:, ::lanes] = 0
        driver.skip(leading[:, early:])
        first = driver.state.reshape(shape).copy()
        first_times = starts + np.arange(driver.block)[:, None]
        for step in range(0, piece, driver.block):
            times = first_times[: piece - step] + step
            driver.advance(self._samples(times))
            yield times
        last = driver.state.reshape(shape)
        joined = alike(first[:, :, 1:], last[:, :, :-1]).all(axis=1)
        self.sound[:] = joined & ~self.circuit.diverged(last).any(axis=1)


def trajectory(circuit: Circuit, signal: NDArray[np.float64]) -> NDArray[np.float64] | None:
    """The states (time, node) after each sample, or None if they diverge."""
    rows = range(len(signal))
    runs: list[InOrder | InPieces] = [InOrder(circuit, signal[None], rows)]
    if lead := useful_lead_in(circuit, rows):
        lanes = WIDEST if len(signal) > 2 * WIDEST * lead else NARROW
        runs.insert(0, InPieces(circuit, signal[None], rows, lead, lanes))
    states = np.empty((len(signal) + WIDEST, circuit.nodes))
    block = aligned_zeros((WIDEST // NARROW, steps_in_block(circuit.nodes), circuit.nodes, NARROW))
    for run in runs:
        for times in run.blocks(block):
            groups = block[: times.shape[1] // NARROW, : len(times)]
            states[times.reshape(len(times), -1, NARROW)] = groups.transpose(1, 0, 3, 2)
        if run.sound.all() and np.isfinite(states[: len(signal)].sum()):
            return states[: len(signal)]
    return None
