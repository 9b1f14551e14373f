"""A run as the search sees it, and the changes that are found in it."""

import math
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.errors import InputError
from attractorlab.checks.series import channel_values
from attractorlab.recordings.changes.evidence import SHORTEST_SIDE, Stretch
from attractorlab.recordings.changes.tracks import Track

LEAST_SAMPLES = 128
_STRETCHES_KEPT = 32
_LASTING = 0.08  # of the run; a briefer state must be the clearer


class Change(NamedTuple):
    strength: float  # above 1 for a change that counts
    start: int
    stop: int  # the same sample as the start, for a step
    track: int  # that shows it best, with this many of its measures
    size: int


def checked_channels(signal: Any) -> NDArray[Any]:
    """``signal`` as (channel, time), not copied. In a plain array, time is the longer side."""
    values = channel_values(signal, "the signal")
    labelled = "time" in getattr(signal, "dims", ()) or hasattr(signal, "columns")
    values = values.T if not labelled and values.shape[0] > values.shape[1] else values
    usable, varies = 0, False
    for channel in values:
        present = channel[np.isfinite(channel)]
        usable = max(usable, len(present))
        varies = varies or bool(len(present) >= LEAST_SAMPLES and present.min() < present.max())
    if usable < LEAST_SAMPLES:
        raise InputError(f"has {usable} samples; finding changes needs at least {LEAST_SAMPLES}")
    if not varies:
        raise InputError("the signal is constant, so it has no dynamics")
    return values


def _stretch(
    tracks: list[Track], channels: int, track: int, *spans: tuple[int, int]
) -> Stretch | None:
    """Of a track between these samples, joined; None if that has too few blocks."""
    blocks = np.r_[tuple(tracks[track].blocks(*span) for span in spans)]
    if len(blocks) < 2 * SHORTEST_SIDE:
        return None
    return Stretch(tracks[track], blocks, channels)


class Run:
    def __init__(self, tracks: list[Track], length: int) -> None:
        self.tracks, self.length = tracks, length
        channels = len({track.channel for track in tracks})
        # No method, which would make a cycle that holds the tracks until the next collection.
        self.stretch = lru_cache(_STRETCHES_KEPT)(partial(_stretch, tracks, channels))

    def stretches(
        self, first: int, last: int, channel: int | None = None
    ) -> Iterator[tuple[int, Stretch]]:
        for track, whole in enumerate(self.tracks):
            if channel in (None, whole.channel) and (stretch := self.stretch(track, (first, last))):
                yield track, stretch

    def sample_at(self, track: int, first: int, last: int, place: float) -> int:
        """The sample at ``place``, from 0 to 1, among a track's blocks between two samples."""
        samples = self.tracks[track].samples[self.tracks[track].blocks(first, last)]
        blocks = np.arange(len(samples))
        return round(np.interp(place * len(samples) - 0.5, blocks, samples, first, last))

    def place_of(self, track: int, first: int, last: int, sample: int) -> float:
        samples = self.tracks[track].samples[self.tracks[track].blocks(first, last)]
        return float(samples.searchsorted(sample) / len(samples))

    def lasting(self, samples: int) -> float:
        """The weight of a change to a state that lasts so long. Steady machines have brief spells
        that differ, and a run has room for many."""
        return min(1, math.sqrt(samples / (_LASTING * self.length)))

    def side(self, track: int) -> int:
        """The fewest samples that a state lasts."""
        return round(SHORTEST_SIDE * np.median(np.diff(self.tracks[track].samples)))
