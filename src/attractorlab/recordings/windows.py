"""Which windows of a recording stand for it, in training and in prediction.

A fingerprint drifts with the length it is measured over. So a classifier learns from windows of
several lengths, and every recording is cut to the same ladder of powers of two.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.series import LEAST_LENGTH

_ON_A_RUNG = 16
_SHORTEST_RUNG = 128  # though a recording always has one rung, if it can be halved
_SLACK = 1.5  # a recording under this many windows long is taken whole
_LIKE_LENGTHS = 1.25
# Besides those that its recordings are judged by, a class gets about this many windows, unless
# there are so many classes that they must share the total.
_EXTRA_WINDOWS, _EXTRA_IN_ALL = 16, 400


class Window(NamedTuple):
    start: int
    length: int


def _top_rung(length: float) -> int:
    """The longest window that a recording is cut into."""
    return 2 ** math.floor(math.log2(length / _SLACK))


@lru_cache(maxsize=1024)
def ladder(length: int) -> tuple[Window, ...]:
    """The whole recording, then rungs of ever shorter windows spread evenly along it."""
    windows, size = [Window(0, length)], _top_rung(length)
    while size >= (_SHORTEST_RUNG if len(windows) > 1 else LEAST_LENGTH):
        count = min(_ON_A_RUNG, max(2, round(length / size)))
        windows += [Window((length - size) * index // (count - 1), size) for index in range(count)]
        size //= 2
    return tuple(windows)


def working_length(lengths: NDArray[np.intp], classes: NDArray[np.intp]) -> int:
    """The windows that longer recordings are judged by.

    Training recordings are taken whole, unless their lengths give away their class. Then all are
    cut to a length that every class has.
    """
    typical = [np.median(lengths[classes == label]) for label in np.unique(classes)]
    if max(typical) > _LIKE_LENGTHS * min(typical):
        return _top_rung(min(typical))
    return 2 * _top_rung(lengths.max())


def judged_by(length: int, working: int) -> list[int]:
    """The places in a recording's ladder of the windows nearest the working length."""
    sizes = [window.length for window in ladder(length)]
    size = length if length < _SLACK * working else max(working, sizes[-1])
    return [place for place, other in enumerate(sizes) if other == size]


def _spread(items: Sequence[int], count: int) -> list[int]:
    count = min(count, len(items))
    return [items[(2 * index + 1) * len(items) // (2 * count)] for index in range(count)]


def training_windows(
    lengths: NDArray[np.intp], classes: NDArray[np.intp], working: int
) -> list[list[int]]:
    """For each recording, the places in its ladder of the windows to learn from.

    The fewer recordings a class has, the more short windows each one gives.
    """
    chosen = [judged_by(length, working) for length in lengths.tolist()]
    extra = max(2, min(_EXTRA_WINDOWS, _EXTRA_IN_ALL // (classes.max() + 1)))
    for label in np.unique(classes):
        members = np.flatnonzero(classes == label).tolist()
        givers = _spread(members, extra // 2)
        for member in givers:
            windows = ladder(int(lengths[member]))
            shorter = range(chosen[member][-1] + 1, len(windows))
            rungs = [list(rung) for _, rung in groupby(shorter, lambda at: windows[at].length)]  # noqa: B023
            share = extra // len(givers)
            for rung in rungs[: max(1, share // 2)]:
                chosen[member] += _spread(rung, max(2, share // len(rungs)))
    return chosen
