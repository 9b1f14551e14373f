"""One step of Eq. 1 at full connectivity, through the low rank of Eq. 2.

Each field is first estimated from the state's overlaps with the patterns. Where the estimate is
within its error bound of zero, the neuron's own row of weights decides, so the step is exact.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from attractorlab.compiled import lanes
from attractorlab.compiled.kernel import inlined, kernel
from attractorlab.tracking.bit_lanes import (
    BITS,
    add_where,
    at_least,
    count_bits,
    load_sums,
    spread,
    total,
)
from attractorlab.tracking.packing import Packed, in_bit_order, pack, places, word_count

_GROUP = 8
_GROUP_SHAPE = lanes.shape_of(_GROUP)
_LARGEST = np.iinfo(np.int16).max


class FullMap:
    """For whole-number ``weights`` near ``following.T @ mixing @ patterns`` off the diagonal."""

    def __init__(
        self,
        weights: NDArray[np.int32],
        patterns: NDArray[np.int8],
        following: NDArray[np.int8],
        mixing: NDArray[np.float64],
    ) -> None:
        count, neurons = patterns.shape
        self.words = word_count(neurons)
        residue = weights - following.T @ mixing @ patterns
        diagonal = residue.diagonal()
        error = (np.abs(residue).sum(axis=1) - np.abs(diagonal)).max()
        # Sums hold half a field, times the scale. Each of their terms is rounded as well.
        rounding = count / 4 + 3
        scale = 2 * (_LARGEST - 2 * rounding) / (np.abs(weights).sum(axis=1).max() + error + 1)
        margin = int(min(np.ceil(scale * error / 2 + rounding), _LARGEST))
        padded = lanes.aligned_zeros((count, -(-count // _GROUP) * _GROUP))
        padded[:, :count] = scale * mixing.T
        own = np.rint(in_bit_order(scale * np.stack([-diagonal / 2, diagonal])))
        estimate = (pack(patterns), pack(following).T.copy(), padded, own.astype(int).astype("i2"))

        by_bit = in_bit_order(weights).reshape(neurons, self.words, BITS)
        narrow = np.abs(by_bit).sum(axis=1).max() <= _LARGEST
        rows = lanes.aligned_zeros((self.words * BITS, self.words, BITS), "i2" if narrow else "i4")
        rows[places(neurons)] = by_bit
        exact = (rows, rows.sum(axis=(1, 2)))
        self.tables = (*estimate, *exact, pack(np.ones(neurons)), margin, neurons)

    def __call__(self, states: Packed) -> Packed:
        """(state, word) after one step."""
        states = np.ascontiguousarray(states).reshape(len(states), self.words)
        following = np.empty_like(states)
        step_full(self.tables, states, following)
        return following


@inlined
def _fires(rows: Any, row_sums: Any, bit: int, states: Any, k: int) -> bool:
    words = states.shape[1]
    sums = spread(rows.dtype.type(0))
    for word in range(words):
        sums = add_where(sums, states[k, word], load_sums(rows, bit * words + word))
    return 2 * total(sums) >= row_sums[bit]


@kernel
def step_full(tables: Any, states: Any, following: Any) -> None:
    patterns, next_patterns, mixing, own, rows, row_sums, in_use, margin, neurons = tables
    count, words = patterns.shape
    overlaps, mixed = np.empty(count), np.empty(mixing.shape[1])
    shares = np.empty(count, np.int16)
    for k in range(len(states)):
        for p in range(count):
            differing = 0
            for word in range(words):
                differing += count_bits(states[k, word] ^ patterns[p, word])
            overlaps[p] = neurons - 2 * differing
        for first in range(0, mixed.size, _GROUP):
            group = lanes.zeros(_GROUP_SHAPE)
            for p in range(count):
                column = lanes.load(mixing, p * mixed.size + first, group)
                group = lanes.fma(column, overlaps[p], group)
            lanes.store(mixed, first, group)
        all_shares = 0
        for p in range(count):
            share = np.int64(np.rint(mixed[p]))
            shares[p] = share
            all_shares += share

        for word in range(words):
            sums = add_where(load_sums(own, word), in_use[word], -(all_shares >> 1))
            sums = add_where(sums, states[k, word], load_sums(own, words + word))
            for p in range(count):
                sums = add_where(sums, next_patterns[word, p], shares[p])
            firing = at_least(sums, margin) & in_use[word]
            doubtful = at_least(sums, -margin) & in_use[word] & ~firing
            while doubtful:
                bit = trailing_zeros(doubtful)
                fires = _fires(rows, row_sums, word * BITS + np.int64(bit), states, k)
                firing |= np.uint64(fires) << bit
                doubtful &= doubtful - np.uint64(1)
            following[k, word] = firing
