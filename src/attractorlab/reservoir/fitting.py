"""Driving a reservoir and fitting its readout in one pass, for a batch of sections."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from attractorlab.compiled.lanes import aligned_zeros
from attractorlab.reservoir.driver import NARROW, Circuit, Driver
from attractorlab.reservoir.ridge import BLOCK, StreamingRidge
from attractorlab.reservoir.trajectory import trajectory

_STATES_HELD = 2**21  # numbers, for each section that is folded


class Fit(NamedTuple):
    """Both are NaN for a section on which the reservoir diverged."""

    coefficients: NDArray[np.float64]  # (section, delay, nodes + 1), the constant last
    training_error: NDArray[np.float64]  # (section, delay), Carroll's Eq. 9


def states_in_lanes(
    circuit: Circuit, sections: NDArray[np.float64], rows: range
) -> Iterator[NDArray[np.float64]]:
    """Blocks (row, node, lane) of the states in ``rows``, with a section in each lane."""
    driver = Driver(circuit, len(sections), BLOCK)
    for start in range(0, rows.start, BLOCK):
        driver.advance(sections[:, start : min(start + BLOCK, rows.start)])
    for start in rows[::BLOCK]:
        yield driver.advance(sections[:, start : min(start + BLOCK, rows.stop)])


def states_folded(
    circuits: Sequence[Circuit], sections: NDArray[np.float64], rows: range
) -> Iterator[NDArray[np.float64]]:
    """The same for up to NARROW sections, each with its own circuit and all the lanes in turn."""
    nodes = circuits[0].nodes
    block = aligned_zeros((BLOCK, nodes, NARROW))
    stretch = BLOCK * max(1, _STATES_HELD // (BLOCK * nodes))
    runs = [np.zeros((1, nodes))] * len(sections)
    for start, stop in pairwise([*range(0, rows.start, stretch), *rows[::stretch], rows.stop]):
        each = zip(circuits, sections, runs, strict=True)
        runs = [trajectory(circuit, section[start:stop], run[-1]) for circuit, section, run in each]
        for at in range(0, stop - start if start >= rows.start else 0, BLOCK):
            filled = block[: stop - start - at]
            for lane, run in enumerate(runs):
                filled[:, :, lane] = run[at : at + BLOCK]
            yield filled


def fit_states(
    circuit: Circuit,
    blocks: Iterator[NDArray[np.float64]],
    sections: NDArray[np.float64],
    delays: NDArray[np.intp],
    rows: range,
    ridge: float,
) -> Fit:
    """Fit the ``blocks`` of states to their sections at ``delays`` (section, delay)."""
    count, length = sections.shape
    regression = StreamingRidge(circuit.nodes, delays.shape[1], count, ridge)
    flat = sections.ravel()
    ahead = np.arange(BLOCK)[:, None, None] + delays.T + length * np.arange(count)
    for start, states in zip(rows[::BLOCK], blocks, strict=True):
        regression.add(states, flat[start:].take(ahead[: len(states)]))
    with np.errstate(all="ignore"):
        found, residuals = regression.solve()
        for section, own, residual in zip(sections, delays, residuals, strict=True):
            targets = (section[rows.start + delay : rows.stop + delay] for delay in own)
            residual /= [np.sqrt(np.einsum("t,t", target, target)) for target in targets]
    diverged = circuit.diverged(states[-1, :, :count])
    found[diverged] = residuals[diverged] = np.nan
    return Fit(found, residuals)
