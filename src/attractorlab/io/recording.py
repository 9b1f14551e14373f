"""A recording, and how one is made from the table in a file of any format."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from attractorlab.checks.channels import (
    MOST_CHANNELS_READ,
    check_channel_count,
    find_channels,
    unnamed,
)
from attractorlab.checks.errors import InputError
from attractorlab.checks.series import LEAST_LENGTH, check_gaps
from attractorlab.io.columns import Choice, choose, pivoted, refuse_long_table
from attractorlab.io.formats import read_file
from attractorlab.io.rate import decide_rate
from attractorlab.io.settings import NONE, ReadingSettings, reading_settings
from attractorlab.io.table import Role, Table, quoted, too_short
from attractorlab.io.times import Seconds, Times, find_times, in_order, without_blanks
from attractorlab.io.units import Heading, seconds_in

if TYPE_CHECKING:
    import xarray as xr

_OVERLOAD = (9.899e37, 9.911e37)  # what SCPI instruments write for infinity, and for no number
# 99, 99.9, 999 and so on, as far as single precision holds them.
_NINES = np.array([10**a - 10.0**-b for a in range(2, 8) for b in range(8 - a)], np.float32)
Samples = NDArray[Any] | slice


class ReadingWarning(UserWarning):
    """An option overrode what the file says."""


@dataclass(frozen=True)
class Recording:
    """A file's samples, with all that is known of how they were taken. Gaps stay open, as NaN."""

    source: str  # how messages name it
    values: NDArray[np.float64]  # (channel, time)
    channels: list[str]
    rate: float | None = None
    seconds: Seconds | None = None  # the file's own times
    full_scale: float | None = None
    labels: list[str] | None = None  # where the channels are the series of a set; "" for none
    epoch: float | None = None  # the date at time 0, in seconds since 1970
    summary: str = ""  # what was taken from the file and what was left out, in one line
    is_overruled: bool = False  # an option contradicts the file
    notes: tuple[str, ...] = ()  # what went wrong within this piece of a stream
    is_outage: bool = False  # the piece stands for rows that never came

    @property
    def gaps(self) -> NDArray[np.bool_]:
        return np.logical_or.reduce(np.isnan(self.values))

    @property
    def dated(self) -> bool:
        return self.epoch is not None

    @property
    def start(self) -> np.datetime64 | None:
        """The date and time of the first sample, if the file has dates."""
        moments = self.moments(slice(1))
        return None if moments is None else moments[0]

    def times(self, samples: Samples) -> Seconds | None:
        """The time of some samples in seconds, if it is known."""
        if self.seconds is not None:
            return self.seconds[samples]
        return np.arange(self.values.shape[1])[samples] / self.rate if self.rate else None

    def date_at(self, seconds: ArrayLike) -> NDArray[np.datetime64]:
        """The date and time at any times in seconds; NaT if the file has no dates."""
        since_1970 = np.asarray(seconds) + (np.nan if self.epoch is None else self.epoch)
        in_range = np.where(np.abs(since_1970) < 1e12, since_1970, np.nan)
        return (in_range * 1e6).round().astype("datetime64[us]")

    def moments(self, samples: Samples) -> NDArray[np.datetime64] | None:
        """The date and time of some samples, if the file has dates."""
        seconds = self.times(samples) if self.dated else None
        return None if seconds is None else self.date_at(seconds)

    def dates(self, samples: Samples) -> list[str] | None:
        """The same in ISO 8601."""
        moments = self.moments(samples)
        return None if moments is None else [str(one).rstrip("0").rstrip(".") for one in moments]

    def series(self) -> list["Recording"]:
        """Itself, or each series of a set as a recording of its own, without its padding."""
        if self.labels is None:
            return [self]
        members: dict[str, list[int]] = {}
        for at, name in enumerate(self.channels):
            members.setdefault(name.partition(".")[0], []).append(at)
        recordings = []
        for name, rows in members.items():
            filled = np.flatnonzero(~np.isnan(self.values[rows]).all(axis=0))
            values = self.values[rows, : filled.max(initial=-1) + 1]
            channels = [unnamed(at + 1) for at in range(len(rows))]
            source = f"{self.source}, {name}"
            recordings.append(
                replace(self, source=source, values=values, channels=channels, labels=None)
            )
        return recordings


def read_recording(
    path: str | Path,
    *,
    channels: str | int | Sequence[str | int] | None = None,
    rate: float | None = None,
    **options: Any,
) -> "xr.DataArray":
    """Read the signals in a file: text, a workbook, sound, MATLAB, HDF5, EDF, TDMS and others.

    Parameters
    ----------
    path
        The file. One that is ambiguous is refused, and the message names the option to give.
    channels
        The signals to use, each by name, pattern (``"*_DE_time"``) or position from 1.
    rate
        Samples a second. It overrides the file, with a ``ReadingWarning`` if they differ.
    **options
        ``time``, ``time_unit``, ``dates``, ``key``, ``layout``, ``header``, ``skip``,
        ``separator``, ``decimal``, ``missing`` and ``sheet``: the commands' options of those names.

    Returns
    -------
    xarray.DataArray
        Over ``time`` and ``channel``. ``time`` is in seconds where the file has times or a rate,
        and counts samples otherwise; a file with dates also gives the coordinate ``date``,
        and one with gaps the coordinate ``sample``.
        ``attrs`` holds ``rate`` if it is known, ``missing`` (the samples left out as gaps) and
        ``reading`` (what was taken, in a line). A UCR file has a channel for each series, and
        their labels in the coordinate ``label``.

    Examples
    --------
    >>> run = al.read_recording("log.csv", channels="*_DE_time", time_unit="ms")  # doctest: +SKIP
    >>> run.attrs["rate"], run.sizes["time"]  # doctest: +SKIP
    """
    reading = reading_settings(channels=channels, rate=rate, **options)
    recording = read_signals(Path(path), reading)
    if recording.is_overruled:
        warnings.warn(f"{path}: read {recording.summary}", ReadingWarning, stacklevel=2)
    return as_array(recording)


def read_signals(path: Path, reading: ReadingSettings) -> Recording:
    """What ``read_recording`` and the commands read, with its gaps still open."""
    table = read_file(path, reading)
    with np.errstate(all="ignore"):  # cells may hold any number, and infinity
        recording = _assembled(table, reading)
    if recording.labels is None:
        inside = check_gaps(recording.values, table.source, recording.channels)
        if inside.stop - inside.start < LEAST_LENGTH:
            raise too_short(table.source, f"has {inside.stop - inside.start} samples")
    return recording


def _assembled(table: Table, reading: ReadingSettings) -> Recording:
    """Takes the columns out of the table, so that they are not held twice."""
    source, labels, action = table.source, None, ""
    choice, times = signals_and_times(table, reading)
    signals = {channel: table.columns[name] for channel, name in choice.signals.items()}
    if choice.key is not None:
        signals, times = pivoted(source, signals, table.columns[choice.key], times)
        names = list(signals)
        kept = find_channels(source, reading.channels or names, names)
        signals = {names[at]: signals[names[at]] for at in kept}
    if table.labels is None:
        check_channel_count(source, len(signals), MOST_CHANNELS_READ)
    else:
        label_of = dict(zip(table.columns, table.labels, strict=True))
        labels = [label_of[name] for name in choice.signals.values()]
    channels, columns = list(signals), list(signals.values())
    signals.clear()
    table.columns.clear()
    values = stacked(columns, reading)
    if NONE not in reading.missing_words:  # the series of a set share one range
        _refuse_missing_codes(source, values if labels is None else values.reshape(1, -1))
    if times:
        times, order, action = in_order(source, times)
        values = values[:, order]
    recording, scale = described(table, channels, choice, times, reading, action)
    seconds = None
    if times and scale:
        is_as_read = scale == 1 and not times.origin
        seconds = times.seconds if is_as_read else times.seconds * scale + times.origin
    return replace(recording, values=values, seconds=seconds, labels=labels)


def signals_and_times(table: Table, reading: ReadingSettings) -> tuple[Choice, Times | None]:
    length = len(next(iter(table.columns.values()), []))
    if length < LEAST_LENGTH:
        hint = " (if its rows are channels, set the option layout to rows)"
        is_wide = len(table.columns) >= LEAST_LENGTH and table.labels is None
        raise too_short(table.source, f"has {length} samples{hint if is_wide else ''}")
    choice, times = choose(table, reading), None
    if reading.time != [NONE]:
        times = without_blanks(find_times(table, choice.roles, choice.time, reading.time_unit))
    if reading.key is None:
        refuse_long_table(table, choice.roles, times)
    return choice, times


def stacked(columns: list[NDArray[Any]], reading: ReadingSettings) -> NDArray[np.float64]:
    """(channel, time), with NaN for all that marks a gap. Empties the list, to free its memory."""
    values = np.empty((len(columns), len(columns[0])))
    for row in values[::-1]:
        column = columns.pop()
        row[:] = column
        for mark in reading.missing_numbers:
            row[column == mark] = np.nan
    if values.size and not -_OVERLOAD[0] < values.min() <= values.max() < _OVERLOAD[0]:
        for row in values:
            size = np.abs(row)
            row[np.isinf(row) | ((size > _OVERLOAD[0]) & (size < _OVERLOAD[1]))] = np.nan
    return values


def is_missing_code(values: ArrayLike, low: ArrayLike, high: ArrayLike) -> NDArray[np.bool_]:
    """Archives write nines, such as -999, far outside a channel's range where it has no value."""
    span = np.subtract(high, low)
    distance = np.maximum(np.subtract(low, values), np.subtract(values, high))
    return np.asarray(is_nines(values) & (distance > span) & (span > 0))


def is_nines(values: ArrayLike) -> NDArray[np.bool_]:
    sizes = np.minimum(np.abs(values), 1e30).astype(np.float32)
    return np.asarray(_NINES.take(_NINES.searchsorted(sizes), mode="clip") == sizes)


def _refuse_missing_codes(source: str, values: NDArray[np.float64]) -> None:
    for row in values:
        ends = np.array([np.fmin.reduce(row), np.fmax.reduce(row)])
        for end in ends[is_nines(ends)]:
            others = row[(row != end) & ~np.isnan(row)]
            if len(others) and is_missing_code(end, others.min(), others.max()):
                advice = f"Set the option missing to {end:.7g} if so, or else to none"
                raise InputError(f"{source}: the outlier {end:.7g} may mean no value. {advice}")


def described(
    table: Table,
    channels: list[str],
    choice: Choice,
    times: Times | None,
    reading: ReadingSettings,
    action: str = "",
) -> tuple[Recording, float | None]:
    """A recording with all but its samples; and what makes seconds of its times, if they fit."""
    rate = decide_rate(table.source, table.rates, times, reading.rate)
    against = list(rate.overruled)  # what the file says against the options
    for name, unit in zip(times.columns if times else (), reading.time_unit or [], strict=False):
        stated_unit = Heading.of(name, table.units.get(name)).unit
        if seconds_in(stated_unit) not in (None, seconds_in(unit)):
            against.append(f"the file gives {quoted(name)} in {stated_unit}, not {unit}")
    used, epoch = {choice.key, *choice.signals.values()}, table.start if rate.hertz else None
    if times and rate.scale:
        used, epoch = used | {*times.columns}, times.epoch
    left_out = table.left_out + [
        f"{quoted(name)} ({'not chosen' if role is Role.SIGNAL else role})"
        for name, role in choice.roles.items()
        if name not in used
    ]
    names = _first_few(channels, 8) if table.labels is None else "one series a row"
    at_rate = f"at {rate.hertz:g} Hz" if rate.hertz else "at no known rate"
    line = f"{names} {at_rate} {rate.origin}".rstrip()
    line += f", though {' and '.join(against)}" if against else ""
    line += f", {action}" if action else ""
    line += f"; left out {_first_few(left_out, 20)}" if left_out else ""
    no_samples = np.empty((len(channels), 0))
    recording = Recording(table.source, no_samples, channels, rate.hertz, None, table.full_scale)
    return replace(recording, epoch=epoch, summary=line, is_overruled=bool(against)), rate.scale


def _first_few(names: Sequence[str], most: int) -> str:
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def as_array(recording: Recording, keep_gaps: bool = False) -> "xr.DataArray":
    """The recording over ``time`` and ``channel``. Gaps are closed only here, for users."""
    import pandas as pd
    import xarray as xr

    # Series of a set may differ in length, and keep the NaN that pads them.
    gaps = np.zeros(recording.values.shape[1], bool) if recording.labels else recording.gaps
    closes_gaps = gaps.any() and not keep_gaps
    kept = ~gaps if closes_gaps else slice(None)
    seconds = recording.times(kept)
    time = pd.RangeIndex(len(gaps))[kept] if seconds is None else pd.Index(seconds, copy=False)
    about = {"long_name": "sample"} if seconds is None else {"long_name": "time", "units": "s"}
    coordinates: dict[str, Any] = {
        "time": ("time", time, about),
        "channel": ("channel", recording.channels, {"long_name": "channel"}),
    }
    if closes_gaps:
        coordinates["sample"] = ("time", np.flatnonzero(~gaps), {"long_name": "sample in the file"})
    if recording.dated:
        coordinates["date"] = ("time", recording.moments(kept), {"long_name": "date and time"})
    if recording.labels and any(recording.labels):
        coordinates["label"] = ("channel", recording.labels, {"long_name": "label"})
    attributes = {
        "long_name": "signal",
        "source": recording.source,
        "missing": int(gaps.sum()),
        "reading": recording.summary,
    } | ({"rate": recording.rate} if recording.rate else {})
    values = recording.values[:, kept].T
    return xr.DataArray(values, coordinates, ("time", "channel"), "signal", attributes)
