"""Telling signals from times, row numbers and labels."""

import re
from enum import StrEnum
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.channels import is_unnamed
from attractorlab.io.contents import Contents
from attractorlab.io.units import UNKNOWN_UNIT, seconds_in, split_unit, words_of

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

    @property
    def phrase(self) -> str:
        return " ".join(self.words)

    @property
    def is_time(self) -> bool:
        """`Time (ms)` is; `X097_DE_time` and `rise time` need not be."""
        only_time = _TIME & {*self.words} and {*self.words} <= _TIME | _WITH_TIME
        return bool(only_time) or self.unit == UNKNOWN_UNIT

    @property
    def is_measured(self) -> bool:
        """Whether its unit is that of something other than time or a count."""
        is_count = self.unit.casefold() in ("", "sequence", "samples", "#")
        return not is_count and not seconds_in(self.unit)

    @property
    def hints_time(self) -> bool:
        is_named = self.phrase == "t" or _TIME & {*self.words}
        return bool(seconds_in(self.unit) or is_named) and not self.is_measured


def epoch_unit(values: NDArray[Any]) -> float | None:
    """The unit, in seconds, in which these would be times since 1970 in this century."""
    first = float(np.fmax.reduce(values[:_GLANCE]))
    return next((unit for unit in (1, 1e-3, 1e-6, 1e-9) if 1e9 < first * unit < 4e9), None)


def are_alike(steps: NDArray[Any], within: float) -> bool:
    """Whether nearly all steps are forward, and within a share of the usual one."""
    usual = np.median(steps)
    return bool(usual > 0 and np.mean(np.abs(steps - usual) <= within * usual) > _MOSTLY)


def _is_even(values: NDArray[Any]) -> bool:
    """Long strides even out rounding and jitter."""
    return any(are_alike(np.diff(values[::stride]), 0.2) for stride in (1, len(values) // 50 + 1))


def _wanders(values: NDArray[Any]) -> bool:
    rises = np.count_nonzero(values[1:] > values[:-1])
    falls = np.count_nonzero(values[1:] < values[:-1])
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
    parts = Name.of(contents, name)
    if parts.is_time:
        return Role.TIME
    values = values[:_JUDGED]
    if _LABEL.fullmatch(parts.phrase) and not parts.unit and _are_codes(values):
        return Role.LABEL
    wanders = _wanders(values[:_GLANCE]) and _wanders(values)
    if len(contents.columns) == 1 or (wanders and not parts.hints_time):
        return Role.SIGNAL
    values = np.asarray(values[np.isfinite(values)], float)
    if len(values) < 3:
        return Role.SIGNAL
    if _wanders(values):  # times that are out of order still lie on a grid, one to a place
        is_grid = parts.hints_time and are_alike(np.diff(np.sort(values)), 0.01)
        return Role.EVEN_TIME if is_grid else Role.SIGNAL
    return _role_of_steady(values, parts, is_first)


def _role_of_steady(values: NDArray[np.float64], name: Name, is_first: bool) -> Role:
    """Of a column that nearly always moves one way, if at all."""
    steps = np.diff(values)
    ticks = steps[steps != 0]
    if len(ticks) < 2:
        return Role.SIGNAL
    rises, is_even = np.mean(ticks > 0) > 0.5, _is_even(values)
    if name.is_measured:
        return Role.UNCLEAR if is_first and is_even else Role.SIGNAL
    one_way = (ticks > 0).all() or (ticks < 0).all()
    is_epoch = epoch_unit(values) and np.ptp(values) < 0.1 * values[0]
    may_be_axis = not name.words or _PERHAPS_TIME.fullmatch(name.phrase)
    if (one_way or is_even) and (_TIME & {*name.words} or (is_epoch and may_be_axis)):
        return Role.TIME
    counts = np.mean(steps == 1) > _MOSTLY and (steps % 1 == 0).all()
    if not name.hints_time and (counts or (rises and _INDEX.fullmatch(name.phrase))):
        return Role.COUNT
    if is_even:
        return Role.EVEN_TIME if name.hints_time or (is_first and may_be_axis) else Role.UNCLEAR
    # It falls, or rises unevenly or in stairs. That is suspect only where times are expected.
    is_stairs = len(ticks) > 3 and are_alike(ticks, 0.2)
    is_steady = (steps > 0).all() or _is_even(values[::-1])
    if name.hints_time or is_epoch:
        return Role.UNCLEAR if one_way or is_stairs else Role.SIGNAL
    return (
        Role.UNCLEAR if not name.words and (is_stairs or (is_first and is_steady)) else Role.SIGNAL
    )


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
                is_clock = seconds_in(unit) or (
                    role is Role.UNCLEAR and epoch_unit(contents.columns[name])
                )
                if words and not is_clock:
                    roles[name] = Role.SIGNAL
    return roles
