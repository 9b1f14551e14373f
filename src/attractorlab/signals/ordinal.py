"""Mutual information between ordinal patterns (Bandt & Pompe 2002; Carroll's Eq. 13)."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def ordinal_symbols(signal: NDArray[np.float64], window: int) -> NDArray[np.uint16]:
    """For each sliding window, a number below window! that stands for the order of its points."""
    count = len(signal) - window + 1
    symbols = np.zeros(count, np.uint16)
    for first in range(window - 1):
        point = signal[first : first + count]
        symbols *= window - first
        for later in range(first + 1, window):
            symbols += signal[later : later + count] < point
    return symbols


def ordinal_information(
    signal: NDArray[np.float64], delays: Sequence[int], window: int
) -> NDArray[np.float64]:
    """I(0, τ) in nats for each delay τ."""
    symbols, kinds = ordinal_symbols(signal, window), math.factorial(window)
    leading, information = symbols * np.intp(kinds), []
    for delay in delays:
        pairs = leading[: len(symbols) - delay] + symbols[delay:]
        joint = np.bincount(pairs, minlength=kinds**2).reshape(kinds, kinds) / len(pairs)
        apart, seen = np.outer(joint.sum(axis=1), joint.sum(axis=0)), joint > 0
        information.append(np.sum(joint[seen] * np.log(joint[seen] / apart[seen])))
    return np.array(information)
