"""Opening a user's text file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from charset_normalizer import from_bytes

from attractorlab.checks.errors import InputError

MAX_TEXT_BYTES = 4 * 10**9
_SNIFFED_BYTES = 2**18
# In order of preference. Among all code pages, the one µ or ° of a table of numbers is anything.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """The file as text, with any line ends read as newlines and no byte-order mark."""
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise InputError(f"{path}: a text file may hold {MAX_TEXT_BYTES / 1e9:g} GB at most")
        with path.open("rb") as file:
            start = file.read(_SNIFFED_BYTES)
        matches = from_bytes(start, cp_isolation=_ENCODINGS, threshold=10)
        match = min(matches, key=lambda one: _ENCODINGS.index(one.encoding), default=None)
        if match is None or "\0" in str(match)[:1000]:
            raise InputError(f"{path}: is not text in UTF-8, UTF-16 or Windows-1252")
        encoding = "utf_8_sig" if match.encoding == "utf_8" else match.encoding
        with path.open(encoding=encoding, errors="replace") as text:
            yield text
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
