"""Finding where a signal's dynamics changed."""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import threadpool_limits

from attractorlab.errors import InputError
from attractorlab.recordings.block_moments import (
    MOST_BLOCKS,
    block_edges,
    block_grams,
    moments,
    wanders,
)
from attractorlab.recordings.step_test import SHORTEST_SIDE, best_step

LEAST_SAMPLES = 300
# The chances that a step must beat, in the main test and by its sides' scatter. They are small
# because a search tries many places, stretches and sets of moments.
_CHANCE, _SCATTER_CHANCE = 1e-6, 1e-4
_MOST_PARTS = 32
_FINE_BLOCK = 50  # samples; a change found among longer blocks is looked at again, closer


def find_changes(signal: ArrayLike) -> NDArray[np.intp]:
    """The samples at which the dynamics of ``signal`` change, in order; none if it is steady.

    ``signal`` is (time), (channel, time) or (time, channel), with time the longer side, such as
    ``read_recording`` returns. NaN marks a gap. A change in any channel counts.
    """
    with threadpool_limits(1, "blas"):  # so that any number of threads gives the same bits
        channels = _channels(signal)
        search = _Search(channels)
        return np.array([search.sample_at(block) for block in search.changes()], np.intp)


def _channels(signal: ArrayLike) -> NDArray[np.float64]:
    try:
        array = np.asarray(signal).astype(np.float64, casting="same_kind", copy=False)
    except (TypeError, ValueError):
        raise InputError("signal must be an array of real numbers") from None
    if array.ndim not in (1, 2):
        raise InputError(f"signal must be (time) or (channel, time), not of shape {array.shape}")
    array = np.atleast_2d(array)
    array = array.T if array.shape[0] > array.shape[1] else array
    if np.isinf(array).any():
        array = np.where(np.isinf(array), np.nan, array)
    usable = min((np.count_nonzero(~np.isnan(channel)) for channel in array), default=0)
    if usable < LEAST_SAMPLES:
        raise InputError(f"has {usable} samples; finding changes needs at least {LEAST_SAMPLES}")
    if (np.nanmin(array, axis=1) == np.nanmax(array, axis=1)).all():
        raise InputError("the signal is constant, so it has no dynamics")
    return array


class _Search:
    """Splits the blocks wherever they may step, then drops each split that its neighbours'
    stretch does not bear out."""

    def __init__(self, channels: NDArray[np.float64]) -> None:
        self.channels, self.edges = channels, block_edges(channels.shape[1])
        self.blocks = len(self.edges) - 1
        self.grams = [block_grams(channel, self.edges) for channel in channels]
        self.tests = [(grams, True) for grams in self.grams]
        self.tests += [(grams, False) for grams in self.grams if not wanders(grams)]
        self.step = cache(self._step)

    def _step(self, first: int, last: int) -> tuple[float, int]:
        """The doubt about the clearest step among these blocks, and its block. Below 0 is sure."""
        found = [(math.inf, (first + last) // 2)]
        for grams, readout_only in self.tests:
            if last - first >= 2 * SHORTEST_SIDE:
                step = best_step(moments(grams[first:last], readout_only))
                doubt = step.chance - math.log(_CHANCE / len(self.tests))
                scatter = step.scatter_chance - math.log(_SCATTER_CHANCE)
                found.append((doubt if scatter < 0 else max(doubt, scatter), first + step.block))
        return min(found)

    def _splits(self, first: int, last: int) -> list[int]:
        for stretch in _stretches(first, last, self.blocks // _MOST_PARTS):
            doubt, block = self.step(*stretch)
            if doubt < 0:
                return [*self._splits(first, block), block, *self._splits(block, last)]
        return []

    def changes(self) -> list[int]:
        cuts = [0, *self._splits(0, self.blocks), self.blocks]
        while len(cuts) > 2:
            doubts = []
            for at in range(1, len(cuts) - 1):
                doubt, block = self.step(cuts[at - 1], cuts[at + 1])
                doubts.append(doubt)
                if doubt < 0:
                    cuts[at] = block
            if max(doubts) < 0:
                break
            del cuts[1 + int(np.argmax(doubts))]
        return cuts[1:-1]

    def sample_at(self, block: int) -> int:
        if self.channels.shape[1] <= 2 * _FINE_BLOCK * MOST_BLOCKS:
            return int(self.edges[block])
        reach = SHORTEST_SIDE
        start, end = self.edges[np.clip([block - reach, block + reach], 0, self.blocks)]
        closer = _Search(self.channels[:, start:end])
        doubt, found = closer.step(0, closer.blocks)
        return int(start + closer.sample_at(found) if doubt < 0 else self.edges[block])


def _stretches(first: int, last: int, shortest: int) -> Iterator[tuple[int, int]]:
    """The whole, then overlapping halves, quarters and so on: a change that is soon undone
    shows only in a short stretch."""
    parts = 1
    while parts == 1 or (last - first) // parts >= max(shortest, 3 * SHORTEST_SIDE):
        ends = np.linspace(first, last, 2 * parts + 1).astype(int).tolist()
        yield from zip(ends, ends[2:], strict=False)
        parts *= 2
