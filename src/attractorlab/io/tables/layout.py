"""Where the numbers are in a text table, and what their columns are called."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from attractorlab.checks.errors import InputError
from attractorlab.io.tables.cells import Cell, kind_of
from attractorlab.io.tables.dialect import Dialect, find_dialect
from attractorlab.io.tables.text import open_text

HEAD_LINES, _HEAD_CHARACTERS = 1000, 2**18
_TYPICAL_ROWS = 40
_VALUES = {Cell.NUMBER, Cell.FLAWED, Cell.CLOCK}
_UNIT = re.compile(
    r"[(\[].*[)\]]|[pnuµμmckM]?(s|V|A|m|g|N|Pa|Hz|W|T|K|Ohm|Ω)(/\w+\^?\d?)?|°\w?|%|-+|1|"
    r"(?i:(milli|micro|nano)?(sec|second|volt|amp|ampere|meter|metre)s?|min|h|deg|rad|rpm|bar|db"
    r"|counts?|units?|a\.?u\.?|sequence|hh:mm\S*)|"
)


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    start: int  # lines above the numbers
    width: int  # cells in a row, up to the last that is used
    names: dict[int, str]  # of the columns that hold numbers or times, by position
    units: dict[int, str]
    clocks: frozenset[int]
    has_header: bool
    notes: list[list[str]]  # the rows above the numbers, and the cells beside them


def find_layout(path: Path, decimal: str | None = None) -> Layout:
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ',', not {decimal!r}")
    with open_text(path) as text:
        lines = text.readlines(_HEAD_CHARACTERS)[:HEAD_LINES]
    try:
        dialect = find_dialect(path, lines, decimal)
        rows = [dialect.split(line) for line in lines]
    except csv.Error as error:
        raise InputError(f"{path}: is not a table: {error}") from error
    typical = _typical_rows(rows, dialect.decimal)
    if not typical:
        cause = (
            f"no numbers in its first {HEAD_LINES:,} lines" if any(map(any, rows)) else "nothing"
        )
        raise NoNumbersError(f"{path}: holds {cause}")
    width = min(Counter(map(len, typical)).most_common(), key=lambda n: (-n[1], n[0]))[0]
    every = list(range(width))
    kinds = (_kinds(row, every, dialect) for row in typical)
    tallies = [Counter(column) for column in zip(*kinds, strict=True)]
    values = [sum(tally[kind] for kind in _VALUES) for tally in tallies]
    wordless = [at for at in every if values[at] >= tallies[at][Cell.WORD]]
    full = [at for at in wordless if 2 * (values[at] + tallies[at][Cell.MISSING]) > len(typical)]
    full = full or wordless
    start = _first_data_row(rows, full, [at for at in wordless if at < min(full)], dialect)
    if start is None:
        raise NoNumbersError(f"{path}: has no column of numbers")
    above = [at for at in range(start) if any(rows[at])]
    while above and _is_spoilt_data([rows[at] for at in above[-2:]], full, dialect):
        start = above.pop()
    header, units = _header([rows[at] for at in above], full, width, dialect)
    named = [at for at in wordless if at in full or (at < len(header) and header[at])]
    width = max(width, len(header))
    notes = [rows[at] for at in above] + [row[: full[0]] for row in rows[start : start + 50]]
    notes += map(list, zip(header, units, strict=False))
    return Layout(
        dialect,
        start,
        width,
        _distinct({at: header[at] if at < len(header) else "" for at in named}),
        {at: units[at].strip("()[]") for at in named if at < len(units)},
        frozenset(at for at in named if 2 * tallies[at][Cell.CLOCK] > values[at]),
        bool(header),
        notes,
    )


class NoNumbersError(InputError):
    """The file is empty, or holds only a header or prose."""


def _kinds(row: list[str], columns: list[int], dialect: Dialect) -> list[Cell]:
    return [kind_of(row[at] if at < len(row) else "", dialect.decimal) for at in columns]


def _first_data_row(
    rows: list[list[str]], full: list[int], before: list[int], dialect: Dialect
) -> int | None:
    """``full`` are the columns that hold the data, and ``before`` the empty ones to their left."""

    def is_data(at: int) -> bool:
        found = {*_kinds(rows[at], full, dialect)}
        readable = Cell.NUMBER in found or found - {Cell.CLOCK} == {Cell.FLAWED}
        return readable and Cell.WORD not in found and len(rows[at]) > full[-1]

    start = next(filter(is_data, range(len(rows))), None)
    if start is None:
        return None
    # Settings may hold numbers in the data's columns. A header among them shows that they do.
    for at in range(start, len(rows)):
        if any(rows[at]) and Cell.WORD not in _kinds(rows[at], before, dialect):
            break
        if {*_kinds(rows[at], full, dialect)} == {Cell.WORD}:
            start = next(filter(is_data, range(at, len(rows))), start)
    return start + _numbers_its_columns(rows[start : start + 2])


def _typical_rows(rows: list[list[str]], decimal: str) -> list[list[str]]:
    """The last rows with values, clear of any preamble."""
    found: list[list[str]] = []
    for row in reversed(rows):
        if any(kind_of(cell, decimal) in _VALUES for cell in row):
            found.append(row)
        elif len(found) > 1 and sum(kind_of(cell, decimal) is Cell.WORD for cell in row) > 1:
            break  # a header
        if len(found) == _TYPICAL_ROWS:
            break
    return found


def _is_spoilt_data(above: list[list[str]], full: list[int], dialect: Dialect) -> bool:
    """Whether the last row is data after all: missing values, or numbers with a word in one."""
    if len(above[-1]) <= full[-1]:
        return False
    cells = [above[-1][at] for at in full]
    found = {kind_of(cell, dialect.decimal) for cell in cells}
    if found == {Cell.MISSING}:
        return any(cell.strip("-") for cell in cells)  # dashes underline a header
    under_header = len(above) == 2 and len(above[0]) == len(above[1])
    under_header = under_header and all(
        kind_of(above[0][at], dialect.decimal) is Cell.WORD for at in full
    )
    opens_file = len(above) == 1 and any(dialect.decimal in cell for cell in cells)
    has_digits = Cell.NUMBER in found and all(re.search(r"\d", cell) for cell in cells)
    return has_digits and (under_header or opens_file)


def _numbers_its_columns(rows: list[list[str]]) -> bool:
    """Whether the first row is the header 0, 1, 2… that pandas gives unnamed columns."""
    first = rows[0][1:] if rows[0][0] == "" else rows[0]
    if len(rows) < 2 or first != [str(at) for at in range(len(first))]:
        return False
    return rows[0][0] == "" or (len(first) > 2 and all("." in cell for cell in rows[1]))


def _header(
    above: list[list[str]], full: list[int], width: int, dialect: Dialect
) -> tuple[list[str], list[str]]:
    """The row of names and the row of units, each empty if there is none."""

    def fits(row: list[str]) -> bool:
        if dialect.separator == " " and len(row) != width:
            return False
        # The first column may be an unnamed index.
        return len(row) > full[-1] and all(row[at] for at in full[1:] or full)

    rows = [_uncommented(row, dialect) for row in above[-2:]]
    if len(rows) == 2 and fits(rows[0]):
        last = [rows[1][at] for at in full if at < len(rows[1])]
        if all(map(_UNIT.fullmatch, last)) and (len(full) > 1 or len(rows[0]) >= len(rows[1])):
            return rows[0], rows[1]
    if rows and fits(rows[-1]):
        cells = [kind_of(rows[-1][at], dialect.decimal) for at in full]
        is_setting = cells == [Cell.WORD, Cell.NUMBER] and rows[-1][full[1]] not in "01"
        if not is_setting:
            return rows[-1], []
    return [], []


def _uncommented(row: list[str], dialect: Dialect) -> list[str]:
    first = row[0].lstrip("#% ").removeprefix("DEF=")  # CASSY's header starts with DEF=
    if not first and dialect.separator == " ":
        return row[1:]
    return [cell.replace('"', "").strip("'") for cell in (first, *row[1:])]


def _distinct(names: dict[int, str]) -> dict[int, str]:
    """Unnamed columns are numbered from 1, and so are those that share a name."""
    counts = Counter(name.casefold() for name in names.values())
    return {
        at: name if name and counts[name.casefold()] == 1 else f"{name or 'column'} {number}"
        for number, (at, name) in enumerate(names.items(), 1)
    }
