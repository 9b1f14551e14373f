"""Telling times and row numbers from signals."""

import re
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from attractorlab.io.contents import Contents, is_unnamed, seconds_in, words_of

_TIME_WORDS = {"time", "times", "timestamp", "datetime", "date", "elapsed", "zeit", "temps"}
_TIME_WORDS |= {"tiempo", "tempo", "tijd", "czas"}
_DATE_WORDS = {"date", "datetime"}
_SPREADSHEET_DAYS = (25_569, 73_051)  # the years 1970 and 2100
_INDEX = re.compile(r"index|idx|i|n|no|nr|row|id|frame|point|samples?( (no|number|index))?|unnamed")
_JUDGED = 10**5  # values that decide what a column is


class TimeAxis(NamedTuple):
    columns: list[str]  # all that count time or rows
    seconds: NDArray[np.float64] | None
    rate: float | None


def _role(contents: Contents, name: str) -> Literal["time", "count", "signal"]:
    """A column counts time or rows if its name says so, or if it only rises in even steps."""
    steps = _steps(contents.columns[name][:_JUDGED])
    words = words_of(name if " " in name else name.rpartition(".")[2])
    has_unit = seconds_in(f"{name} {contents.units.get(name, '')}") is not None
    hints_time = has_unit or bool(_TIME_WORDS & {*words}) or words[:1] == ["t"]
    one_way = steps.any() and ((steps >= 0).all() or (steps <= 0).all())
    rising = one_way and np.mean(steps > 0) > 0.5
    # A counter may skip, or wrap round.
    counts = len(steps) > 0 and np.mean(steps == 1) > 0.9 and (steps % 1 == 0).all()
    if name in contents.clocks:
        return "count" if counts and not hints_time else "time"
    if [word for word in words if not seconds_in(word)] in (["time"], ["timestamp"]):
        return "time"
    if hints_time and one_way and np.mean(steps != 0) > 0.01:
        return "time"
    if len(contents.columns) == 1 or not (rising or counts):
        return "signal"
    if counts or _INDEX.fullmatch(" ".join(words)):
        return "count"
    is_first = name == next(iter(contents.columns))
    if _is_even(steps):
        return "time" if is_first or is_unnamed(name) else "count"
    return "time" if is_first and is_unnamed(name) else "signal"


def find_time_axis(contents: Contents) -> TimeAxis:
    roles = {name: _role(contents, name) for name in contents.columns}
    axes = [name for name, role in roles.items() if role != "signal"]
    timed = [name for name, role in roles.items() if role == "time"]
    if not timed:
        return TimeAxis(axes, None, None)
    # Of a date and a time of day, the one that changes more often.
    name = max(timed, key=lambda n: np.count_nonzero(_steps(contents.columns[n][:_JUDGED])))
    times = contents.columns[name]
    unit = seconds_in(f"{name} {contents.units.get(name, '')}") or _epoch_unit(name, times)
    seconds = np.asarray(times, float) if unit == 1 else times * np.float64(unit)
    return TimeAxis(axes, seconds, _rate(seconds))


def _steps(values: NDArray[Any]) -> NDArray[np.float64]:
    with np.errstate(invalid="ignore"):
        steps = np.diff(np.asarray(values, float))
    return steps[np.isfinite(steps)]


def _is_even(steps: NDArray[np.float64]) -> bool:
    return bool(np.mean(np.abs(steps - np.median(steps)) <= 0.2 * np.median(steps)) > 0.9)


def _epoch_unit(name: str, times: NDArray[Any]) -> float:
    """Seconds, unless the times are a spreadsheet's dates or those since 1970 in a finer unit."""
    first = float(np.nanmax(times[:_JUDGED], initial=0))
    if _DATE_WORDS & {*words_of(name)} and _SPREADSHEET_DAYS[0] < first < _SPREADSHEET_DAYS[1]:
        return 86400.0
    return next((unit for unit in (1e-3, 1e-6, 1e-9) if 1e9 < first * unit < 4e9), 1.0)


def _rate(seconds: NDArray[np.float64]) -> float | None:
    """From the mean step, which averages out rounded times, leaving out pauses."""
    steps = np.abs(_steps(seconds[:_JUDGED]))
    if not steps.any():
        return None
    usual = steps[steps <= 2.5 * np.median(steps[steps > 0])]
    return float(f"{1 / usual.mean():.7g}")
