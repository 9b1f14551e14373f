"""One step of Eq. 1 at any connectivity, for 64 states at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from attractorlab.compiled.kernel import inlined, kernel
from attractorlab.tracking.bit_lanes import BITS, add_where, at_least, spread
from attractorlab.tracking.packing import Packed, places, word_count


class SparseMap:
    """From whole-number ``weights`` (neuron, neuron) and each neuron's ``inputs`` (neuron, r)."""

    def __init__(self, weights: NDArray[np.int32], inputs: NDArray[Any]) -> None:
        used = np.take_along_axis(weights, inputs, axis=1)
        # The field is twice the sum over firing inputs, less the sum over all.
        offsets = -used.sum(axis=1) // 2
        narrow = np.abs(used).sum(axis=1).max() // 2 < np.iinfo(np.int16).max
        kind = np.int16 if narrow else np.int32
        word, bit = np.divmod(places(len(weights)), BITS)
        self.words = word_count(len(weights))
        slots = (bit * self.words + word).astype(np.uint16)
        self.tables = (slots, slots[inputs], used.astype(kind), offsets.astype(kind))

    def __call__(self, states: Packed) -> Packed:
        """(state, word) after one step."""
        states = np.ascontiguousarray(states).reshape(len(states), self.words)
        following = np.empty_like(states)
        step_sparse(self.tables, states, following)
        return following


@inlined
def _transpose(block: Any, words: int) -> None:
    """Swap rows and bits of (64, word), in each column of words."""
    width, mask = np.uint64(BITS // 2), np.uint64(0xFFFFFFFF)
    while width:
        run = width * np.uint64(words)
        for start in range(np.uint64(0), np.uint64(block.size), run + run):
            for offset in range(run):
                upper = np.uint64(start) + offset
                swapped = ((block[upper] >> width) ^ block[upper + run]) & mask
                block[upper] ^= swapped << width
                block[upper + run] ^= swapped
        width >>= np.uint64(1)
        mask ^= mask << width


@kernel
def step_sparse(tables: Any, states: Any, following: Any) -> None:
    slots, inputs, weights, offsets = tables
    words = states.shape[1]
    before, after = np.zeros(BITS * words, np.uint64), np.empty(BITS * words, np.uint64)
    for first in range(0, len(states), BITS):
        source = states[first : first + BITS].reshape(-1)
        for n in range(source.size):
            before[n] = source[n]
        _transpose(before, words)
        after[:] = 0
        # Two neurons at once, so that one's additions need not wait for each other.
        for pair in range(len(slots) // 2):
            i, j = 2 * pair, 2 * pair + 1
            one, other = spread(offsets[i]), spread(offsets[j])
            for n in range(inputs.shape[1]):
                one = add_where(one, before[inputs[i, n]], weights[i, n])
                other = add_where(other, before[inputs[j, n]], weights[j, n])
            after[slots[i]], after[slots[j]] = at_least(one, 0), at_least(other, 0)
        _transpose(after, words)
        result = following[first : first + BITS].reshape(-1)
        for n in range(result.size):
            result[n] = after[n]
