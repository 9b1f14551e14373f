"""Recordings in MATLAB, NumPy and netCDF files. None of these readers runs code from the file."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from attractorlab.checks.errors import InputError
from attractorlab.io.contents import Contents, refuse_too_many
from attractorlab.io.settings import ReadingSettings
from attractorlab.io.tables.numbers import MAX_VALUES
from attractorlab.io.variables import pick_signals


@contextmanager
def _parsing(path: Path, kind: str) -> Iterator[None]:
    """The libraries raise errors of every type on a damaged file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{path}: is not a readable {kind} file ({error})") from error


def _refuse_bytes(path: Path, size: int) -> None:
    if size > 8 * MAX_VALUES:
        raise InputError(f"{path}: holds {size:,} bytes; the most is {8 * MAX_VALUES:,}")


def read_matlab(path: Path, reading: ReadingSettings) -> Contents:
    import pymatreader

    _refuse_bytes(path, path.stat().st_size)
    with _parsing(path, "MATLAB"):
        refuse_too_many(path, sum(math.prod(shape) for _, shape, _ in pymatreader.whosmat(path)))
        variables = pymatreader.read_mat(path)
    return pick_signals(path, variables, reading)


def read_numpy(path: Path, reading: ReadingSettings) -> Contents:
    with _parsing(path, "NumPy"):
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            variables = {"": loaded}
        else:
            with loaded:
                _refuse_bytes(path, sum(member.file_size for member in loaded.zip.infolist()))
                variables = dict(loaded)
    return pick_signals(path, variables, reading)


def read_netcdf(path: Path, reading: ReadingSettings) -> Contents:
    import xarray as xr

    variables: dict[str, Any] = {}
    units, clocks = {}, set()
    with (
        _parsing(path, "netCDF"),
        xr.open_datatree(path, engine="netcdf4", decode_times=False) as tree,
    ):
        groups = [node.to_dataset(inherit=False) for node in tree.subtree]
        refuse_too_many(path, sum(v.size for group in groups for v in group.variables.values()))
        for node, group in zip(tree.subtree, groups, strict=True):
            prefix = "" if node.is_root else node.path.strip("/").replace("/", ".") + "."
            for key, array in group.variables.items():
                name = f"{prefix}{key}"
                # A time's unit reads "seconds since 2020-01-01".
                units[name] = str(array.attrs.get("units", "")).partition(" since ")[0]
                variables |= {f"{name}.{k}": v for k, v in array.attrs.items() if np.isscalar(v)}
                if key in group.coords:
                    clocks.add(name)
                across = min(array.dims, key=array.sizes.__getitem__, default=None)
                if array.ndim == 2 and across in group.coords and group[across].dtype.kind in "UO":
                    rows = array.transpose(across, ...).to_numpy()
                    variables |= dict(zip(map(str, group[across].to_numpy()), rows, strict=True))
                else:
                    variables[name] = array.to_numpy()
            variables |= {f"{prefix}.{k}": v for k, v in group.attrs.items() if np.isscalar(v)}
    contents = pick_signals(path, variables, reading)
    contents.units, contents.clocks = units, frozenset(clocks)
    return contents
