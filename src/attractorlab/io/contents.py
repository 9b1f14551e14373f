"""What each format's reader returns, and the limits that all share."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from attractorlab.checks.errors import InputError
from attractorlab.checks.series import LEAST_LENGTH
from attractorlab.io.tables.numbers import MAX_VALUES

MAX_CHANNELS = 256
_SECONDS_BY_UNIT: dict[str, float] = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("min", "minutes"), 60),
    "days": 86400,
    **dict.fromkeys(("h", "hours"), 3600),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "μs", "usec", "micros", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nanoseconds"), 1e-9),
}
_HERTZ_BY_UNIT = {"khz": 1e3, "mhz": 1e6, "ghz": 1e9, "ksa": 1e3, "msa": 1e6, "gsa": 1e9}
_RATE = re.compile(r"fs|sr|srate|sfreq|fsample|rate|sampl(e|ing)(rate|freq(uency)?)|abtastrate")
_INTERVAL = re.compile(r"dt|ts|tinterval|timestep|deltax|x?increment|sampl(e|ing)(interval|period)")


@dataclass
class Contents:
    """Columns of equal length, of which some may be times or row numbers."""

    columns: dict[str, NDArray[Any]]
    rate: float | None = None  # samples a second, where the file states it
    units: dict[str, str] = field(default_factory=dict)
    clocks: frozenset[str] = frozenset()  # columns that are known to be times
    full_scale: float | None = None  # of sound
    labels: list[str] | None = None  # of the columns, where each is a series of a labelled set


def unnamed(number: int) -> str:
    return f"column {number}"


def is_unnamed(name: str) -> bool:
    return re.fullmatch(r"column \d+", name) is not None


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text.casefold())


def seconds_in(text: str) -> float | None:
    """The time unit that a name such as ``Time (ms)`` mentions, in seconds."""
    known = [_SECONDS_BY_UNIT[word] for word in words_of(text) if word in _SECONDS_BY_UNIT]
    return known[-1] if known else None


def stated_rate(name: str, value: float, unit: str = "") -> float | None:
    """The rate, if a setting of this name is a sampling rate or interval."""
    words = words_of(f"{name} {unit}")
    key = "".join(w for w in words_of(name) if w not in {*_SECONDS_BY_UNIT, *_HERTZ_BY_UNIT, "hz"})
    if not 0 < value < float("inf"):
        return None
    if _RATE.fullmatch(key):
        return value * max(_HERTZ_BY_UNIT.get(word, 1) for word in words)
    if _INTERVAL.fullmatch(key):
        return 1 / (value * (seconds_in(" ".join(words)) or 1))
    return None


def refuse_too_many(path: Path, values: int) -> None:
    if values > MAX_VALUES:
        raise InputError(f"{path}: holds {values:,} values; the most is {MAX_VALUES:,}")


def too_short(name: object, cause: str) -> InputError:
    return InputError(f"{name}: {cause}; a recording needs at least {LEAST_LENGTH} samples")
