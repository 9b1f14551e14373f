"""One step of Eq. 1 at full connectivity, through the low rank of Eq. 2.

Each field is first estimated from the state's overlaps with the patterns. Where the estimate is
within its error bound of zero, the neuron's own row of weights decides, so the step is exact.
"""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from attractorlab.compiled import lanes
from attractorlab.compiled.kernel import inlined, kernel
from attractorlab.tracking.bit_lanes import (
    BITS,
    add_product,
    add_where,
    at_least,
    count_bits,
    count_unlike,
    load_sums,
    lowest_bit,
    spread,
    total,
)
from attractorlab.tracking.packing import Packed, in_bit_order, pack, places, word_count

# Patterns are taken this many at a time, and filled up with ones that have no share.
# LLVM splits a vector into scalars unless its width is a power of two.
_GROUP, _UNROLLED = 32, 8
_GROUP_SHAPE = lanes.shape_of(_GROUP)
_LARGEST = np.iinfo(np.int16).max
_ONE = np.uint64(1)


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
        rounding = count / 4 + 2
        scale = 2 * (_LARGEST - 2 * rounding) / (np.abs(weights).sum(axis=1).max() + error + 1)
        margin = int(min(np.ceil(scale * error / 2 + rounding), _LARGEST))

        filling = (0, -count % _GROUP)
        to_shares = (
            _aligned(np.pad(pack(patterns).T, [(0, 0), filling]), np.uint64).view(np.float64),
            _aligned(np.pad(scale * mixing.T, [(0, 0), filling]), np.float64),
            neurons,
        )
        fire_next = in_bit_order(np.pad(following > 0, [(0, -count % _UNROLLED), (0, 0)]))
        own = np.rint(in_bit_order(scale * np.stack([-diagonal / 2, diagonal]))).astype(int)
        to_fields = (
            _aligned(fire_next.reshape(-1, self.words, BITS).swapaxes(0, 1), np.int16),
            _aligned(own, np.int16),
            pack(np.ones(neurons)),
            margin,
        )
        rows = np.zeros((self.words * BITS, self.words, BITS), np.int32)
        rows[places(neurons)] = in_bit_order(weights).reshape(neurons, self.words, BITS)
        narrow = np.abs(rows).sum(axis=1).max() <= _LARGEST
        exact = (_aligned(rows, np.int16 if narrow else np.int32), rows.sum(axis=(1, 2)))
        self.tables = (to_shares, to_fields, exact)

    def __call__(self, states: Packed) -> Packed:
        """(state, word) after one step."""
        states = np.ascontiguousarray(states).reshape(len(states), self.words)
        following = np.empty_like(states)
        step_full(self.tables, states, following)
        return following


def _aligned(values: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    copy = lanes.aligned_zeros(values.shape, dtype)
    copy[:] = values
    return copy


@inlined
def _find_shares(tables: Any, states: Any, shares: Any) -> None:
    """How much of each following pattern is in each state's fields."""
    patterns, mixing, neurons = tables
    words, count = patterns.shape
    overlaps, mixed = np.empty(shares.shape), np.empty(shares.shape)
    for k in range(len(states)):
        for first in range(0, count, _GROUP):
            group = lanes.zeros(_GROUP_SHAPE)
            for word in range(words):
                stored = lanes.load(patterns, word * count + first, group)
                group = group + count_unlike(stored, states[k, word])
            lanes.store(overlaps, k * count + first, lanes.fma(group, -2, neurons))
    for k in range(len(states)):
        for first in range(0, count, _GROUP):
            group = lanes.zeros(_GROUP_SHAPE)
            for p in range(len(mixing)):
                column = lanes.load(mixing, p * count + first, group)
                group = lanes.fma(column, overlaps[k, p], group)
            lanes.store(mixed, k * count + first, group)
    rounded, unrounded = shares.reshape(-1), mixed.reshape(-1)
    for n in range(rounded.size):
        rounded[n] = np.int32(unrounded[n] + (0.5 if unrounded[n] > 0 else -0.5))


@inlined
def _estimate(tables: Any, states: Any, shares: Any, firing: Any, doubtful: Any) -> None:
    fire_next, own, in_use, margin = tables
    words, count, _ = fire_next.shape
    for k in range(len(states)):
        all_shares = 0
        for first in range(0, count, _UNROLLED):
            for p in range(_UNROLLED):
                all_shares += shares[k, np.uint64(first + p)]
        for word in range(words):
            sums = add_where(load_sums(own, word), in_use[word], -(all_shares >> 1))
            sums = add_where(sums, states[k, word], load_sums(own, words + word))
            for first in range(0, count, _UNROLLED):
                for p in range(_UNROLLED):
                    pattern = load_sums(fire_next, word * count + first + p)
                    sums = add_product(sums, pattern, shares[k, np.uint64(first + p)])
            firing[k, word] = sure = at_least(sums, margin) & in_use[word]
            doubtful[k, word] = at_least(sums, -margin) & in_use[word] & ~sure


@inlined
def _settle(tables: Any, states: Any, firing: Any, doubtful: Any) -> None:
    rows, row_sums = tables
    words = states.shape[1]
    # Listing the doubtful neurons first, a few at a time, spares branches that cannot be foreseen.
    listed = np.empty((doubtful.size * BITS + 4, 2), np.uint16)
    length = np.uint64(0)
    for k in range(len(states)):
        for word in range(words):
            bits, place = doubtful[k, word], length
            length += np.uint64(count_bits(bits))
            while True:
                for _ in range(3):
                    listed[place, 0] = k
                    listed[place, 1] = word * BITS + lowest_bit(bits)
                    bits &= bits - _ONE
                    place += _ONE
                if not bits:
                    break
    for n in range(length):
        k, bit = listed[n, 0], np.uint64(listed[n, 1])
        sums = spread(rows.dtype.type(0))
        for word in range(words):
            sums = add_where(sums, states[k, word], load_sums(rows, np.int64(bit) * words + word))
        fires = np.uint64(2 * total(sums) >= row_sums[bit])
        firing[k, bit // np.uint64(BITS)] |= fires << bit % np.uint64(BITS)


@kernel
def step_full(tables: Any, states: Any, following: Any) -> None:
    to_shares, to_fields, exact = tables
    for first in range(0, len(states), BITS):
        some, firing = states[first : first + BITS], following[first : first + BITS]
        shares, doubtful = (
            np.empty((len(some), to_shares[0].shape[1]), np.int16),
            np.empty_like(some),
        )
        _find_shares(to_shares, some, shares)
        _estimate(to_fields, some, shares, firing, doubtful)
        _settle(exact, some, firing, doubtful)
