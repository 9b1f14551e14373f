"""Files on disk: written whole or not at all, and netCDF that says what made it."""

import math
import os
import re
import subprocess
import sys
import tempfile
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attractorlab import __version__
from attractorlab.caching.identity import library_versions
from attractorlab.checks.errors import InputError
from attractorlab.checks.text import is_unicode

if TYPE_CHECKING:
    import xarray as xr

# HDF5's locks fail on some cluster file systems, and a renamed file needs none.
os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")

# The netCDF and HDF5 libraries crash when two threads enter them, even for different files.
HDF5_LOCK = threading.RLock()

# HDF5 may hang or crash on a damaged file, so a checksum that can be tested first follows its end.
_TRAILER, _TRAILER_BYTES = re.compile(rb"\nattractorlab crc32 ([0-9a-f]{8})\n"), 29
# A file without one is first read by another process, which is stopped if it spins.
_TRIAL_READ = """
import netCDF4, os, signal, sys
signal.setitimer(signal.ITIMER_VIRTUAL, 2 + os.path.getsize(sys.argv[1]) / 1e6)
with netCDF4.Dataset(sys.argv[1]) as file:
    for holder in (file, *file.variables.values()):
        vars(holder), holder is file or holder[...]
"""


def versions_in_words() -> str:
    libraries = (f"{name} {version}" for name, version in library_versions().items())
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


def _checksum(path: Path, length: int) -> int:
    checksum = 0
    with path.open("rb") as file:
        for start in range(0, length, 2**22):
            checksum = zlib.crc32(file.read(min(2**22, length - start)), checksum)
    return checksum


def _hdf5_length(start: bytes) -> int | None:
    """The end-of-file address in an HDF5 superblock (format specification, section II.A)."""
    if not start.startswith(b"\x89HDF\r\n\x1a\n") or len(start) < 52:
        return None
    offset = {0: 40, 1: 44}.get(start[8], 28)  # by the superblock's version
    return int.from_bytes(start[offset : offset + 8], "little")


def _refuse_damage(path: Path) -> None:
    length = max(0, path.stat().st_size - _TRAILER_BYTES)
    with path.open("rb") as file:
        has_room_for_trailer = _hdf5_length(file.read(52)) == length
        file.seek(length)
        trailer = _TRAILER.fullmatch(file.read())
    if has_room_for_trailer and not trailer:
        raise InputError(f"{path}: is damaged (its end has been overwritten)")
    if trailer and int(trailer[1], 16) != _checksum(path, length):
        raise InputError(f"{path}: is damaged (its checksum does not match)")
    if not trailer:
        with _under_a_unicode_name(path) as name:
            trial = subprocess.run([sys.executable, "-Pc", _TRIAL_READ, name], capture_output=True)
        if trial.returncode:
            raise InputError(f"{path}: not a whole netCDF file (it is damaged, or of another kind)")


@contextmanager
def _under_a_unicode_name(path: Path) -> Iterator[Path]:
    """netCDF takes only names in UTF-8, so it reaches any other through a link."""
    if is_unicode(path.absolute()):
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        (link := Path(folder, "link.nc")).symlink_to(path.absolute())
        yield link


def write_netcdf(dataset: "xr.Dataset", path: Path) -> None:
    """With the library versions among its attributes."""
    try:
        with HDF5_LOCK, _under_a_unicode_name(path) as name:
            dataset.assign_attrs(versions=versions_in_words()).to_netcdf(name, engine="netcdf4")
    except UnicodeEncodeError as error:
        raise OSError(f"it would hold {error.object!a:.80}, which is not Unicode") from error
    except RuntimeError as error:
        # netCDF reports a failed write without the system's reason.
        raise OSError(f"{error} (is the disk full?)") from error
    trailer = b"\nattractorlab crc32 %08x\n" % _checksum(path, path.stat().st_size)
    with path.open("ab") as file:
        file.write(trailer)


def save(dataset: "xr.Dataset", path: str | Path) -> None:
    """Write netCDF, whole or not at all."""
    with replacing(path) as draft:
        write_netcdf(dataset, draft)


@contextmanager
def _reading(path: str | Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such file") from error
    except (OSError, RuntimeError) as error:
        raise InputError(f"{path}: not a whole netCDF file ({error})") from error


def load_arrays(path: str | Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """A netCDF file's variables and attributes, without the time that xarray takes to import."""
    import netCDF4
    import numpy as np

    with _reading(path):
        _refuse_damage(Path(path))
        with HDF5_LOCK, _under_a_unicode_name(Path(path)) as name, netCDF4.Dataset(name) as file:
            file.set_auto_maskandscale(False)
            # netCDF has no booleans, so xarray writes them as bytes with this attribute.
            arrays = {
                key: np.asarray(variable[...], vars(variable).get("dtype"))
                for key, variable in file.variables.items()
            }
            return arrays, dict(vars(file))


def load(path: str | Path, lazily_above: float = math.inf) -> "xr.Dataset":
    """Read a netCDF file. HDF5 records its own length, so a truncated one is refused.

    A file of more than ``lazily_above`` bytes stays open, and is read a slice at a time.
    """
    import xarray as xr

    with _reading(path):
        is_large = Path(path).stat().st_size > lazily_above and is_unicode(Path(path).absolute())
        if not is_large:
            _refuse_damage(Path(path))
        read = xr.open_dataset if is_large else xr.load_dataset
        with HDF5_LOCK, _under_a_unicode_name(Path(path)) as name:
            dataset = read(name, engine="netcdf4")
    for variable in dataset.variables.values():
        variable.encoding = {}
    dataset.encoding["source"] = str(Path(path).absolute())
    return dataset
