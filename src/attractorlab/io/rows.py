"""Text with one series a row: the UCR archive's .tsv and .ts files, label and all."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from attractorlab.checks.errors import InputError
from attractorlab.io.contents import refuse_too_many, too_short
from attractorlab.io.tables.cells import MISSING_MARKS
from attractorlab.io.tables.dialect import Dialect
from attractorlab.io.tables.layout import find_layout
from attractorlab.io.tables.numbers import not_a_number, parse_cells
from attractorlab.io.tables.text import open_text

Labelled = tuple[str, NDArray[np.float64]]  # a label and its series (channel, time)
_TS = Dialect(",", ".")


def filled_lines(path: Path, start: int = 0) -> Iterator[tuple[int, str]]:
    """The lines that are not empty rows, with their numbers."""
    with open_text(path) as text:
        for number, line in islice(enumerate(text, 1), start, None):
            if line.strip(' \t\n,;|"`'):
                yield number, line


def row_values(path: Path, line: int, cells: list[str], dialect: Dialect) -> NDArray[np.float64]:
    while cells and not cells[-1]:
        cells = cells[:-1]
    try:
        return np.array(cells, float)
    except ValueError:
        text = pd.Series(cells)
    values = parse_cells(text, dialect.decimal)
    faults = text[np.isnan(values) & (text != "") & ~text.str.fullmatch(MISSING_MARKS)]
    if len(faults):
        raise not_a_number(path, line, faults.iloc[0])
    return values


def read_ucr(path: Path, decimal: str | None = None) -> list[Labelled]:
    found, count = [], 0
    for label, series in _ts(path) if path.suffix.lower() == ".ts" else _tsv(path, decimal):
        found.append((label, series))
        refuse_too_many(path, count := count + series.size)
    if not found:
        raise too_short(path, "holds no series")
    return found


def _tsv(path: Path, decimal: str | None) -> Iterator[Labelled]:
    layout = find_layout(path, decimal)
    for line, text in filled_lines(path, layout.start):
        label, *cells = layout.dialect.split(text)
        if not label:
            raise InputError(f"{path}, line {line}: has no label in its first cell")
        yield label, row_values(path, line, cells, layout.dialect)[None]


def _ts(path: Path) -> Iterator[Labelled]:
    header: dict[str, str] = {}
    for line, raw in filled_lines(path):
        text = raw.strip()
        if text.startswith("@"):
            key, *values = text.lower().split()
            header[key] = values[0] if values else ""
        elif "@data" in header and text[0] not in "#%":
            if header.get("@timestamps") == "true" or header.get("@classlabel") != "true":
                raise InputError(f"{path}: needs @classLabel true and @timeStamps false")
            *parts, label = text.split(":")
            channels = [row_values(path, line, _TS.split(part), _TS) for part in parts]
            if len({len(values) for values in channels}) != 1 or not label:
                raise InputError(f"{path}, line {line}: needs channels of one length, then :label")
            yield label.strip(), np.array(channels)
