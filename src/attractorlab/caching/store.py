"""Files on disk: written whole or not at all, and netCDF that says what made it."""

import math
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path

import xarray as xr

from attractorlab import __version__
from attractorlab.checks.errors import InputError

# HDF5's locks fail on some cluster file systems, and a renamed file needs none.
os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")

# The netCDF and HDF5 libraries crash when two threads enter them, even for different files.
HDF5_LOCK = threading.RLock()

_LIBRARIES = ("numpy", "scipy", "numba", "xarray", "netCDF4", "matplotlib")


@cache
def library_versions() -> str:
    libraries = (f"{name} {version(name)}" for name in _LIBRARIES)
    return ", ".join([f"attractorlab {__version__}", *libraries])


def draft_prefix(path: Path) -> str:
    """How the folders begin in which ``path`` is written."""
    return f".attractorlab-draft-{path.name[:100]}-"


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """A temporary name to write to, which becomes ``path`` only if the block succeeds."""
    path = Path(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=draft_prefix(path)) as folder:
            draft = Path(folder) / path.name
            yield draft
            with draft.open("rb") as written:
                os.fsync(written.fileno())
            draft.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from error


def write_netcdf(dataset: xr.Dataset, path: Path) -> None:
    """With the library versions among its attributes."""
    try:
        with HDF5_LOCK:
            dataset.assign_attrs(versions=library_versions()).to_netcdf(path, engine="netcdf4")
    except RuntimeError as error:
        # netCDF reports a failed write without the system's reason.
        raise OSError(f"{error} (is the disk full?)") from error


def save(dataset: xr.Dataset, path: str | Path) -> None:
    """Write netCDF, whole or not at all."""
    with replacing(path) as draft:
        write_netcdf(dataset, draft)


def load(path: str | Path, lazily_above: float = math.inf) -> xr.Dataset:
    """Read a netCDF file. HDF5 records its own length, so a truncated one is refused.

    A file of more than ``lazily_above`` bytes stays open, and is read a slice at a time.
    """
    try:
        read = xr.open_dataset if Path(path).stat().st_size > lazily_above else xr.load_dataset
        with HDF5_LOCK:
            dataset = read(path, engine="netcdf4")
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such file") from error
    except (OSError, RuntimeError) as error:
        raise InputError(f"{path}: not a whole netCDF file ({error})") from error
    for variable in dataset.variables.values():
        variable.encoding = {}
    return dataset
