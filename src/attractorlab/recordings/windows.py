"""Cutting recordings into windows: where they start, and which of them stand for a recording.

A fingerprint drifts with the length that it is measured over. So a classifier learns from windows
of several lengths, and every recording is cut to the same lengths, which are powers of two.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.series import LEAST_LENGTH
from attractorlab.compiled.threads import thread_count
from attractorlab.fingerprints.gaps import can_be_judged
from attractorlab.statistics.randomness import stream

_NEARLY_FULL = 0.97  # a series this near a window's length has much the same fingerprint
_CHANNELS_PER_BATCH, _SAMPLES_PER_BATCH = 1024, 2**21
_SAMPLES_FOR_A_CORE = 2**16  # some 40 ms of work

Windows = Sequence[NDArray[Any]]  # each (channel, time)

# The pyramid of windows. Saved fingerprints and stored models depend on these.
_MOST_OF_A_LENGTH = 16
SHORTEST_WINDOW = 128  # though a recording is always cut once, if it can be halved
_LEAST_WINDOWS = 1.5  # a recording under this many windows long is not cut into them
_NOISE = 0.03  # in deviations of the channel: what another cable or amplifier may add
_LONGEST_NOISY = 2**12  # enough to see what noise does

# Used in fitting only.
# Classes whose median lengths differ by more are cut to one length, or length would leak the label.
_LIKE_LENGTHS = 1.25
# A class gets about this many shorter windows, which show how a lone recording scatters and how
# that depends on length. Many classes share a total, which bounds the time and the model's size.
_EXTRA_WINDOWS, _EXTRA_IN_ALL = 16, 400

Item = TypeVar("Item")


def window_starts(samples: int, length: int, count: int) -> list[int]:
    """The first samples of ``count`` windows, evenly spread from one end to the other."""
    room = max(0, samples - length)
    return [room * index // max(1, count - 1) for index in range(count)]


def evenly_chosen(items: Sequence[Item], count: int) -> list[Item]:
    """At most ``count`` items, each from the middle of an equal share."""
    count = min(count, len(items))
    return [items[(2 * index + 1) * len(items) // (2 * count)] for index in range(count)]


def least_to_fill(length: int) -> int:
    """The fewest samples that can be taken for a window of this length."""
    return math.ceil(_NEARLY_FULL * length)


def covering_starts(signal: NDArray[Any], length: int, overlap: int = 1) -> list[int]:
    """Starts of windows that cover a signal (channel, time) ``overlap`` times over.

    Windows in long gaps are left out, unless there are no others.
    """
    samples = signal.shape[1]
    count = 1 + math.ceil(overlap * (samples / length - 1 / _NEARLY_FULL))
    starts = window_starts(samples, length, max(1, min(count, samples - length + 1)))
    if not np.isnan(signal.min()):
        return starts
    return [start for start in starts if can_be_judged(signal[:, start:][:, :length])] or starts


class Window(NamedTuple):
    start: int
    length: int
    noisy: bool = False  # a little noise is added to it

    def of(self, signal: Any) -> NDArray[Any]:
        """Its samples of a signal (channel, time)."""
        samples = signal[:, self.start : self.start + self.length]
        if not self.noisy:
            return samples
        samples = samples.astype(np.float64)
        lows = np.fmin.reduce(samples, axis=1, keepdims=True)
        ranges = np.fmax.reduce(samples, axis=1, keepdims=True) - lows
        # In the range 0 to 1 squares cannot overflow.
        scaled = np.nan_to_num((samples - lows) / np.where(ranges, ranges, 1), nan=0.5)
        deviations = ranges * scaled.std(axis=1, keepdims=True)
        noise = stream(0, "tolerated noise").standard_normal(samples.shape)
        return samples + _NOISE * deviations * noise


def _longest_window(samples: float) -> int:
    return 2 ** math.floor(math.log2(samples / _LEAST_WINDOWS))


@lru_cache(maxsize=1024)
def window_pyramid(samples: int) -> tuple[tuple[Window, ...], ...]:
    """Levels of windows: the whole recording, and then ever shorter ones, spread along it."""
    levels: list[tuple[Window, ...]] = [(Window(0, samples),)]
    length = _longest_window(samples)
    while length >= (SHORTEST_WINDOW if len(levels) > 1 else LEAST_LENGTH):
        count = min(_MOST_OF_A_LENGTH, max(2, round(samples / length)))
        starts = window_starts(samples, length, count)
        levels.append(tuple(Window(start, length) for start in starts))
        length //= 2
    return tuple(levels)


def all_windows(samples: int) -> list[Window]:
    """Every window that a classifier may ask of a recording's saved fingerprint."""
    levels = window_pyramid(samples)
    noisy = [first._replace(noisy=True) for first, *_ in levels if first.length <= _LONGEST_NOISY]
    return [window for level in levels for window in level] + noisy


def working_length(lengths: NDArray[np.intp], classes: NDArray[np.intp]) -> int:
    """The length of the windows that a model judges longer recordings by.

    Training recordings are taken whole, unless their lengths give away their class. Then all are
    cut to a length that every class has.
    """
    medians = [np.median(lengths[classes == label]) for label in np.unique(classes)]
    if max(medians) > _LIKE_LENGTHS * min(medians):
        return _longest_window(min(medians))
    return 2 * _longest_window(lengths.max())


def main_windows(samples: int, working: int) -> tuple[Window, ...]:
    """The windows that a recording is judged by: the level nearest the working length."""
    whole, *shorter = window_pyramid(samples)
    if samples < _LEAST_WINDOWS * working or not shorter:
        return whole
    return next((level for level in shorter if level[0].length <= working), shorter[-1])


def clean_and_noisy(samples: int, working: int) -> list[Window]:
    """One window, without noise and with it. A part will do, unless the whole is short."""
    longest = min(main_windows(samples, working)[0].length, _LONGEST_NOISY)
    firsts = [first for first, *_ in window_pyramid(samples) if first.length <= longest]
    clean = firsts[1] if firsts[0].length == samples > 2 * SHORTEST_WINDOW else firsts[0]
    return [clean, clean._replace(noisy=True)]


def training_windows(
    lengths: NDArray[np.intp], classes: NDArray[np.intp], working: int
) -> list[list[Window]]:
    """For each recording, its main windows and then any shorter ones to learn from.

    This is augmentation by window slicing. The fewer recordings a class has, the more each gives.
    """
    chosen = [[*main_windows(samples, working)] for samples in lengths.tolist()]
    extra = max(2, min(_EXTRA_WINDOWS, _EXTRA_IN_ALL // (classes.max() + 1)))
    for label in np.unique(classes):
        members = np.flatnonzero(classes == label)
        # A slice of a short series, such as a gesture, is little like the whole.
        are_short = lengths[members].max() < _LEAST_WINDOWS * SHORTEST_WINDOW
        if are_short and len(members) > 1:
            continue
        sliced = evenly_chosen(members.tolist(), extra // 2)
        quota = extra // len(sliced)
        for member in sliced:
            main_length, levels = chosen[member][0].length, window_pyramid(int(lengths[member]))
            shorter = [level for level in levels if level[0].length < main_length]
            for level in shorter[: max(1, quota // 2)]:
                chosen[member] += evenly_chosen(level, max(2, quota // len(shorter)))
    return chosen


def batches(windows: Windows, cores: int | None = None) -> list[Windows]:
    """Equal batches that keep memory small, and one for each core if there is work enough."""
    samples = len(windows) * windows[0].size
    least = max(len(windows) * len(windows[0]) / _CHANNELS_PER_BATCH, samples / _SAMPLES_PER_BATCH)
    cores = min(cores or thread_count(), 1 + samples // _SAMPLES_FOR_A_CORE)
    count = min(cores * math.ceil(least / cores), len(windows))
    edges = [len(windows) * number // count for number in range(count + 1)]
    return [windows[start:stop] for start, stop in pairwise(edges)]
