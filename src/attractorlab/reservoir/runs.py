"""The states of sections at the rows wanted: in order, or in pieces that are driven side by side.

Both ways yield blocks of times (step, lane) and of states (section, step, node, lane), which the
next block overwrites. Times past the rows only fill up a block.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from attractorlab.reservoir.driver import NARROW, WIDEST, Circuit, Driver
from attractorlab.reservoir.forgetting import alike, lead_in

Blocks = Iterator[tuple[NDArray[np.intp], NDArray[np.float64]]]
_LONGEST_LEAD_IN = 4000  # bounds the time lost on a reservoir that never forgets


def steps_in_block(nodes: int) -> int:
    """Few enough rows to stay in cache. A fit's rounding depends on it, so only nodes decide."""
    return (256 if nodes > 60 else 512) // NARROW


def useful_lead_in(circuit: Circuit, rows: range) -> int | None:
    """The lead-in of each piece, or None if pieces would cost much more than a run in order."""
    return lead_in(circuit, min(_LONGEST_LEAD_IN, (rows.start + len(rows) // 2) // NARROW))


class InOrder:
    """Each section in one lane, from its first sample. ``sound`` is False if it diverged."""

    def __init__(self, circuit: Circuit, sections: NDArray[np.float64], rows: range) -> None:
        self.circuit, self.sections, self.rows = circuit, sections, rows
        self.sound = np.zeros(len(sections), bool)

    def __iter__(self) -> Blocks:
        count, nodes, rows = len(self.sections), self.circuit.nodes, self.rows
        block = NARROW * steps_in_block(nodes)
        driver = Driver(self.circuit, count, block)
        driver.skip(self.sections[:, : rows.start])
        for start in rows[::block]:
            found = driver.advance(self.sections[:, start : min(start + block, rows.stop)])
            if len(found) % NARROW:
                found = np.pad(found, ((0, -len(found) % NARROW), (0, 0), (0, 0)))
            states = found[:, :, :count].reshape(-1, NARROW, nodes, count).transpose(3, 0, 2, 1)
            yield start + np.arange(len(found)).reshape(-1, NARROW), states
        self.sound = ~self.circuit.diverged(driver.state)


class InPieces:
    """Each section in a piece for each of ``lanes``, from rest ``lead`` samples before the piece.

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

    def __iter__(self) -> Blocks:
        rows, lanes = self.rows, self.lanes
        shape = (self.circuit.nodes, len(self.sections), lanes)
        piece = math.ceil(len(rows) / lanes)
        starts = rows.start + piece * np.arange(lanes)
        driver = Driver(self.circuit, shape[1] * lanes, min(piece, steps_in_block(shape[0])))
        leading = self._samples(starts + np.arange(-self.lead, 0)[:, None])
        # A first piece whose lead-in would start before the section rests until it starts.
        early = max(0, self.lead - rows.start)
        driver.skip(leading[:, :early])
        driver.state[:, ::lanes] = 0
        driver.skip(leading[:, early:])
        first = driver.state.reshape(shape).copy()
        for step in range(0, piece, driver.block):
            times = starts + np.arange(step, min(step + driver.block, piece))[:, None]
            states = driver.advance(self._samples(times))[:, :, : driver.signals]
            yield times, states.reshape(-1, *shape).transpose(2, 0, 1, 3)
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
    for run in runs:
        for times, block in run:
            states[times] = block[0].swapaxes(1, 2)
        if run.sound.all() and np.isfinite(states[: len(signal)].sum()):
            return states[: len(signal)]
    return None
