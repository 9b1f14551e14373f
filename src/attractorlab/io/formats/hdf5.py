"""HDF5 files: datasets in any group, with attributes as their settings."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from attractorlab.caching.store import HDF5_LOCK
from attractorlab.io.contents import Contents, parsing
from attractorlab.io.formats.variables import Variable, pick_signals, variables_in
from attractorlab.io.settings import ReadingSettings


def read(path: Path, reading: ReadingSettings) -> Contents:
    with HDF5_LOCK, parsing(path, "HDF5"), h5py.File(path, "r") as file:
        items = {"": file}
        file.visititems(items.__setitem__)  # in the order of the names, and through no link
        found = [
            v for name, item in items.items() for v in _variables(name.replace("/", "."), item)
        ]
        return pick_signals(path, found, reading)


def text_attribute(item: Any, name: str) -> str:
    value = item.attrs.get(name, "")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def is_stored_here(dataset: h5py.Dataset) -> bool:
    """A dataset may instead be a view of any other file on this computer."""
    return bool(dataset.shape is not None and not dataset.external and not dataset.is_virtual)


def _variables(name: str, item: Any) -> Iterator[Variable]:
    for key, value in item.attrs.items():
        if np.size(value) == 1:
            yield from variables_in(f"{name}.{key}", value)
    if not isinstance(item, h5py.Dataset) or not is_stored_here(item):
        return
    unit = text_attribute(item, "units") or text_attribute(item, "unit")
    if item.dtype.kind in "fiucb":
        yield Variable(name, item.shape, partial(item.__getitem__, ()), unit)
    for field in item.dtype.names or ():
        kind = item.dtype[field]
        if kind.base.kind in "fiucbS":
            load = partial(item.__getitem__, field)
            yield Variable(
                f"{name}.{field}", item.shape + kind.shape, load, is_words=kind.kind == "S"
            )
