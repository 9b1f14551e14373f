"""A labelled set of recordings: a folder, a label sheet or a UCR file."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attractorlab.checks.errors import InputError
from attractorlab.checks.series import LEAST_LENGTH
from attractorlab.io.contents import unnamed
from attractorlab.io.groups import NO_GROUPS
from attractorlab.io.listing import list_labelled
from attractorlab.io.recording import Recording, as_array, read_signals
from attractorlab.io.rows import read_ucr
from attractorlab.io.settings import ReadingSettings, reading_settings
from attractorlab.io.suffixes import FORMATS
from attractorlab.io.tables.layout import NoNumbersError

if TYPE_CHECKING:
    import xarray as xr

_FORMS = (
    "a folder with a subfolder for each label, a sheet with the columns file and label, or a UCR "
    "file with a label and a series in each row"
)


@dataclass(frozen=True)
class LabelledSet:
    """Recordings with their labels and groups. Files are read only when they are asked for."""

    names: list[str]
    labels: list[str]
    groups: list[str] | None
    grouped_by: str | None  # completes "grouped by …"
    readers: list[Callable[[], Recording]] = field(repr=False)  # each reads one, afresh
    files: list[Path] = field(repr=False)  # all that the set is read from
    skipped: list[Path] = field(repr=False)  # files in the folder that are no part of it

    @cached_property
    def recordings(self) -> "list[xr.DataArray]":
        """Every recording, as ``read_recording`` gives it."""
        return [as_array(read()) for read in self.readers]


def read_labelled(path: str | Path, *, groups: str | None = None, **options: Any) -> LabelledSet:
    """Read a labelled set, as ``attractorlab fit`` does.

    Parameters
    ----------
    path
        A folder with a subfolder for each label, a sheet of files and labels, or a UCR file.
    groups
        The sheet's column that says which recordings come from one subject or machine, or
        ``"none"``. By default it is a column with a name such as ``subject`` or ``bearing``, or
        the subfolders of each label. Another column that might hold groups is asked about.
    **options
        Those of ``read_recording``, for every file.

    Returns
    -------
    LabelledSet
        With ``recordings``, ``labels``, ``groups`` (None if there are none) and ``names``.

    Examples
    --------
    >>> data = al.read_labelled("demo/labelled")  # doctest: +SKIP
    >>> al.FingerprintClassifier().fit(data.recordings, data.labels, data.groups)  # doctest: +SKIP
    """
    path, reading = Path(path), reading_settings(**options)
    listing = list_labelled(path, groups)
    if listing is None:
        if groups not in (None, NO_GROUPS):
            raise InputError(f"{path}: is no label sheet, so it has no column {groups!r}")
        return _series_in(path, reading)
    files = [entry.path for entry in listing.entries]
    return LabelledSet(
        [str(file) for file in files],
        [entry.label for entry in listing.entries],
        [str(entry.group) for entry in listing.entries] if listing.grouped_by else None,
        listing.grouped_by,
        [partial(read_signals, file, reading) for file in files],
        [listing.sheet or path, *files],
        listing.skipped,
    )


def _series_in(path: Path, reading: ReadingSettings) -> LabelledSet:
    if FORMATS.get(path.suffix.lower(), "text") not in ("text", "series"):
        raise InputError(f"{path}: is not {_FORMS}")
    try:
        rows = read_ucr(path, reading.decimal)
    except NoNumbersError as error:
        raise InputError(f"{path}: is not {_FORMS}") from error
    if rows[0][1].shape[1] < LEAST_LENGTH:
        raise InputError(f"{path}: names no file that is here, and is not {_FORMS}")
    names = [f"{path}, series {number}" for number in range(1, len(rows) + 1)]
    readers: list[Callable[[], Recording]] = [
        partial(Recording, name, values, [unnamed(n + 1) for n in range(len(values))], reading.rate)
        for name, (_, values) in zip(names, rows, strict=True)
    ]
    return LabelledSet(names, [label for label, _ in rows], None, None, readers, [path], [])
