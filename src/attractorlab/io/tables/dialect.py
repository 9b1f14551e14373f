"""Which separator and decimal mark a table of numbers uses.

``csv.Sniffer`` knows nothing of decimal commas or preambles, so each reading is tried here, and
the one that makes numbers of the most digits wins.
"""

import csv
import re
from pathlib import Path
from typing import NamedTuple

from attractorlab.checks.errors import InputError
from attractorlab.io.tables.cells import is_number

SEPARATORS = ("\t", ";", ",", "|", " ")
_TRIED_LINES, _TRIED_CHARACTERS = 60, 2000
# Between spaces, a unit in brackets belongs to the name before it.
_SPACED_CELL = re.compile(r'"[^"]*"|\S+(?: [(\[][^\d\s]\S*[)\]])?')


class Dialect(NamedTuple):
    separator: str  # a space stands for any run of white space
    decimal: str

    def split(self, line: str) -> list[str]:
        if self.separator == " ":
            return [cell.strip('"') for cell in _SPACED_CELL.findall(line)]
        cells = next(csv.reader([line], delimiter=self.separator, skipinitialspace=True), [])
        return [cell.strip() for cell in cells]


def find_dialect(path: Path, lines: list[str], decimal: str | None) -> Dialect:
    filled = [line[:_TRIED_CHARACTERS] for line in lines if re.search(r"\w", line)]
    tried = filled[-_TRIED_LINES:]
    present = [mark for mark in SEPARATORS if any(mark in line.strip() for line in tried)]
    digits = {
        dialect: _digits_in_numbers(tried, dialect)
        for dialect in (
            Dialect(mark, point) for mark in [*present, "\t"] for point in decimal or ".,"
        )
    }
    best = max(digits, key=digits.__getitem__)
    one_column = Dialect("\t", ",")
    tied = best.separator == "," and digits.get(one_column) == digits[best]
    if tied and (decimal == "," or _commas_are_decimal(filled)):
        best = one_column
    if decimal is None:
        _refuse_thousands(path, [best.split(line) for line in filled[-200:]], best)
    return best


def _digits_in_numbers(lines: list[str], dialect: Dialect) -> float:
    cells = (cell for line in lines for cell in dialect.split(line))
    numbers = "".join(cell for cell in cells if is_number(cell, dialect.decimal))
    # Spaces also part the words and numbers within a cell, so they must do clearly better.
    return sum(map(numbers.count, "0123456789")) * (0.85 if dialect.separator == " " else 1)


def _commas_are_decimal(lines: list[str]) -> bool:
    """Whether lines like ``12,5`` are one column, and not two of whole numbers."""
    rows = [line.strip() for line in lines]
    numbers = [row for row in rows if is_number(row, ",")]
    if not numbers:
        return False
    above = rows[: rows.index(numbers[0])]
    if above and "," in above[-1]:
        return False
    return any("," not in row or re.search(r"^-0,|,0\d", row) for row in numbers)


def _refuse_thousands(path: Path, rows: list[list[str]], dialect: Dialect) -> None:
    """A column such as 987 and 1,234 may hold thousands or decimals."""
    mark = dialect.decimal
    if mark == "." and dialect.separator != ";":
        return
    numbers = [cell for row in rows for cell in row if is_number(cell, mark)]
    marked = [cell for cell in numbers if mark in cell]
    grouped = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
    hundreds = any(re.fullmatch(r"[+-]?\d{3}", cell) for cell in numbers)
    if marked and hundreds and all(map(grouped.fullmatch, marked)):
        raise InputError(
            f"{path}: the {mark!r} in {marked[0]} may mark decimals or thousands. For decimals, "
            f"set the option decimal to {mark!r}; else save the file without thousands separators"
        )
