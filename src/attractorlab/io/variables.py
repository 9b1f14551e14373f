"""Picking a recording out of named arrays, as MATLAB, NumPy and netCDF files hold them."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.errors import InputError
from attractorlab.io.contents import (
    MAX_CHANNELS,
    Contents,
    refuse_too_many,
    stated_rate,
    too_short,
    unnamed,
)
from attractorlab.io.names import is_chosen
from attractorlab.io.settings import ReadingSettings

# An array this many times shorter than the signal is taken for a setting, such as filter taps.
_SHORTER = 10
_HIDDEN = re.compile(r"__(header|version|globals|function_workspace)__")  # MATLAB's own


def pick_signals(path: Path, variables: Mapping[str, Any], reading: ReadingSettings) -> Contents:
    """The longest arrays. In a matrix, time runs along the longer side."""
    arrays = dict(_numeric("", variables))
    refuse_too_many(path, sum(array.size for array in arrays.values()))
    rates = (
        stated_rate(name.rpartition(".")[2], float(array.real.item()))
        for name, array in arrays.items()
        if array.size == 1
    )
    rate = next(filter(None, rates), None)
    arrays = {name: array for name, array in arrays.items() if array.size > 1}
    if not arrays:
        raise too_short(path, "holds no array of numbers")
    lengths = {name: max(array.shape) for name, array in arrays.items()}
    chosen = [name for name in arrays if is_chosen(name, reading.channels or [])]
    length = max(lengths[name] for name in chosen or arrays)
    rivals = [name for name in chosen or arrays if lengths[name] * _SHORTER > length]
    if any(lengths[name] != length for name in rivals):
        listed = ", ".join(f"{name} ({lengths[name]:,})" for name in rivals[:8])
        raise InputError(
            f"{path}: holds arrays of different lengths: {listed}. Choose with the option channels"
        )
    columns: dict[str, NDArray[Any]] = {}
    for name, array in arrays.items():
        if lengths[name] == length and (array.ndim == 1 or name in rivals):
            columns |= _columns(path, name, array)
    return Contents(columns, rate)


def _numeric(name: str, value: Any) -> Iterator[tuple[str, NDArray[Any]]]:
    """The arrays of numbers within structs, cells and records, under dotted names."""
    if isinstance(value, np.ndarray) and value.dtype.names:
        value = {field: value[field] for field in value.dtype.names}
    if isinstance(value, list) and not all(np.isscalar(item) for item in value):
        value = dict(enumerate(value, 1))
    if isinstance(value, Mapping):
        for key, item in value.items():
            if not _HIDDEN.fullmatch(str(key)):
                yield from _numeric(f"{name}.{key}" if name else str(key), item)
    elif (array := np.asarray(value)).dtype.kind in "fiuc":
        yield name, array.squeeze()


def _columns(path: Path, name: str, array: NDArray[Any]) -> dict[str, NDArray[Any]]:
    if array.ndim > 2 or array.size > MAX_CHANNELS * max(array.shape):
        raise InputError(
            f"{path}: {name or 'its array'} has shape {array.shape}, but a recording is a vector "
            f"or a matrix of at most {MAX_CHANNELS} channels"
        )
    if array.dtype.kind == "c":
        parts = {f"{name} real".strip(): array.real, f"{name} imag".strip(): array.imag}
        return {k: v for part in parts.items() for k, v in _columns(path, *part).items()}
    if array.ndim == 1:
        return {name or unnamed(1): array}
    rows = array.T if array.shape[0] >= array.shape[1] else array
    return {f"{name} {n}" if name else unnamed(n): row for n, row in enumerate(rows, 1)}
