"""Recordings in text files."""

import re
from itertools import islice
from pathlib import Path

import numpy as np

from attractorlab.checks.errors import InputError
from attractorlab.io.contents import (
    MAX_CHANNELS,
    Contents,
    stated_rate,
    too_short,
    unnamed,
)
from attractorlab.io.rows import filled_lines, read_ucr, row_values
from attractorlab.io.settings import ReadingSettings
from attractorlab.io.tables.layout import Layout, NoNumbersError, find_layout
from attractorlab.io.tables.numbers import read_columns

_WIDE = 20  # cells in a row without a header, from which rows may be series
_SETTING = re.compile(r"([^\W\d][^\d=:\t]*)[=:\t ]+(\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?)\s*([^\W\d]*)")


def read_text(path: Path, reading: ReadingSettings) -> Contents:
    try:
        layout = find_layout(path, reading.decimal)
    except NoNumbersError as error:
        raise too_short(path, str(error).removeprefix(f"{path}: ")) from error
    if layout.width >= _WIDE and not layout.has_header:
        lines = list(islice(filled_lines(path, layout.start), min(layout.width, MAX_CHANNELS + 1)))
        if _starts_with_labels(path, lines, layout):
            return read_series(path, reading)
        if len(lines) > MAX_CHANNELS and layout.width > MAX_CHANNELS:
            raise InputError(f"{path}: has over {MAX_CHANNELS} channels, which is the most")
        if len(lines) < layout.width:
            return _rows_as_channels(path, lines, layout)
    table = read_columns(path, layout)
    units = layout.units | dict.fromkeys(layout.clocks, "s")
    return Contents(
        {name: table[name].to_numpy() for name in table},
        _rate_in(layout.notes),
        {layout.names[at]: unit for at, unit in units.items()},
        frozenset(layout.names[at] for at in layout.clocks),
    )


def read_series(path: Path, reading: ReadingSettings) -> Contents:
    """A labelled set seen as one recording, with a column for each series."""
    columns, labels = {}, []
    for number, (label, channels) in enumerate(read_ucr(path, reading.decimal), 1):
        for channel, values in enumerate(channels, 1):
            columns[f"series {number}" + (f".{channel}" if len(channels) > 1 else "")] = values
            labels.append(label)
    longest = max(map(len, columns.values()))
    padded = {
        name: np.pad(values, (0, longest - len(values)), constant_values=np.nan)
        for name, values in columns.items()
    }
    return Contents(padded, labels=labels)


def _starts_with_labels(path: Path, lines: list[tuple[int, str]], layout: Layout) -> bool:
    """Whether these are UCR rows: a whole number that recurs, then values that are not whole."""
    starts = [(line, layout.dialect.split(text[:200])[:2]) for line, text in lines]
    if len(lines) < 4 or len({cells[0] for _, cells in starts}) > len(lines) / 2:
        return False
    if 0 not in layout.names:
        return True
    values = np.array([np.resize(row_values(path, *one, layout.dialect), 2) for one in starts])
    whole = values == values.round()
    return bool(whole[:, 0].all() and not whole[:, 1].all())


def _rows_as_channels(path: Path, lines: list[tuple[int, str]], layout: Layout) -> Contents:
    columns, has_names = {}, 0 not in layout.names
    for number, (line, text) in enumerate(lines, 1):
        cells = layout.dialect.split(text)
        name = cells.pop(0) if has_names else unnamed(number)
        columns[name] = row_values(path, line, cells, layout.dialect)
    if len(columns) < len(lines) or len({len(values) for values in columns.values()}) > 1:
        raise InputError(f"{path}: its rows are channels, but differ in length or share a name")
    return Contents(columns, _rate_in(layout.notes))


def _rate_in(notes: list[list[str]]) -> float | None:
    settings = (found for row in notes for found in _SETTING.findall("\t".join(row)[:500]))
    rates = (
        stated_rate(name, float(number.replace(",", ".")), unit)
        for name, number, unit in settings
        if not re.fullmatch(r"[1-9]\d{0,2},\d{3}", number)  # thousands or decimals
    )
    return next(filter(None, rates), None)
