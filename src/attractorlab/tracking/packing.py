"""States as rows of 64-bit words, with one set bit for each firing neuron.

Each neuron of the first half [A, B] lies beside its partner in [C, D], so that the motion
functions of Eq. 6 need one shift and a count of bits.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from attractorlab.tracking.kernels.bits import BITS

Packed = NDArray[np.uint64]
Rows = NDArray[np.uint32]


def word_count(neurons: int) -> int:
    return -(-neurons // BITS)


def places(neurons: int) -> NDArray[np.intp]:
    """The bit that holds each neuron."""
    return np.concatenate([np.arange(0, neurons, 2), np.arange(1, neurons, 2)])


def in_bit_order(values: NDArray[Any]) -> NDArray[Any]:
    """(..., neuron) as (..., bit), filled to whole words with zeros."""
    neurons = values.shape[-1]
    ordered = np.zeros((*values.shape[:-1], word_count(neurons) * BITS), values.dtype)
    ordered[..., 0:neurons:2], ordered[..., 1:neurons:2] = np.split(values, 2, axis=-1)
    return ordered


def pack(states: NDArray[Any]) -> Packed:
    """(..., neuron) of ±1 as (..., word)."""
    return np.packbits(in_bit_order(states > 0), axis=-1, bitorder="little").view(np.uint64)


def unpack(packed: Packed, neurons: int) -> NDArray[np.int8]:
    """The inverse of ``pack``."""
    bits = np.unpackbits(packed.view(np.uint8), axis=-1, bitorder="little").view(np.int8)
    return 2 * np.concatenate([bits[..., 0:neurons:2], bits[..., 1:neurons:2]], axis=-1) - 1
