"""Gram matrices: all that a linear readout can learn from a reservoir's answer to a signal."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from attractorlab.compiled.lanes import NATIVE, aligned_zeros, shape_of
from attractorlab.reservoir.driver import Circuit, Driver, lane_batches
from attractorlab.reservoir.gram_kernel import TILE, add_products, add_to_owners
from attractorlab.reservoir.model import Reservoir
from attractorlab.threads import thread_map

# A long signal fills the lanes with pieces of this many rows, each led in by the samples before it.
PIECE, LEAD_IN = 4096, 32
_BLOCK = 64
_BATCHES_HELD = 32


class _Piece(NamedTuple):
    rows: int
    owner: int
    first: int


@lru_cache(maxsize=256)
def _mirrored(length: int, first: int) -> NDArray[np.intp]:
    """The indices of the lead-in to row ``first``, reflected where they pass the signal's start."""
    return np.pad(np.arange(length), (LEAD_IN, 0), "reflect")[first : first + LEAD_IN]


def _lane_sums(
    circuit: Circuit,
    signals: Sequence[NDArray[np.float64]],
    kept: Sequence[NDArray[np.bool_] | None],
    delays: NDArray[np.intp],
    pieces: list[_Piece],
) -> NDArray[np.float64]:
    driver = Driver(circuit, len(pieces), _BLOCK)
    longest, reach = pieces[0].rows, int(delays.max(initial=0))
    by_lane = np.zeros((driver.width, LEAD_IN + longest + reach))
    kept_by_lane = np.zeros((driver.width, longest), bool)
    for lane, (rows, owner, first) in enumerate(pieces):
        signal, mask = signals[owner], kept[owner]
        if first < LEAD_IN:
            by_lane[lane, :LEAD_IN] = signal[_mirrored(min(len(signal), LEAD_IN + 1), first)]
        else:
            by_lane[lane, :LEAD_IN] = signal[first - LEAD_IN : first]
        by_lane[lane, LEAD_IN : LEAD_IN + rows + reach] = signal[first : first + rows + reach]
        kept_by_lane[lane, :rows] = True if mask is None else mask[first : first + rows]
    samples = np.ascontiguousarray(by_lane[:, LEAD_IN:].T)
    weights = np.ascontiguousarray(kept_by_lane.T, np.float64)

    count = math.ceil((circuit.nodes + len(delays) + 1) / TILE)
    panels = aligned_zeros((count, _BLOCK, TILE, NATIVE))
    groups = math.ceil(len(pieces) / NATIVE)
    sums = aligned_zeros((groups, count * (count + 1) // 2, TILE**2, NATIVE))
    driver.advance(by_lane[: len(pieces), :LEAD_IN])
    for start in range(0, longest, _BLOCK):
        states = driver.advance(samples[start : min(start + _BLOCK, longest), : len(pieces)].T)
        add_products(
            states, samples[start:], weights[start:], delays, panels, sums, shape_of(NATIVE)
        )
    return sums


def gram_matrices(
    reservoir: Reservoir,
    signals: Sequence[NDArray[np.float64]],
    delays: Sequence[int] = (1,),
    washout: int = 0,
    kept: Sequence[NDArray[np.bool_] | None] | None = None,
) -> NDArray[np.float64]:
    """ΞᵀΞ (signal, column, column), where row t of Ξ is [R(t), s(t + delay) for each delay, 1].

    So the last entry counts the rows. They run from ``washout`` to the end less the longest delay,
    leaving out those that a signal's mask in ``kept`` marks False. The signals are taken as given
    and may differ in length; one that is too short gets zeros. Each is led in by its own mirror
    image, so the reservoir must forget within about LEAD_IN samples.

    No states are kept, and a matrix is the same bits whatever the other signals and the threads.
    """
    if min([washout, *delays]) < 0:
        raise ValueError(f"the washout and delays cannot be negative: {washout}, {delays}")
    steps, reach = np.array(delays, np.intp), max(delays, default=0)
    pieces = [
        _Piece(min(PIECE, len(signal) - reach - first), owner, first)
        for owner, signal in enumerate(signals)
        for first in range(washout, len(signal) - reach, PIECE)
    ]
    # Like lengths share a pass. The sort is stable, so each signal's pieces stay in order.
    pieces.sort(key=lambda piece: -piece.rows)
    batches = [pieces[batch] for batch in lane_batches(len(pieces))]
    circuit, masks = reservoir.circuit, kept or [None] * len(signals)
    size = reservoir.nodes + len(delays) + 1
    grams = np.zeros((len(signals), size, size))
    for start in range(0, len(batches), _BATCHES_HELD):
        held = batches[start : start + _BATCHES_HELD]
        found = thread_map(lambda batch: _lane_sums(circuit, signals, masks, steps, batch), held)
        for batch, sums in zip(held, found, strict=True):
            add_to_owners(sums, np.array([piece.owner for piece in batch]), grams)
    if not (finite := np.isfinite(np.einsum("sii->s", grams))).all():
        raise reservoir.divergence(f"signal {np.argmin(finite)}")
    return grams


def covariances(grams: NDArray[np.float64]) -> NDArray[np.float64]:
    """The covariance of the columns before the constant; zeros where there were no rows."""
    rows = np.maximum(grams[..., -1:, -1:], 1)
    means = grams[..., -1:, :-1] / rows
    return grams[..., :-1, :-1] / rows - means * means.swapaxes(-1, -2)
