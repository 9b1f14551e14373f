"""Averaging what is known of each sample over the short, overlapping blocks of a run."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from attractorlab.statistics.randomness import stream

MOST_BLOCKS = 1500  # bounds the search's time and memory, however long the run
SHORTEST_BLOCK = 4  # rows
CHUNK = 2**13  # rows held at once
_JITTER = 0.3  # of a block; even blocks would beat slowly against a periodic signal


def chunks_of(length: int) -> list[slice]:
    return [slice(start, start + CHUNK) for start in range(0, length, CHUNK)]


@lru_cache(maxsize=16)
def _centres(rows: int) -> NDArray[np.float64]:
    count = min(MOST_BLOCKS, rows // SHORTEST_BLOCK)
    shifts = np.pad(stream(0, "block centres").uniform(-_JITTER, _JITTER, count - 2), 1)
    return (np.arange(count) + shifts) * (rows - 1) / (count - 1)


def response(frequencies: NDArray[np.float64]) -> NDArray[np.float64]:
    """The size of white noise in the blocks at these radians a block, against that at 0.
    Neighbours share rows, which correlates them by 1/4."""
    return np.sqrt((2 + np.cos(frequencies)) / 3)


class Blocks:
    """Blocks that share out the rows marked in ``kept``, so that a gap takes up none.

    A row counts in the two nearest blocks, by its nearness. Sharp edges would let fast
    oscillations leak into the slow components that are tested.
    """

    def __init__(self, kept: NDArray[np.bool_]) -> None:
        rows = int(np.count_nonzero(kept))
        self._centres = _centres(rows)
        nearest = self._centres.round().astype(np.intp)
        self.rows = nearest if rows == len(kept) else np.flatnonzero(kept)[nearest]
        self._done, self._totals = 0, np.zeros(len(nearest))
        self._sums: list[NDArray[np.float64]] = []

    def add(self, *measures: NDArray[np.float64]) -> None:
        """Take in the next kept rows of each measure (row, column)."""
        count, blocks = len(measures[0]), len(self.rows)
        if not count:
            return
        places = np.interp(self._done + np.arange(count), self._centres, np.arange(blocks))
        before = np.minimum(places.astype(np.intp), blocks - 2)
        shares = np.column_stack([1 + before - places, places - before]).ravel()
        touched = slice(before[0], before[-1] + 2)
        owners = np.column_stack([before, before + 1]).ravel() - touched.start
        weights = csc_array((shares, owners, 2 * np.arange(count + 1)))
        self._sums = self._sums or [np.zeros((blocks, part.shape[1])) for part in measures]
        for sums, measure in zip(self._sums, measures, strict=True):
            sums[touched] += weights @ measure
        self._totals[touched] += np.bincount(owners, shares)
        self._done += count

    def means(self) -> list[NDArray[np.float64]]:
        """(block, column) of each measure."""
        return [sums / self._totals[:, None] for sums in self._sums]
