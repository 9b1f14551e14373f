"""A file's signals, apart from its times, with their gaps marked."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.errors import InputError
from attractorlab.checks.series import LEAST_LENGTH, MOST_MISSING
from attractorlab.io.contents import (
    MAX_CHANNELS,
    Contents,
    is_unnamed,
    too_short,
    unnamed,
)
from attractorlab.io.formats import read_contents
from attractorlab.io.names import find_channels
from attractorlab.io.settings import ReadingSettings
from attractorlab.io.time_axis import TimeAxis, find_time_axis


@dataclass(frozen=True)
class Recording:
    source: str  # how messages name it
    values: NDArray[np.float64]  # (channel, time); NaN in a gap
    channels: list[str]
    rate: float | None = None
    seconds: NDArray[np.float64] | None = None  # the file's own times
    full_scale: float | None = None
    labels: list[str] | None = None  # where the channels are the series of a labelled set
    dated: bool = False  # its times count from 1970
    origin: str = ""  # where the rate is from, and which columns were left out

    @property
    def summary(self) -> str:
        """What was taken from the file, in one line."""
        names = ", ".join(self.channels[:8]) + ", …" * (len(self.channels) > 8)
        rate = f"{self.rate:g} Hz" if self.rate else "no known rate"
        return f"{names} at {rate}{self.origin}"

    def dates(self, samples: NDArray[Any] | slice) -> list[str] | None:
        """The date and time of some samples in ISO 8601, if the file has dates."""
        if not self.dated or self.seconds is None:
            return None
        moments = (self.seconds[samples] * 1e6).round().astype("datetime64[us]")
        return [str(moment).rstrip("0").rstrip(".") for moment in moments]

    @property
    def gaps(self) -> NDArray[np.bool_]:
        return np.logical_or.reduce(np.isnan(self.values))

    def series(self) -> list["Recording"]:
        """Itself, or each series of a labelled set as a recording of its own."""
        if self.labels is None:
            return [self]
        members = defaultdict(list)
        for at, name in enumerate(self.channels):
            members[name.partition(".")[0]].append(at)
        return [
            Recording(
                f"{self.source}, {name}",
                self.values[rows],
                [unnamed(at + 1) for at in range(len(rows))],
                self.rate,
            )
            for name, rows in members.items()
        ]

    def times(self, samples: NDArray[Any] | slice) -> NDArray[np.float64] | None:
        """The time of some samples in seconds, if it is known."""
        if self.seconds is not None:
            return self.seconds[samples]
        if not self.rate:
            return None
        seconds = np.arange(self.values.shape[1], dtype=float)[samples]
        seconds /= self.rate
        return seconds


def read_signals(path: Path, reading: ReadingSettings) -> Recording:
    contents = read_contents(path, reading)
    if not contents.columns:
        raise too_short(path, "holds no values")
    is_set = contents.labels is not None
    is_timed = not is_set and contents.full_scale is None
    axis = find_time_axis(contents) if is_timed else TimeAxis([], None, None)
    names = _signal_names(path, contents, axis, reading)
    columns = [contents.columns[name] for name in names.values()]
    values = np.asarray(columns[0], float)[None] if len(names) == 1 else np.array(columns, float)
    seconds = axis.seconds
    if seconds is not None and len(seconds) > 1:
        seconds = _without_gaps(seconds)
        if seconds[0] > seconds[-1] and (np.diff(seconds) <= 0).all():  # newest first
            values, seconds = values[:, ::-1], seconds[::-1]
    labels = contents.labels and dict(zip(contents.columns, contents.labels, strict=True))
    recording = Recording(
        str(path),
        np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values,
        list(names),
        axis.rate or contents.rate or reading.rate,
        seconds,
        contents.full_scale,
        [labels[name] for name in names.values()] if labels else None,
    )
    return recording if is_set else checked(recording)


def checked(recording: Recording) -> Recording:
    """Refuse one that is too short, or of which too much is missing between its ends."""
    present = ~recording.gaps
    count, begun = int(present.sum()), ~np.logical_and.reduce(np.isnan(recording.values))
    span = len(present) - begun.argmax() - begun[::-1].argmax() if begun.any() else 0
    if count < (1 - MOST_MISSING) * span and span >= LEAST_LENGTH:
        worst = recording.channels[np.isnan(recording.values).sum(axis=1).argmax()]
        raise InputError(
            f"{recording.source}: {span - count:,} of {span:,} samples are missing, most of them "
            f"in {worst!r}; gaps may take up {MOST_MISSING:.0%} at most"
            + ". The option channels can leave it out"
            * (len(recording.channels) > 1)
        )
    if count < LEAST_LENGTH:
        raise too_short(recording.source, f"has {count} samples")
    return recording


def _signal_names(
    path: Path, contents: Contents, axis: TimeAxis, reading: ReadingSettings
) -> dict[str, str]:
    """Each channel's name, and its column's. Unnamed ones are numbered without the times."""
    signals = [name for name in contents.columns if name not in axis.columns]
    names = {unnamed(n) if is_unnamed(name) else name: name for n, name in enumerate(signals, 1)}
    if reading.channels:
        names |= {name: name for name in axis.columns if not is_unnamed(name)}
        known = list(names)
        names = {known[at]: names[known[at]] for at in find_channels(path, reading.channels, known)}
    if not names:
        raise InputError(f"{path}: has times or row numbers ({axis.columns[0]}), but no signal")
    if len(names) > MAX_CHANNELS and contents.labels is None:
        raise InputError(f"{path}: has {len(names):,} channels; the most is {MAX_CHANNELS}")
    return names


def _without_gaps(seconds: NDArray[np.float64]) -> NDArray[np.float64]:
    """A missing time continues the line through its neighbours."""
    known = np.isfinite(seconds)
    if known.all() or known.sum() < 2:
        return seconds
    from scipy.interpolate import make_interp_spline

    line = make_interp_spline(np.flatnonzero(known), seconds[known], k=1)
    return np.where(known, seconds, line(np.arange(len(seconds))))
