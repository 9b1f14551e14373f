"""Which windows of a recording stand for it, in training and in prediction.

A fingerprint drifts with the length it is measured over. So a classifier learns from windows of
several lengths, and every recording is cut to the same lengths, which are powers of two.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.series import LEAST_LENGTH
from attractorlab.statistics.randomness import stream

_OF_ONE_LENGTH = 16
SHORTEST_CUT = 128  # though a recording is always cut once, if it can be halved
_SLACK = 1.5  # a recording under this many windows long is taken whole
_LIKE_LENGTHS = 1.25
# Besides those that its recordings are judged by, a class gets about this many windows, unless
# there are so many classes that they must share the total.
_EXTRA_WINDOWS, _EXTRA_IN_ALL = 16, 400
_ENOUGH_WHOLE = 4  # short recordings of a class, to do without those
_NOISE = 0.03  # in deviations of the channel: what another cable or amplifier may add
_LONGEST_NOISY = 2**12  # enough to see what noise does

Item = TypeVar("Item")


class Window(NamedTuple):
    start: int
    length: int
    noisy: bool = False  # a little noise is added to it


class Examples(NamedTuple):
    """Windows and their features. Those of a recording are adjacent."""

    points: NDArray[np.float32]  # (window, feature)
    recordings: NDArray[np.intp]
    starts: NDArray[np.intp]
    lengths: NDArray[np.intp]
    judged: NDArray[np.bool_]  # those that stand for their recording; the others are shorter


def cut_out(signal: Any, window: Window) -> NDArray[Any]:
    part = signal[:, window.start : window.start + window.length]
    if not window.noisy:
        return part
    part = part.astype(np.float64)
    lows = np.fmin.reduce(part, axis=1, keepdims=True)
    spans = np.fmax.reduce(part, axis=1, keepdims=True) - lows
    # In the range 0 to 1 squares cannot overflow.
    sizes = (
        spans * np.nan_to_num((part - lows) / np.where(spans, spans, 1), nan=0.5).std(1)[:, None]
    )
    return part + _NOISE * sizes * stream(0, "tolerated noise").standard_normal(part.shape)


def _longest_cut(length: float) -> int:
    return 2 ** math.floor(math.log2(length / _SLACK))


@lru_cache(maxsize=1024)
def cuts(length: int) -> tuple[tuple[Window, ...], ...]:
    """The whole recording, and then ever shorter windows, those of one length spread along it."""
    found: list[tuple[Window, ...]] = [(Window(0, length),)]
    size = _longest_cut(length)
    while size >= (SHORTEST_CUT if len(found) > 1 else LEAST_LENGTH):
        count = min(_OF_ONE_LENGTH, max(2, round(length / size)))
        found.append(
            tuple(Window((length - size) * at // (count - 1), size) for at in range(count))
        )
        size //= 2
    return tuple(found)


def all_windows(length: int) -> list[Window]:
    """Every window that any model may ask of a recording."""
    noisy = [cut[0]._replace(noisy=True) for cut in cuts(length) if cut[0].length <= _LONGEST_NOISY]
    return [window for cut in cuts(length) for window in cut] + noisy


def working_length(lengths: NDArray[np.intp], classes: NDArray[np.intp]) -> int:
    """The windows that longer recordings are judged by.

    Training recordings are taken whole, unless their lengths give away their class. Then all are
    cut to a length that every class has.
    """
    typical = [np.median(lengths[classes == label]) for label in np.unique(classes)]
    if max(typical) > _LIKE_LENGTHS * min(typical):
        return _longest_cut(min(typical))
    return 2 * _longest_cut(lengths.max())


def judged_by(length: int, working: int) -> tuple[Window, ...]:
    """A recording's windows that are nearest the working length."""
    whole, *shorter = cuts(length)
    if length < _SLACK * working or not shorter:
        return whole
    return next((cut for cut in shorter if cut[0].length <= working), shorter[-1])


def shorter_cuts(length: int, working: int) -> list[tuple[Window, ...]]:
    judged = judged_by(length, working)[0].length
    return [cut for cut in cuts(length) if cut[0].length < judged]


def noise_probe(length: int, working: int) -> list[Window]:
    """One window, without noise and with it. A part will do, unless the whole is short."""
    longest = min(judged_by(length, working)[0].length, _LONGEST_NOISY)
    firsts = [cut[0] for cut in cuts(length) if cut[0].length <= longest]
    clean = firsts[1] if firsts[0].length == length > 2 * SHORTEST_CUT else firsts[0]
    return [clean, clean._replace(noisy=True)]


def spread(items: Sequence[Item], count: int) -> list[Item]:
    count = min(count, len(items))
    return [items[(2 * index + 1) * len(items) // (2 * count)] for index in range(count)]


def training_windows(
    lengths: NDArray[np.intp], classes: NDArray[np.intp], working: int
) -> list[list[Window]]:
    """For each recording, the windows to learn from.

    The fewer recordings a class has, the more short windows each one gives.
    """
    chosen = [[*judged_by(length, working)] for length in lengths.tolist()]
    extra = max(2, min(_EXTRA_WINDOWS, _EXTRA_IN_ALL // (classes.max() + 1)))
    for label in np.unique(classes):
        members = np.flatnonzero(classes == label)
        # A cut of a short series, such as a gesture, is little like the whole.
        if len(members) >= _ENOUGH_WHOLE and lengths[members].max() < _SLACK * SHORTEST_CUT:
            continue
        givers = spread(members.tolist(), extra // 2)
        share = extra // len(givers)
        for member in givers:
            shorter = shorter_cuts(int(lengths[member]), working)
            for cut in shorter[: max(1, share // 2)]:
                chosen[member] += spread(cut, max(2, share // len(shorter)))
    return chosen
