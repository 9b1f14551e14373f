"""One step of Eq. 1 at any connectivity, as a circuit of adders that works on bit planes.

A neuron's weights are written in signed binary digits, a third of which are not zero. Each digit
puts its input, or that input's negation, into one column of a long addition. Full adders reduce
the columns in turn, and the last column's bit says whether the neuron fires.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from attractorlab.compiled import lanes
from attractorlab.compiled.kernel import kernel
from attractorlab.tracking.kernels.bits import BITS, IN_ORDER
from attractorlab.tracking.kernels.planes import BLOCK, LANES, filled, from_planes, to_planes
from attractorlab.tracking.packing import Packed, Rows, places, word_count

_ALL = np.uint64(2**BITS - 1)
_AT_ONCE = 200  # neurons whose circuits are laid out together, which bounds the memory


class SparseMap:
    """From whole-number ``weights`` (neuron, neuron) and each neuron's ``inputs`` (neuron, r).

    The planes are the state, its negation, zeros, ones, and two banks that take turns at carries.
    """

    def __init__(self, weights: NDArray[np.int32], inputs: NDArray[Any]) -> None:
        bits, place = word_count(len(inputs)) * BITS, places(len(inputs))
        used = np.take_along_axis(weights, inputs, axis=1)
        # The non-adjacent form: used = plus − minus, in the fewest digits.
        plus, minus = (3 * used & ~used) >> 1, (~(3 * used) & used) >> 1
        # Half the field is the sum over firing inputs less half that over all; −x is (not x) − 1.
        offset = -used.sum(axis=1) // 2 - minus.sum(axis=1)
        reach = np.maximum(-offset, (plus + minus).sum(axis=1) + offset).max()
        columns = np.arange(int(reach).bit_length() + 1, dtype=np.int32)
        constant = (offset + 2 ** columns[-1])[:, None] >> columns & 1
        digits = plus | minus
        terms = constant + np.transpose([(digits >> c & 1).sum(axis=1) for c in columns])
        carries, adders = np.zeros_like(terms), np.empty_like(terms)
        for column in columns:
            carries[:, column] = adders[:, column - 1] if column else 0
            adders[:, column] = (terms[:, column] + carries[:, column]) // 2
        zeros, ones, bank = 2 * bits, 2 * bits + 1, np.arange(adders.max())
        banks = ones + 1 + len(bank) * np.arange(2)
        size = LANES * int(banks[1] + len(bank))
        kind = np.uint16 if size < 2**16 else np.uint32

        def operands(some: slice) -> NDArray[Any]:
            """n adders take 2n + 1 planes. Carries come last, having had time to be stored."""
            bit = 1 << columns[:, None]
            plain = place.astype(kind)[inputs[some, None]]
            sources: list[tuple[Any, Any]] = [
                (zeros, (terms + carries)[some, :, None] % 2 == 0),
                (ones, constant[some, :, None] == 1),
                (
                    plain + kind(bits) * (minus[some, None] & bit != 0),
                    digits[some, None] & bit != 0,
                ),
                (banks[(columns[:, None] + 1) % 2] + bank, bank < carries[some, :, None]),
            ]
            planes = [np.broadcast_to(np.asarray(p, kind), taken.shape) for p, taken in sources]
            return np.concatenate(planes, 2)[np.concatenate([taken for _, taken in sources], 2)]

        parts = [operands(slice(n, n + _AT_ONCE)) for n in range(0, len(inputs), _AT_ONCE)]
        circuit = (LANES * np.concatenate(parts), adders.astype(np.uint16))
        self._circuit = (*circuit, LANES * place, LANES * banks, size)

    def __call__(self, states: Packed, rows: Rows, following: Packed) -> None:
        """Write the successors of ``states[rows]`` into ``following``."""
        _step(states, rows, following, *self._circuit)


@kernel
def _step(
    states: Any,
    rows: Any,
    following: Any,
    operands: Any,
    adders: Any,
    outputs: Any,
    banks: Any,
    size: int,
) -> None:
    negated = states.shape[1] * BITS * LANES
    planes, firing, ones = np.empty(size, np.uint64), np.empty(negated, np.uint64), filled(_ALL)
    lanes.store(planes, 2 * negated, ones ^ ones)
    lanes.store(planes, 2 * negated + LANES, ones)
    for first in range(0, len(rows), BLOCK):
        to_planes(states, rows, first, planes, IN_ORDER)
        for at in range(0, negated, LANES):
            lanes.store(planes, negated + at, lanes.load(planes, at, ones) ^ ones)
            lanes.store(firing, at, ones ^ ones)
        # The stride is no constant, which keeps LLVM from unrolling loops too short to gain by it.
        read, one, two = np.uint64(0), np.uint64(1), np.uint64(len(banks))
        for neuron in range(len(adders)):
            bit, bank, other_bank = ones, banks[0], banks[1]
            for column in range(adders.shape[1]):
                bit, carry = lanes.load(planes, operands[read], ones), bank
                read += one
                end = read + two * adders[neuron, column]
                while read < end:
                    a = lanes.load(planes, operands[read], ones)
                    b = lanes.load(planes, operands[read + one], ones)
                    unlike = a ^ b
                    lanes.store(planes, carry, a ^ (unlike & (a ^ bit)))
                    bit, carry, read = bit ^ unlike, carry + LANES, read + two
                bank, other_bank = other_bank, bank
            lanes.store(firing, outputs[neuron], bit)
        from_planes(firing, following, first)
