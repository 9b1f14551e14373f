"""From what a file holds to a recording: its channels, in the order of time, at their rate."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.channels import (
    MOST_CHANNELS_READ,
    check_channel_count,
    find_channels,
)
from attractorlab.checks.series import LEAST_LENGTH, check_gaps
from attractorlab.io.choice import choose
from attractorlab.io.contents import Contents, too_short
from attractorlab.io.long_table import refuse_long_table, widened
from attractorlab.io.rate import decide_rate
from attractorlab.io.roles import Role
from attractorlab.io.samples import Recording
from attractorlab.io.settings import NONE, ReadingSettings
from attractorlab.io.times import find_times, time_order, without_gaps

_OVERLOAD = (9.899e37, 9.911e37)  # what SCPI instruments write for infinity, and for no number


def stacked(columns: list[NDArray[Any]], reading: ReadingSettings) -> NDArray[np.float64]:
    """(channel, time), with NaN for all that marks a gap. Empties the list, to free its memory."""
    values = np.empty((len(columns), len(columns[0])))
    for row in values[::-1]:
        column = columns.pop()
        row[:] = column
        for mark in reading.missing or []:
            row[column == mark] = np.nan
    if values.size and not -_OVERLOAD[0] < values.min() <= values.max() < _OVERLOAD[0]:
        for row in values:
            size = np.abs(row)
            row[np.isinf(row) | ((size > _OVERLOAD[0]) & (size < _OVERLOAD[1]))] = np.nan
    return values


def assemble(
    source: str, contents: Contents, reading: ReadingSettings, is_whole: bool = True
) -> Recording:
    """Takes the columns out of ``contents``. Only a whole recording is refused for its gaps."""
    length = len(next(iter(contents.columns.values()), []))
    if length < LEAST_LENGTH:
        raise too_short(source, f"has {length} samples")
    roles, chosen, time, key = choose(source, contents, reading)
    signals = {channel: contents.columns[name] for channel, name in chosen.items()}
    times = None if reading.time == [NONE] else find_times(source, contents, roles, time, reading)
    if times:
        seconds = without_gaps(times.seconds)
        times = None if seconds is None else replace(times, seconds=seconds)
    if key is not None:
        signals, times = widened(source, signals, contents.columns[key], times)
        names = list(signals)
        kept = find_channels(source, reading.channels or names, names)
        signals = {names[at]: signals[names[at]] for at in kept}
    elif reading.key is None and not contents.only_signals:
        refuse_long_table(source, contents, roles, times)
    labels = None
    if contents.labels is None:
        check_channel_count(source, len(signals), MOST_CHANNELS_READ)
    else:
        by_column = dict(zip(contents.columns, contents.labels, strict=True))
        labels = [by_column[name] for name in chosen.values()]
    channels, columns = list(signals), list(signals.values())
    signals.clear()
    contents.columns.clear()
    values = stacked(columns, reading)
    order = time_order(source, times) if times else None
    if times and order is not None:
        values, times = values[:, order], replace(times, seconds=times.seconds[order])
    rate = decide_rate(source, contents.rates, times, reading.rate)
    used = {key, *(rate.times.columns if rate.times else ())}
    left_out = {n: str(r) for n, r in roles.items() if r is not Role.SIGNAL and n not in used}
    if labels is None and is_whole:
        inside = values[:, check_gaps(values, source, channels)]
        if inside.shape[1] < LEAST_LENGTH:
            raise too_short(source, f"has {inside.shape[1]} samples")
    return Recording(
        source,
        values,
        channels,
        rate.hertz,
        rate.times.seconds if rate.times else None,
        contents.full_scale,
        labels,
        rate.times.epoch if rate.times else None,
        rate.origin,
        left_out | contents.left_out,
        rate.overruled,
        order is not None,
    )
