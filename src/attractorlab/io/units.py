"""Units of time, and the settings in which files state their sampling rate."""

import math
import re
from typing import NamedTuple

UNKNOWN_UNIT = "?"  # of a time such as 12:30
_SPELLINGS = {
    1e-15: "fs femtosecond",
    1e-12: "ps psec picosecond",
    1e-9: "ns nsec nanosec nanos nanosecond",
    1e-6: "us μs usec μsec microsec micros microsecond",
    1e-3: "ms msec millisec millis millisecond",
    1.0: "s sec second sek sekunde sekunden seconde segundo",
    60.0: "min minute minuten",
    3600.0: "h hr hour stunden",
    86400.0: "d day tage",
    604800.0: "week",
    31557600.0: "year yr",
}
_SECONDS = {
    word + plural: seconds
    for seconds, words in _SPELLINGS.items()
    for word in words.split()
    for plural in ("", "s" * (len(word) > 1 and word[-1] != "s"))
}
_PREFIXES = {"": 1.0, "k": 1e3, "K": 1e3, "M": 1e6, "m": 1e-3, "G": 1e9, "g": 1e9}
_FREQUENCY = re.compile(
    r"([kKMmGg]?) ?(?i:hz|hertz|sps|(?:s|sa|samples?|scans?|pts|1|) ?(?:/|per ) ?(\w+)|)(?![\w/])"
)
_LONG_RATE = r"sampl(e|ing)(rate|freq(uency)?)|abtast(rate|frequenz)"
_LONG_INTERVAL = r"sampl(e|ing)(interval|period)"
_RATE = re.compile(
    rf"fs|sr|srate|sfreq|fsamp(le)?|rate|samplespersecond|(?!orig|raw|max|min)\w*({_LONG_RATE})"
)
_INTERVAL = re.compile(rf"dt|ts|tinterval|timestep|delta[xt]|x?increment|{_LONG_INTERVAL}")
_ALSO_OTHER_THINGS = ("rate", "ts", "increment")
_SETTING = re.compile(
    r"([^\W\d][^\d=:\t,;]{0,60})[=:\t ]+(\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?)"
    r"(?=( *[^\t=:,;]*(?![^\t,;]))?(\t[^\t]*)?)"
)


class StatedRate(NamedTuple):
    hertz: float
    source: str  # the setting's name
    certain: bool = True  # a `rate` may be a shaft's or a heart's


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).casefold())


def split_unit(name: str) -> tuple[str, str]:
    """A name, and the unit that it has in brackets or after a slash."""
    found = re.search(r"[(\[]([^()\[\]]*)[)\]]|/ ?(\S{1,4})$", name)
    if found is None or found[0].casefold() == "/time":
        return name, ""
    return name.replace(found[0], " "), (found[1] or found[2] or "").strip()


def seconds_in(unit: str) -> float | None:
    """A unit of time in seconds, also as in ``hours since 2020-01-01``. None for ``m s-1``."""
    return _SECONDS.get(unit.casefold().partition(" since ")[0].strip().removeprefix("in "))


def stated_rate(name: str, value: float, unit: str = "") -> StatedRate | None:
    """The rate, if a setting of this name and unit is a sampling rate or interval."""
    bare, bracketed = split_unit(name)
    words = words_of(bare)
    if len(words) > 1 and words[-2] != "per" and (seconds_in(words[-1]) or "hz" in words[-1]):
        bracketed = words.pop()
    elif words[-1:] == ["hz"]:
        return None
    key, unit = "".join(words).removesuffix("in"), (unit or bracketed).strip()
    is_rate = _RATE.fullmatch(key)
    if not 0 < value < math.inf or not (is_rate or _INTERVAL.fullmatch(key)):
        return None
    certain = key not in _ALSO_OTHER_THINGS
    if seconds := seconds_in(unit.partition(" ")[0]) if " per " not in unit else None:
        return StatedRate(1 / (value * seconds), name, certain)
    if not unit:
        return StatedRate(value if is_rate else 1 / value, name, certain)
    found = _FREQUENCY.match(unit.replace("mhz", "MHz"))
    if is_rate and found and found[0].strip() and (per := seconds_in(found[2] or "s")):
        return StatedRate(value * _PREFIXES[found[1]] / per, name, certain)
    return None


def rates_in_notes(notes: list[list[str]]) -> list[StatedRate]:
    """The rates stated in rows of cells, such as ``Sample Rate: 25.6 kS/s`` or ``dt,0.01,s``."""
    rates = []
    for cells in notes:
        # A comma within `rate: 25,6 kHz` was taken for a separator.
        line = re.sub(r"([=: ]\d+)\t(?=\d)", r"\1,", "\t".join(cells)[:500])
        for name, number, unit, next_cell in _SETTING.findall(line):
            values = [number.replace(",", ".")]
            if re.fullmatch(r"[1-9]\d{0,2},\d{3}", number):
                values.append(number.replace(",", ""))  # decimals or thousands: both are offered
            name, unit = name.strip(" \"'"), unit.strip(" ()[]")
            for value in map(float, values):
                beside = (
                    not unit and next_cell and stated_rate(name, value, next_cell.strip("\t()[]"))
                )
                rates.append(beside or stated_rate(name, value, unit))
    return [rate for rate in rates if rate]
