"""Which reader takes which file."""

from pathlib import Path

from attractorlab.errors import InputError
from attractorlab.recordings.readers.binary import read_matlab, read_netcdf, read_numpy
from attractorlab.recordings.readers.contents import Contents, too_short
from attractorlab.recordings.readers.sound import read_sound
from attractorlab.recordings.readers.text import read_series, read_text
from attractorlab.recordings.settings import ReadingSettings

READERS = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".dat", ".asc", ".tab", ".lvm"), read_text),
    **dict.fromkeys((".wav", ".flac", ".aif", ".aiff"), read_sound),
    **dict.fromkeys((".npy", ".npz"), read_numpy),
    **dict.fromkeys((".nc", ".nc4", ".cdf"), read_netcdf),
    ".mat": read_matlab,
    ".ts": read_series,
}
WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


def refuse_unless_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path}: {'is not a file' if path.exists() else 'no such file'}")
    if path.suffix.lower() in WORKBOOKS:
        raise InputError(f"{path}: workbooks are not read; save the sheet as CSV")


def read_contents(path: Path, reading: ReadingSettings) -> Contents:
    """A file with an unknown ending is tried as text."""
    try:
        refuse_unless_file(path)
        if path.stat().st_size == 0:
            raise too_short(path, "is empty")
        return READERS.get(path.suffix.lower(), read_text)(path, reading)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}") from error
