"""Telling signals from times, row numbers and labels."""

import re
from enum import StrEnum
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.channels import is_unnamed
from attractorlab.io.contents import Contents
from attractorlab.io.units import seconds_in, split_unit, words_of

_TIME = {"time", "times", "timestamp", "timestamps", "datetime", "date", "elapsed", "timer"}
_TIME |= {"zeit", "zeitstempel", "uhrzeit", "datum", "temps", "tiempo", "tempo", "tijd", "czas"}
_TIME |= {"tid", "aika", "čas", "время", "时间", "時間", "時刻", "시간"}
_WITH_TIME = {"t", "stamp", "relative", "rel", "unix", "epoch", "utc", "local", "sample", "in"}
_PERHAPS_TIME = re.compile(r"t|ts|tt|x|x axis|x value|clock|epoch|stamp|ticks?")
_INDEX = re.compile(
    r"index|idx|i|n|no|nr|row|id|frame|point|unnamed|counter"
    r"|(sample|packet)s?( (no|num\w*|index|count\w*))?"
)
_LABEL = re.compile(
    r"(is )?(anomaly|anomalous|change ?point|outlier|attack|fault|label|class|target|annotation"
    r"|marker|event|activity)s?( (id|label|type|code))?"
)
CALENDAR = {"year": 0.0, "month": 0.0, "day": 86400.0}
_JUDGED = 10**5  # values that decide what a column is
_GLANCE = 64  # steps, in which nearly every signal has already risen and fallen
_MOSTLY = 0.9  # of the steps; the others may be pauses, or a counter's wrapping round
_MOST_LABELS = 100


class Role(StrEnum):
    """The values are the reasons that users are given."""

    SIGNAL = "a signal"
    TIME = "times"
    EVEN_TIME = "rises evenly"  # a time, by its place or by a name such as t
    UNCLEAR = "unclear"  # rises like a time, but nothing else says that it is one
    CLOCK_PART = "part of a time"
    COUNT = "row numbers"
    LABEL = "labels"
    WORDS = "words"


class Name(NamedTuple):
    words: list[str]  # without those of its unit
    unit: str

    @classmethod
    def of(cls, contents: Contents, name: str) -> "Name":
        bare, unit = split_unit(name)
        words = words_of(re.sub(r"^(\w+\.)+(?=\D)", "", bare)) if not is_unnamed(name) else []
        units = [word for word in words if seconds_in(word) and word not in ("d", "fs")]
        unit = contents.units.get(name) or unit or "".join(units[-1:])
        return cls([word for word in words if word not in units], unit)


def epoch_unit(values: NDArray[Any]) -> float | None:
    """The unit, in seconds, in which these would be times since 1970 in this century."""
    first = float(np.fmax.reduce(values[:_GLANCE]))
    return next((unit for unit in (1, 1e-3, 1e-6, 1e-9) if 1e9 < first * unit < 4e9), None)


def is_even(values: NDArray[Any]) -> bool:
    """Whether they rise in even steps. Long strides even out rounding and jitter."""
    steps = np.diff(values[:: max(1, len(values) // 50)])
    for some in (np.diff(values), steps):
        usual = np.sort(some)[len(some) // 2]
        if usual > 0 and np.count_nonzero(np.abs(some - usual) <= 0.2 * usual) > _MOSTLY * len(
            some
        ):
            return True
    return False


def _wanders(values: NDArray[Any]) -> bool:
    rises, falls = (
        np.count_nonzero(values[1:] > values[:-1]),
        np.count_nonzero(values[1:] < values[:-1]),
    )
    return bool(min(rises, falls) > max(1, (1 - _MOSTLY) * (rises + falls)))


def _role(contents: Contents, name: str, is_first: bool) -> Role:
    """What the format says, then the name, then the numbers."""
    values = contents.columns[name]
    if values.dtype.kind in "mM" or name in contents.clocks:
        return Role.TIME
    if values.dtype.kind not in "fiu":
        return Role.LABEL if values.dtype.kind == "b" else Role.WORDS
    if contents.only_signals:
        return Role.SIGNAL
    words, unit = Name.of(contents, name)
    phrase = " ".join(words)
    if (_TIME & {*words} and {*words} <= _TIME | _WITH_TIME) or unit == "?":
        return Role.TIME
    if len(contents.columns) == 1:
        return Role.SIGNAL
    values = values[:_JUDGED]
    if _LABEL.fullmatch(phrase) and not unit and _are_codes(values):
        return Role.LABEL
    if _wanders(values[:_GLANCE]) and _wanders(values):
        return Role.SIGNAL
    values = np.asarray(values[np.isfinite(values)], float)
    if len(values) < 3 or _wanders(values):
        return Role.SIGNAL
    return _role_of_steady(values, words, unit, is_first)


def _role_of_steady(
    values: NDArray[np.float64], words: list[str], unit: str, is_first: bool
) -> Role:
    """Of a column that nearly always moves one way, or not at all."""
    steps, phrase = np.diff(values), " ".join(words)
    in_time, moves = seconds_in(unit) is not None, np.mean(steps != 0) > 0.01
    rises = moves and np.mean(steps > 0) > np.mean(steps < 0)
    is_measured = bool(unit) and not in_time and unit.casefold() not in ("sequence", "samples", "#")
    if not is_measured and moves and (_TIME & {*words} or (epoch_unit(values) and not words)):
        one_way = (steps >= 0).all() or (steps <= 0).all()
        if one_way or is_even(values):
            return Role.TIME
    counts = np.mean(steps == 1) > _MOSTLY and (steps % 1 == 0).all()
    hints = in_time or phrase == "t"
    if not (is_measured or hints) and (counts or (rises and _INDEX.fullmatch(phrase))):
        return Role.COUNT
    if not (rises and is_even(values)):
        is_axis = moves and (in_time or (is_first and not words and not unit))
        if is_axis and is_even(values[::-1]) and in_time:
            return Role.EVEN_TIME
        steady = (steps > 0).all() or is_even(values[::-1]) or (in_time and (steps >= 0).all())
        return Role.UNCLEAR if (is_axis or phrase == "t") and steady else Role.SIGNAL
    if is_measured:
        return Role.UNCLEAR if is_first else Role.SIGNAL
    if hints or epoch_unit(values) or (is_first and (not words or _PERHAPS_TIME.fullmatch(phrase))):
        return Role.EVEN_TIME
    return Role.UNCLEAR


def _are_codes(values: NDArray[Any]) -> bool:
    kinds = np.unique(values[np.isfinite(values)])
    return len(kinds) <= _MOST_LABELS and bool((kinds % 1 == 0).all())


def _clock_parts(contents: Contents) -> list[str]:
    """Columns such as hour, minute and second, each of which counts within the one before."""
    sizes = {}
    for name, values in contents.columns.items():
        word = name.casefold().rpartition(".")[2]
        if len(word) > 1 and values.dtype.kind in "fiu" and (word in CALENDAR or seconds_in(word)):
            sizes[name] = CALENDAR.get(word, seconds_in(word)) or 0
    parts = sorted((name for name in sizes if sizes[name]), key=sizes.__getitem__)
    for finer, coarser in pairwise(parts):
        is_within = np.nanmax(contents.columns[finer]) * sizes[finer] <= sizes[coarser]
        if not is_within or (contents.columns[coarser] % 1 > 0).any():
            return []
    return list(sizes) if len(sizes) > 1 else []


def find_roles(contents: Contents) -> dict[str, Role]:
    parts = [] if contents.only_signals else _clock_parts(contents)
    roles: dict[str, Role] = {}
    is_first = True
    for name in contents.columns:
        roles[name] = Role.CLOCK_PART if name in parts else _role(contents, name, is_first)
        is_first = is_first and roles[name] in (Role.COUNT, Role.WORDS)
    if {Role.TIME, Role.CLOCK_PART} & {*roles.values()}:
        # Beside plain times, a named ramp is a quantity, unless it has a unit of time too.
        for name, role in roles.items():
            if role in (Role.EVEN_TIME, Role.UNCLEAR):
                words, unit = Name.of(contents, name)
                if words and not (seconds_in(unit) or epoch_unit(contents.columns[name])):
                    roles[name] = Role.SIGNAL
    return roles
