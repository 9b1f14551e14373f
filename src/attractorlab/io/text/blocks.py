"""The values in one block of a table's rows.

``parse_rows`` defines what is read. NumPy's and pandas' C parsers only stand in for it on blocks in
which they meet nothing unusual.
"""

import io
import itertools
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from attractorlab.io.text.cells import LIKE_DATE, Cell, kind_of, parse_numbers, shape_of
from attractorlab.io.text.layout import Layout
from attractorlab.io.text.lines import EMPTY, lines_of

_SMALL = 2**17  # characters
_SMALL_BLOCKS_READ = itertools.count()
_USUAL_MARKS = {"", "NaN", "nan", "NAN", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "-", "?"}
_ROWS_COMPARED = 32  # enough to show that a program wrote them, with a fixed format
_TEXTUAL = (Cell.CLOCK, Cell.WORD)


class Fault(NamedTuple):
    cause: str
    may_be_footer: bool = False  # the row starts with a word, unlike the others


@dataclass
class Block:
    """Rows of a table. A faulty one is still there, with NaN for its numbers."""

    columns: dict[int, NDArray[Any]]  # by position: floats, or text for clocks and words
    lines: NDArray[np.int32]  # of the rows, from 0 at the block's start until it is ``numbered``
    length: int  # in lines
    faults: dict[int, Fault] = field(default_factory=dict)  # by line
    remarks: int = 0  # lines of words between the rows
    worded: set[int] = field(default_factory=set)  # blank columns in which words have come


def parse_rows(rows: Sequence[Sequence[Any]], layout: Layout) -> Block:
    """Rows of cells, which in a sheet may be floats already."""
    lines = [at for at, row in enumerate(rows) if row.count("") < len(row)]
    filled = [rows[at] for at in lines]
    causes = {
        at: "has more cells than the other rows"
        for at, row in enumerate(filled)
        if len(row) > layout.width and any(cell != "" for cell in row[layout.width :])
    }
    cells = list(itertools.zip_longest(*(row[: layout.width] for row in filled), fillvalue=""))
    block = Block({}, np.array(lines, np.int32), len(rows))
    for at, kind in layout.kinds.items():
        column = cells[at] if at < len(cells) else [""] * len(filled)
        if kind in _TEXTUAL:
            block.columns[at] = np.array(column, object)
            continue
        block.columns[at], unread = parse_numbers(
            column, layout.dialect.decimal, layout.missing, kind is Cell.DURATION
        )
        if kind is not Cell.BLANK:
            causes = {row: not_a_number(column[row]) for row in unread} | causes
        elif unread:
            block.worded.add(at)
    for at, kind in layout.kinds.items():
        block.columns[at][list(causes) if kind not in _TEXTUAL else []] = np.nan
    for row, cause in causes.items():
        at, first = next((at, cell) for at, cell in enumerate(filled[row]) if cell != "")
        is_out_of_place = layout.kinds.get(at) is not Cell.WORD or len(filled[row]) != layout.width
        block.faults[lines[row]] = Fault(
            cause, is_out_of_place and kind_of(str(first)) is Cell.WORD
        )
    return _without_empty_rows(block, layout, rows.__getitem__)


def not_a_number(cell: str) -> str:
    if LIKE_DATE.match(cell):
        return f"{cell!r} is no known form of date. Set the option time to none, and give the rate"
    return (
        f"{cell[:40]!r} is not a plain number. Write numbers alike, without units or thousands "
        "separators; if it stands for no value, leave it blank or name it with the option missing"
    )


def _without_empty_rows(
    block: Block, layout: Layout, cells_at: Callable[[int], Sequence[Any]]
) -> Block:
    """A row with no number is a gap, unless it is empty or just a remark."""
    is_kept = np.zeros(len(block.lines), bool)
    for at, kind in layout.kinds.items():
        if kind not in _TEXTUAL:
            is_kept |= ~np.isnan(block.columns[at])
    data = [at for at, kind in layout.kinds.items() if kind is not Cell.WORD]
    for row in np.flatnonzero(~is_kept).tolist():
        cells = cells_at(line := int(block.lines[row]))
        if any(cells):
            is_remark = len(cells) <= data[0] or not any(cells[: data[-1] + 1])
            is_kept[row] = line in block.faults or not is_remark
            block.remarks += not is_kept[row]
    return block if is_kept.all() else rows_of(block, is_kept)


def rows_of(block: Block, rows: NDArray[np.bool_] | slice) -> Block:
    columns = {at: values[rows] for at, values in block.columns.items()}
    return replace(block, columns=columns, lines=block.lines[rows])


def _without_cut_number(text: str, layout: Layout) -> str:
    """A logger that is stopped may leave half a number, as 1.25 of 1.25e-05. That is a gap.

    It shows by a last line with no end, which lacks the decimals or exponent of those above.
    """
    if text.endswith(("\n", "\r")):
        return text
    rows = [layout.dialect.split(line) for line in lines_of(text[-_SMALL:])[-_ROWS_COMPARED:]]
    if len(rows) < _ROWS_COMPARED or not rows[-1]:
        return text
    at, cell = len(rows[-1]) - 1, rows[-1][-1]
    if layout.kinds.get(at) is not Cell.NUMBER or not cell or not text.endswith(cell):
        return text
    *above, last = ("".join(row[at : at + 1]).lstrip("+-0123456789").lower() for row in rows)
    fewest, most = min(map(len, above)), max(map(len, above))
    lacks_exponent = "e" not in last and all("e" in ending for ending in above)
    is_cut = lacks_exponent or len(last) < fewest - (most - fewest)
    return text.removesuffix(cell) + "NaN" if is_cut else text


def parse_text(text: str, layout: Layout) -> Block:
    text, comments, is_spaced = (
        _without_cut_number(text, layout),
        0,
        layout.dialect.separator == " ",
    )
    if "#" in text:  # which may also begin #N/A
        comment = r"#(?!N/A)[^\r\n]*" if is_spaced else r"(?<![^\r\n])# [^\r\n]*"
        text, comments = re.subn(comment, "", text)
    if layout.width == 1 and '""' in text:  # how a missing value is told from an empty row
        text = re.sub(r'(?m)^""(?=\r?$)', "NaN", text)
    lines = cache(lambda: lines_of(text))
    if not text.strip(EMPTY):
        return replace(parse_rows([], layout), length=len(lines()), remarks=comments)
    columns, uses_pandas = None, _is_pandas_quicker(text, layout)
    if "\0" not in text and Cell.DURATION not in layout.kinds.values():
        with suppress(ValueError):
            columns = _by_pandas(text, layout) if uses_pandas else _by_numpy(lines(), layout)
    count = len(next(iter(columns.values()))) if columns else 0
    # NumPy skips blank lines, and pandas follows an open quotation mark into the next line.
    is_whole = uses_pandas and ('"' not in text or count == text.count("\n"))
    if columns and (is_whole or count == len(lines())):
        block = Block(columns, np.arange(count, dtype=np.int32), count)
        block = _without_empty_rows(block, layout, lambda at: layout.dialect.split(lines()[at]))
    else:
        block = parse_rows(list(map(layout.dialect.split, lines())), layout)
    block.remarks += comments
    return block


def _is_pandas_quicker(text: str, layout: Layout) -> bool:
    """pandas parses twice as fast as NumPy, but takes as long to import as 100 small files do."""
    if len(text) >= _SMALL:
        return True
    if len(text) < _SMALL / 8 or ("pandas" not in sys.modules and next(_SMALL_BLOCKS_READ) < 100):
        return False
    # It rounds very long numbers differently, and values must not depend on what was read before.
    return "1" * 16 not in shape_of(text[:4000]).replace(layout.dialect.decimal, "")


def _by_numpy(lines: list[str], layout: Layout) -> dict[int, NDArray[Any]] | None:
    separator, decimal = layout.dialect
    numeric = [at for at, kind in layout.kinds.items() if kind not in _TEXTUAL]
    number_type = float if decimal == "." else object
    fields = [(str(at), number_type if at in numeric else object) for at in range(layout.width)]
    delimiter = None if separator == " " else separator
    rows = np.loadtxt(lines, fields, comments=None, delimiter=delimiter, ndmin=1, quotechar='"')
    columns = {at: rows[str(at)] for at in layout.kinds}
    for at in numeric if decimal == "," else ():
        columns[at], unread = parse_numbers(columns[at].tolist(), decimal, layout.missing)
        if unread:
            return None
    return columns


def _by_pandas(text: str, layout: Layout) -> dict[int, NDArray[Any]] | None:
    import pandas as pd

    separator, decimal = layout.dialect

    def read(text: str, **options: Any) -> pd.DataFrame:
        return pd.read_csv(
            io.BytesIO(text.encode(errors="replace")),
            sep=r"\s+" if separator == " " else separator,
            decimal=decimal,
            header=None,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
            **options,
        )

    if list(layout.kinds.values()) == [Cell.NUMBER] * layout.width:
        with suppress(ValueError):  # a tenth faster, where no value is missing
            values = read(text, dtype=float, na_filter=False).to_numpy().T
            if len(values) == layout.width:
                return dict(enumerate(values))
    # A first row with a spare cell makes pandas expect that many, and refuse more.
    width = layout.width
    ruler = separator.join(["0"] * (width + 1))
    numeric = [at for at, kind in layout.kinds.items() if kind not in _TEXTUAL]
    frame = read(
        f"{ruler}\n{text}",
        dtype=dict.fromkeys(range(width), object) | dict.fromkeys([*numeric, width], float),
        keep_default_na=False,
        na_values=dict.fromkeys(numeric, _USUAL_MARKS | layout.missing) | {width: [""]},
    )
    if frame[width].count() > 1:
        return None
    return {at: frame[at].to_numpy()[1:] for at in layout.kinds}


def numbered(blocks: Iterable[Block], layout: Layout) -> Iterator[Block]:
    """The blocks from the layout's start on, with their lines as the file counts them."""
    first = layout.start + 1
    for block in blocks:
        faults = {first + line: fault for line, fault in block.faults.items()}
        yield replace(block, lines=block.lines + first, faults=faults)
        first += block.length
