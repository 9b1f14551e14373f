"""Finding where a signal's dynamics changed."""

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from attractorlab.checks.errors import InputError
from attractorlab.fingerprints.gram_distances import one_blas_thread
from attractorlab.recordings.changes.block_moments import (
    MOST_BLOCKS,
    block_edges,
    block_grams,
    moments,
    wanders,
)
from attractorlab.recordings.changes.step_test import SHORTEST_SIDE, Step, best_step, place_again

LEAST_SAMPLES = 300
# The chances that a step must beat, in the main test and by its sides' scatter. They are small
# because a search tries many places, stretches and sets of moments.
_CHANCE, _SCATTER_CHANCE = 1e-6, 1e-4
_MOST_PARTS = 32
# Steps hide each other until they are all split off, so a first split may be this much less sure.
_BENEFIT_OF_DOUBT = math.log(100)
_LONG_BLOCK = 100  # samples
_PLACED_WELL = 8  # blocks


def find_changes(signal: ArrayLike) -> NDArray[np.intp]:
    """The samples at which the dynamics of ``signal`` change, in order; none if it is steady.

    ``signal`` is (time), (channel, time) or (time, channel), with time the longer side, such as
    ``read_recording`` returns. NaN marks a gap. A change in any channel counts.
    """
    with one_blas_thread():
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


class _Found(NamedTuple):
    doubt: float  # below 0 for a step that counts
    step: Step
    test: int


class _Search:
    """Splits the blocks wherever they may step, then drops each split that the stretch between
    its neighbours does not bear out."""

    def __init__(self, channels: NDArray[np.float64]) -> None:
        self.channels, self.edges = channels, block_edges(channels.shape[1])
        self.blocks = len(self.edges) - 1
        by_channel = [block_grams(channel, self.edges) for channel in channels]
        self.tests = [(grams, True) for grams in by_channel]
        self.tests += [(grams, False) for grams in by_channel if not wanders(grams)]
        self.clearest = cache(self._clearest)

    def _clearest(self, first: int, last: int) -> _Found:
        """The clearest step among these blocks, by any test."""
        found = [_Found(math.inf, Step(first, first, first, 0, 0), 0)]
        for test, (grams, readout_only) in enumerate(self.tests):
            if last - first >= 2 * SHORTEST_SIDE:
                *blocks, chance, scatter = best_step(moments(grams[first:last], readout_only))
                step = Step._make([*(first + block for block in blocks), chance, scatter])
                doubt = chance - math.log(_CHANCE / len(self.tests))
                scatter -= math.log(_SCATTER_CHANCE)
                found.append(_Found(doubt if scatter < 0 else max(doubt, scatter), step, test))
        return min(found)

    def _splits(self, first: int, last: int) -> list[int]:
        for stretch in _stretches(first, last, self.blocks // _MOST_PARTS):
            doubt, (block, *_), _ = self.clearest(*stretch)
            if doubt < _BENEFIT_OF_DOUBT:
                return [*self._splits(first, block), block, *self._splits(block, last)]
        return []

    def changes(self) -> list[int]:
        cuts = [0, *self._splits(0, self.blocks), self.blocks]
        while True:
            found = []
            for at in range(1, len(cuts) - 1):
                found.append(self.clearest(cuts[at - 1], cuts[at + 1]))
                if found[-1].doubt < 0:
                    cuts[at] = found[-1].step.block
            if not found or max(found).doubt < 0:
                break
            del cuts[1 + found.index(max(found))]
        for at, (_, step, test) in enumerate(found, 1):
            if len(found) > 1 and step.latest - step.earliest > _PLACED_WELL:
                cuts[at] = place_again(moments(*self.tests[test]), cuts, at, step)
        return cuts[1:-1]

    def sample_at(self, block: int) -> int:
        """Among long blocks, a change is looked at again from closer."""
        if self.channels.shape[1] <= _LONG_BLOCK * MOST_BLOCKS:
            return int(self.edges[block])
        around = np.clip([block - SHORTEST_SIDE, block + SHORTEST_SIDE], 0, self.blocks)
        start, end = self.edges[around]
        closer = _Search(self.channels[:, start:end])
        doubt, step, _ = closer.clearest(0, closer.blocks)
        return int(start + closer.sample_at(step.block) if doubt < 0 else self.edges[block])


def _stretches(first: int, last: int, shortest: int) -> Iterator[tuple[int, int]]:
    """The whole, then overlapping halves, quarters and so on: a change that is soon undone
    shows only in a short stretch."""
    parts = 1
    while parts == 1 or (last - first) // parts >= max(shortest, 3 * SHORTEST_SIDE):
        ends = np.linspace(first, last, 2 * parts + 1).astype(int).tolist()
        yield from zip(ends, ends[2:], strict=False)
        parts *= 2
