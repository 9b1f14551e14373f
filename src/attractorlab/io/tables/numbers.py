"""Reading a text table of numbers."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from attractorlab.checks.errors import InputError
from attractorlab.io.tables.cells import ISO_DATE, MISSING_MARKS, TIME_OF_DAY
from attractorlab.io.tables.layout import Layout, find_layout
from attractorlab.io.tables.text import open_text

MAX_VALUES = 2 * 10**8
MAX_COLUMNS = 1024
_CHUNK_CELLS = 2**20
_DAY = 86400.0


def read_table(path: str | Path, *, decimal: str | None = None) -> pd.DataFrame:
    """The columns of numbers in a text file, as floats, indexed by their lines in the file.

    Titles, preambles, units, empty rows and columns of words are left out. A missing value is
    NaN. Dates and times of day become seconds. Columns without a header are ``column 1``,
    ``column 2`` and so on. ``decimal`` is "." or ",", for the rare file that leaves it open.
    """
    return read_columns(Path(path), find_layout(Path(path), decimal))


def read_columns(path: Path, layout: Layout) -> pd.DataFrame:
    if layout.width > MAX_COLUMNS:
        raise InputError(f"{path}: has {layout.width:,} columns; the most is {MAX_COLUMNS:,}")
    # Byte arrays grow in place, where joining the chunks would hold everything twice.
    columns, lines = {at: bytearray() for at in layout.names}, []
    footer: InputError | None = None  # a row of words is a fault only if numbers follow it
    for chunk in _chunks(path, layout):
        numbers, words = _numbers(path, chunk, layout)
        if footer and len(numbers):
            raise footer
        if len(words):
            footer = footer or not_a_number(path, words.index[0], words.iloc[0])
            if len(numbers) and numbers.index[-1] > words.index[0]:
                raise footer
        lines.append(numbers.index)
        for at, column in columns.items():
            column += np.ascontiguousarray(numbers[at]).data
        if sum(map(len, lines)) * len(columns) > MAX_VALUES:
            raise InputError(f"{path}: holds over {MAX_VALUES:,} values, which is the most")
    table = {layout.names[at]: np.frombuffer(column) for at, column in columns.items()}
    used = {name: values for name, values in table.items() if not np.isnan(values).all()}
    return pd.DataFrame(used, lines[0].append(lines[1:]).rename("line"), copy=False)


def _chunks(path: Path, layout: Layout) -> Iterator[pd.DataFrame]:
    """Rows as pandas parses them, with one spare column to catch a row that is too long."""
    separator, decimal = layout.dialect
    with open_text(path) as text, warnings.catch_warnings():
        warnings.simplefilter("error", pd.errors.ParserWarning)
        for _ in range(layout.start):
            text.readline()
        try:
            for chunk in pd.read_csv(
                text,
                sep=r"\s+" if separator == " " else separator,
                decimal=decimal,
                comment="#" if separator == " " else None,  # elsewhere it may begin #N/A
                names=range(layout.width + 1),
                index_col=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,
                na_values=[""],
                low_memory=False,
                chunksize=_CHUNK_CELLS // layout.width,
            ):
                chunk.index += layout.start + 1
                yield chunk
        except pd.errors.ParserWarning as error:  # its only sign of a first row that is too long
            raise _too_long(path, layout.start + 1) from error
        except pd.errors.ParserError as error:
            line = re.search(r"in line (\d+)", str(error))
            if line:
                raise _too_long(path, int(line[1]) + layout.start) from error
            raise InputError(f"{path}: is not a regular table: {str(error).strip()}") from error


def _numbers(path: Path, chunk: pd.DataFrame, layout: Layout) -> tuple[pd.DataFrame, pd.Series]:
    """The rows that hold values, and the first cell of each row that holds only words."""
    columns, faults = {}, []
    filled = np.zeros(len(chunk), bool)
    for at in layout.names:
        cells = chunk[at]
        if cells.dtype.kind in "fiu":
            columns[at] = cells.to_numpy(float)
            filled |= ~np.isnan(columns[at])
            continue
        cells = cells.fillna("").astype(str).str.strip()
        columns[at] = (
            _seconds(cells) if at in layout.clocks else parse_cells(cells, layout.dialect.decimal)
        )
        unread = cells[np.isnan(columns[at]) & (cells != "")]
        faults.append(unread[~unread.str.fullmatch(MISSING_MARKS)])
        filled |= ((cells != "") & ~cells.index.isin(faults[-1].index)).to_numpy()
    spilt = chunk.index[filled & chunk[layout.width].notna()]
    if len(spilt):
        raise _too_long(path, spilt[0])
    words = pd.concat(faults).sort_index(kind="stable") if faults else pd.Series([], dtype=str)
    if len(words):
        spoilt = words[words.index.isin(chunk.index[filled]) | words.str.fullmatch(r"[\W\d]*\d\W*")]
        if len(spoilt):
            raise not_a_number(path, spoilt.index[0], spoilt.iloc[0])
    numbers = pd.DataFrame(columns, index=chunk.index, copy=False)
    return numbers if filled.all() else numbers[filled], words


def parse_cells(cells: pd.Series, decimal: str) -> NDArray[np.float64]:
    """Cells of text as numbers, and NaN for those that are none."""
    swaps = {"−": "-"} | ({",": ".", ".": "?"} if decimal == "," else {})
    plain = cells.str.normalize("NFKC").str.translate(str.maketrans(swaps))
    return pd.to_numeric(plain, errors="coerce").to_numpy(float)


def _seconds(cells: pd.Series) -> NDArray[np.float64]:
    """Dates as seconds since 1970. The order of day and month is open in all but ISO dates, so
    of the others only the time of day counts."""
    if cells.head(100).str.match(ISO_DATE).any():
        iso = cells.str.replace(",", ".")
        moments = pd.to_datetime(iso, format="ISO8601", errors="coerce", utc=True)
        return (moments - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy(float)
    parts = cells.str.replace(",", ".").str.extract(TIME_OF_DAY).to_numpy(float)
    parts[:, 0] = np.nan_to_num(parts[:, 0])
    seconds = parts @ [3600.0, 60.0, 1.0]
    known = ~np.isnan(seconds)
    seconds[known] = np.unwrap(seconds[known], period=_DAY / 2)  # past noon and midnight
    return seconds


def not_a_number(path: Path, line: int, cell: str) -> InputError:
    return InputError(
        f"{path}, line {line}: {cell[:40]!r} is not a plain number. Write numbers alike, without "
        "units or thousands separators, and leave a missing one blank"
    )


def _too_long(path: Path, line: int) -> InputError:
    return InputError(f"{path}, line {line}: has more cells than the other rows")
