"""Which reader takes which file."""

from pathlib import Path

from attractorlab.checks.errors import InputError
from attractorlab.io.binary import read_matlab, read_netcdf, read_numpy
from attractorlab.io.contents import Contents, too_short
from attractorlab.io.settings import ReadingSettings
from attractorlab.io.sound import read_sound
from attractorlab.io.suffixes import FORMATS, refuse_unless_file
from attractorlab.io.text import read_series, read_text

_READERS = {
    "text": read_text,
    "sound": read_sound,
    "numpy": read_numpy,
    "netcdf": read_netcdf,
    "matlab": read_matlab,
    "series": read_series,
}


def read_contents(path: Path, reading: ReadingSettings) -> Contents:
    """A file with an unknown ending is tried as text."""
    try:
        refuse_unless_file(path)
        if path.stat().st_size == 0:
            raise too_short(path, "is empty")
        return _READERS[FORMATS.get(path.suffix.lower(), "text")](path, reading)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}") from error
