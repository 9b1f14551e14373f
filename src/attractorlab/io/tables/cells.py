"""What a cell of a table holds."""

import re
from enum import Enum, auto

MISSING_MARKS = (
    r"(?i:[+-]?(?:nan|inf|infinity|∞|1\.#\w+)|n/?a|n\.a\.|null|none|missing|<na>|[-–—?.]+"
    r"|#(?:n/a|nv|div/0!|value!|wert!|ref!|num!|name\?|null!))"
)
# The hours may be left out before minutes and seconds that have a fraction.
TIME_OF_DAY = r"(?:(\d\d?):|(?=\d\d?:\d\d[.,]))(\d\d?):(\d\d(?:[.,]\d+)?)"
ISO_DATE = r"\d{4}-\d\d-\d\d"
_NUMBERS = {
    ".": re.compile(r"[+−-]?(\d+\.?\d*|\.\d+)([eE][+−-]?\d+)?"),
    ",": re.compile(r"[+−-]?\d*,?\d+([eE][+−-]?\d+)?"),
}
_MISSING = re.compile(MISSING_MARKS)
_ANY_DATE = r"[\d./-]+|\d+[ -]\w{3,9}[ -]\d+|\w{3,9} \d+,? \d+"
_CLOCK = re.compile(rf"{ISO_DATE}([T ][\d:.,+Z -]+)?|(({_ANY_DATE}),? +)?{TIME_OF_DAY}( ?[AP]M)?")
_DATE_OR_HOUR = re.compile(r"(\d+([./-])\d{1,2}\2\d+ *)?(\d+:\d\d)?")
_FLAWED = re.compile(r"[^\w#]*\d[\d\W]*([eE][+-]?\d+)?( ?[a-zA-Zµ°]{1,2})?")


class Cell(Enum):
    BLANK = auto()
    MISSING = auto()  # a mark for no value, such as NaN
    NUMBER = auto()
    FLAWED = auto()  # meant as a number, such as (2.5) or 1,234.5
    CLOCK = auto()  # a date or a time of day
    WORD = auto()


def is_number(text: str, decimal: str) -> bool:
    return _NUMBERS[decimal].fullmatch(text) is not None


def kind_of(text: str, decimal: str) -> Cell:
    if not text:
        return Cell.BLANK
    if is_number(text, decimal):
        return Cell.NUMBER
    if _MISSING.fullmatch(text):
        return Cell.MISSING
    if _CLOCK.fullmatch(text.strip("'[]")):
        return Cell.CLOCK
    if _FLAWED.fullmatch(text) and not _DATE_OR_HOUR.fullmatch(text):
        return Cell.FLAWED
    return Cell.WORD
