"""Picking a recording out of named arrays. Only those that are picked are loaded."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.channels import MOST_CHANNELS_READ, fitting, unnamed
from attractorlab.checks.errors import InputError
from attractorlab.io.contents import Contents, refuse_too_many, too_short
from attractorlab.io.settings import ReadingSettings
from attractorlab.io.units import StatedRate, rates_in_notes, stated_rate

# An array this many times shorter than the signal is taken for a setting, such as filter taps.
_SHORTER = 10


class Variable(NamedTuple):
    name: str  # dotted, as in run.sensor.x
    shape: tuple[int, ...]
    load: Callable[[], Any]
    unit: str = ""
    time_axis: int | None = None  # where the format defines it
    channels: list[str] | None = None  # the names of a matrix's channels
    is_words: bool = False

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def variables_in(name: str, value: Any) -> Iterator[Variable]:
    """The arrays within mappings, tables, records and cells that are already in memory."""
    if hasattr(value, "iloc"):  # a DataFrame, whose index may be its times
        index = value.index
        is_plain = index.name is None and index.dtype.kind in "iu"
        value = ({} if is_plain else {index.name or "time": index}) | dict(value.items())
        value = {key: _table_column(column) for key, column in value.items()}
    if isinstance(value, np.ndarray) and value.dtype.names:
        value = {field: value[field] for field in value.dtype.names}
    elif isinstance(value, np.ndarray) and value.dtype.kind == "O":
        value = value.item() if value.size == 1 else dict(enumerate(value.ravel("F"), 1))
        yield from variables_in(name, value)
        return
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from variables_in(f"{name}.{key}" if name else str(key), item)
    elif isinstance(value, np.ndarray | np.generic | int | float | str):
        array = np.asarray(value)
        yield Variable(
            name, array.shape, partial(np.asarray, array), is_words=array.dtype.kind in "US"
        )


def _table_column(column: Any) -> NDArray[Any]:
    if column.dtype.kind == "M":
        return column.to_numpy("datetime64[ns]")
    if column.dtype.kind in "fiu":
        return column.to_numpy(float, na_value=np.nan)
    return np.asarray(column, None if column.dtype.kind in "bcm" else str)


def pick_signals(path: Path, variables: Iterable[Variable], reading: ReadingSettings) -> Contents:
    """The longest arrays, or those chosen and any as long, with the rates stated for them."""
    every = list(variables)
    arrays = [variable for variable in every if variable.size > 1]
    axes = {variable.name: _time_axis(variable, reading) for variable in arrays}
    lengths = {variable.name: variable.shape[axes[variable.name]] for variable in arrays}
    numeric = [variable for variable in arrays if not variable.is_words]
    if not numeric:
        raise too_short(path, "holds no array of numbers")
    chosen = [variable for variable in numeric if _is_chosen(variable, reading)]
    length = max(lengths[variable.name] for variable in chosen or numeric)
    rivals = [v.name for v in chosen or numeric if lengths[v.name] * _SHORTER > length]
    if any(lengths[name] != length for name in rivals):
        listing = ", ".join(f"{name} ({lengths[name]:,})" for name in rivals[:8])
        raise InputError(
            f"{path}: holds arrays of different lengths: {listing}. Choose by name with the option "
            "channels"
        )
    picked = [
        variable
        for variable in arrays
        if lengths[variable.name] == length and (variable.size == length or variable.name in rivals)
    ]
    refuse_too_many(path, sum(variable.size for variable in picked))
    contents = Contents({}, _rates(every, [*(chosen or picked)]))
    for variable in picked:
        for name, column in _columns(path, variable, axes[variable.name]).items():
            contents.columns[name], contents.units[name] = column, variable.unit
    contents.left_out = {v.name: "another length" for v in numeric if lengths[v.name] != length}
    return contents


def _time_axis(variable: Variable, reading: ReadingSettings) -> int:
    long_sides = [axis for axis, length in enumerate(variable.shape) if length > 1]
    if reading.layout:
        return long_sides[0 if reading.layout == "columns" else -1]
    if variable.time_axis is not None:
        return variable.time_axis
    return max(long_sides, key=variable.shape.__getitem__)


def _is_chosen(variable: Variable, reading: ReadingSettings) -> bool:
    names = [variable.name, *(variable.channels or [])]
    wanted = [name for name in reading.channels or [] if not name.isdecimal() or name in names]
    return any(fitting(one, names) for name in wanted for one in (name, re.sub(r" \d+$", "", name)))


def _rates(every: list[Variable], signals: list[Variable]) -> list[StatedRate]:
    """A setting that lies with other arrays, and with none of the signals, is theirs."""

    def scopes(variables: Iterable[Variable]) -> set[str]:
        paths = (variable.name.split(".") for variable in variables)
        return {".".join(path[:depth]) for path in paths for depth in range(len(path) + 1)}

    others = scopes(v for v in every if v.size > MOST_CHANNELS_READ) - scopes(signals)
    others |= {v.name for v in every if v.size > 1} - {v.name for v in signals}
    rates = []
    for variable in every:
        scope, _, name = variable.name.rpartition(".")
        if variable.size != 1 or scope in others or not stated_rate(name, 1):
            continue
        value = np.asarray(variable.load()).reshape(())
        if variable.is_words:
            found = rates_in_notes([[f"{name}: {value.astype(str)}"]])
        elif value.dtype.kind == "m":
            found = [*filter(None, [stated_rate(name, value / np.timedelta64(1, "s"), "s")])]
        else:
            found = [*filter(None, [stated_rate(name, float(value.real), variable.unit)])]
        rates += [rate._replace(source=variable.name.strip(".")) for rate in found]
    return rates


def _columns(path: Path, variable: Variable, axis: int) -> dict[str, NDArray[Any]]:
    name, count = variable.name, variable.size // variable.shape[axis]
    if count > MOST_CHANNELS_READ or sum(length > 1 for length in variable.shape) > 2:
        raise InputError(
            f"{path}: {name or 'its array'} has shape {variable.shape}, but a recording is a "
            f"vector or a matrix of at most {MOST_CHANNELS_READ} channels"
        )
    rows = np.moveaxis(variable.load(), axis, -1).reshape(count, -1)
    names = variable.channels or [
        (f"{name} {n}" if count > 1 else name) if name else unnamed(n) for n in range(1, count + 1)
    ]
    if rows.dtype.kind != "c":
        return dict(zip(names, rows, strict=True))
    return {
        f"{name} {part}": getattr(row, part)
        for part in ("real", "imag")
        for name, row in zip(names, rows, strict=True)
    }
