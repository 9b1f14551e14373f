"""A file's times in seconds, from one column or several, and the order that they prove."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.errors import InputError
from attractorlab.io.contents import Contents, column_name
from attractorlab.io.roles import CALENDAR, Name, Role, are_alike, epoch_unit
from attractorlab.io.settings import ReadingSettings
from attractorlab.io.units import UNKNOWN_UNIT, seconds_in

_SECOND, _DAY = np.timedelta64(1, "s"), 86400.0
_SPREADSHEET_1970, _SPREADSHEET_2100 = 25_569, 73_051  # days
_MATLAB_1970 = 719_529
_JUDGED = 10**5
_SAME_PACE = np.log10(1.1) / 3
_SLIGHT = 0.01  # of the span: how far the stamps of a computer's clock may fall back


@dataclass(frozen=True)
class Times:
    columns: tuple[str, ...]
    seconds: NDArray[np.float64]
    unit: float | None  # in seconds; None if it is not stated, and taken to be one
    epoch: float | None = None  # when ``seconds`` is 0, counted from 1970, if there are dates
    is_usable: bool = True  # False if the unit is stated, but is none that we know

    @property
    def name(self) -> str:
        return " + ".join(map(column_name, self.columns))


def _column_times(contents: Contents, name: str, given: str | None) -> Times:
    values = contents.columns[name]
    if values.dtype.kind == "m":
        return Times((name,), values / _SECOND, 1.0)
    if values.dtype.kind == "M":
        values = values.astype(np.promote_types(values.dtype, "M8[s]"))
        return Times((name,), (values - np.datetime64(0, "s")) / _SECOND, 1.0, 0.0)
    words, stated = Name.of(contents, name)
    values, since_1970 = np.asarray(values, float), epoch_unit(values)
    unit = seconds_in(given or stated) or since_1970
    epoch = 0.0 if unit and unit == since_1970 else _reference_date(stated)
    is_date = unit is None and bool({"date", "datetime", "datum"} & {*words})
    if is_date and 10**7 < values[0] < 10**8:
        import pandas as pd

        days = pd.to_datetime(values, format="%Y%m%d", errors="coerce").to_numpy()
        return _column_times(Contents({name: days}), name, None)
    if is_date:
        for day_0 in (_SPREADSHEET_1970, _MATLAB_1970):
            if 0 < values[0] - day_0 < _SPREADSHEET_2100 - _SPREADSHEET_1970:
                unit, epoch = _DAY, -day_0 * _DAY
    seconds = values * unit if unit and unit != 1 else values
    return Times((name,), seconds, unit, epoch, bool(unit) or not (stated or is_date))


def _reference_date(unit: str) -> float | None:
    """That of ``hours since 2020-01-01``, counted from 1970."""
    if not re.search(r" since \d", unit):
        return None
    import cftime

    try:
        return -float(
            cftime.date2num(cftime.datetime(1970, 1, 1), "seconds" + unit[unit.index(" since ") :])
        )
    except ValueError:
        return None


def _added(parts: list[Times]) -> Times:
    """A date and a time of day, or hours, minutes and seconds."""
    if len(parts) == 1:
        return parts[0]
    epoch = next((part.epoch for part in parts if part.epoch is not None), None)
    seconds = np.sum([part.seconds for part in parts], axis=0)
    return Times(tuple(name for part in parts for name in part.columns), seconds, 1.0, epoch)


def _from_parts(contents: Contents, names: list[str]) -> Times:
    words = {name.casefold().rpartition(".")[2]: name for name in names}
    parts = [_column_times(contents, n, w) for w, n in words.items() if CALENDAR.get(w, True)]
    if {"year", "month"} <= {*words}:
        year, month = (contents.columns[words[word]] for word in ("year", "month"))
        firsts = (12 * (year - 1970.0) + month - 1).astype("M8[M]").astype("M8[s]")
        seconds = (firsts - np.datetime64(0, "s")) / _SECOND - _DAY * ("day" in words)
        parts.insert(0, Times((words["year"], words["month"]), seconds, 1.0, 0.0))
    return _added(parts)


def find_times(
    source: str,
    contents: Contents,
    roles: dict[str, Role],
    given: list[str],
    reading: ReadingSettings,
) -> Times | None:
    """From the ``given`` columns, or else from the finest of those that hold times."""
    units: list[Any] = reading.time_unit or [None] * max(1, len(given))
    if len(units) != max(1, len(given)) or (
        len(given) > 1
        and not reading.time_unit
        and all(contents.columns[name].dtype.kind in "fiu" for name in given)
    ):
        raise InputError(f"{source}: the option time_unit needs one unit for each column of time")
    if given:
        return _added([_column_times(contents, *one) for one in zip(given, units, strict=True)])
    names = [name for name, role in roles.items() if role in (Role.TIME, Role.EVEN_TIME)]
    found = [_column_times(contents, name, units[0]) for name in names]
    if parts := [name for name, role in roles.items() if role is Role.CLOCK_PART]:
        found.append(_from_parts(contents, parts))
    if len(found) < 2:
        return found[0] if found else None
    days = [one for one in found if one.epoch is not None and not (one.seconds % _DAY > 0).any()]
    for one in found if days else []:
        kind = contents.columns[one.columns[0]].dtype.kind
        if (
            kind == "m" or contents.units.get(one.columns[0]) == UNKNOWN_UNIT
        ):  # beside a date, 12:30 is clear
            of_day = one.seconds * (1 if kind == "m" else 60) % _DAY
            return _added([days[0], replace(one, seconds=of_day)])
    changes = [np.count_nonzero(np.diff(one.seconds[:_JUDGED])) for one in found]
    ranks = [
        (
            one.is_usable,
            2 * count >= max(changes),
            one.unit is not None,
            count,
            one.epoch is not None,
        )
        for one, count in zip(found, changes, strict=True)
    ]
    best = found[ranks.index(max(ranks))]
    for one, rank in zip(found, ranks, strict=True):
        if rank[:3] == max(ranks)[:3] and best.is_usable and not _keep_pace(one, best):
            raise InputError(
                f"{source}: the times in {best.name} and {one.name} run at different rates. Choose "
                "one with the option time, and its signals with the option channels"
            )
    return best


def _keep_pace(one: Times, other: Times) -> bool:
    """Whether they span as much over the same rows, or would in other units if they have none."""
    both = np.flatnonzero(np.isfinite(one.seconds) & np.isfinite(other.seconds))
    spans = [np.ptp(times.seconds[both]) if len(both) else 0 for times in (one, other)]
    if not all(spans):
        return True
    thousands = np.log10(spans[0] / spans[1]) / 3
    return bool(abs(thousands - (0 if one.unit else round(thousands))) < _SAME_PACE)


def without_gaps(seconds: NDArray[np.float64]) -> NDArray[np.float64] | None:
    """A missing time continues the line through its neighbours. None if there is no line."""
    known = np.isfinite(seconds)
    if known.all():
        return seconds
    if known.sum() < 2:
        return None
    from scipy.interpolate import make_interp_spline

    line = make_interp_spline(np.flatnonzero(known), seconds[known], k=1)
    return np.where(known, seconds, line(np.arange(len(seconds))))


def time_order(source: str, times: Times) -> slice | NDArray[np.intp] | None:
    """What puts the rows in the order of their times; None if they are in it, or nearly."""
    seconds = times.seconds
    falls = seconds[1:] < seconds[:-1]
    if not falls.any():
        return None
    if not (seconds[1:] > seconds[:-1]).any():
        return slice(None, None, -1)
    order = np.argsort(seconds, kind="stable")
    steps = np.diff(seconds[order])
    if are_alike(steps, 0.01) and steps.all():
        return order  # each row has its own place on one even grid
    if (np.maximum.accumulate(seconds) - seconds).max() < _SLIGHT * np.ptp(
        seconds
    ) and falls.mean() < 0.2:
        return None
    raise InputError(
        f"{source}: the times in {times.name} go back after sample {falls.argmax() + 1:,}, so the "
        "rows may be several series. Name the column that tells them apart with the option key; "
        "or, to take the rows as they come, set the option time to none, and give the rate"
    )
