"""What a result was made from: the digests of files, and the versions of libraries."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

# Those whose version can change a number or a picture.
LIBRARIES = (
    *("numpy", "scipy", "numba", "llvmlite", "pandas", "xarray", "netCDF4", "matplotlib"),
    "scikit-learn",
)


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in LIBRARIES}


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _digest_of_version(path: Path, version: tuple[int, ...]) -> str:
    return file_digest(path)


def present_digest(path: Path) -> str:
    """``file_digest``, which reads the file again only if it has been written to."""
    status = path.stat()
    return _digest_of_version(path, (status.st_ino, status.st_size, status.st_ctime_ns))
