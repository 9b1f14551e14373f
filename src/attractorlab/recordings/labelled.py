"""A labelled set of recordings: a folder, a label sheet or a UCR file."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from attractorlab.checks.errors import InputError
from attractorlab.checks.series import LEAST_LENGTH
from attractorlab.io.contents import unnamed
from attractorlab.io.listing import list_labelled
from attractorlab.io.rows import read_ucr
from attractorlab.io.settings import ReadingSettings
from attractorlab.io.signals import Recording
from attractorlab.io.suffixes import FORMATS
from attractorlab.io.tables.layout import NoNumbersError
from attractorlab.recordings.measuring import Source

_FORMS = (
    "a folder with a subfolder for each label, a sheet with the columns file and label, or a UCR "
    "file with a label and a series in each row"
)


class LabelledSet(NamedTuple):
    sources: list[Source]
    labels: list[str]
    files: list[Path]
    skipped: list[Path]


def read_labelled(path: Path, reading: ReadingSettings) -> LabelledSet:
    if listing := list_labelled(path, "none"):
        files, labels, _ = map(list, zip(*listing.entries, strict=True))
        sources = [Source.of_file(file, reading) for file in files]
        return LabelledSet(sources, labels, [path, *files], listing.skipped)
    if FORMATS.get(path.suffix.lower(), "text") not in ("text", "series"):
        raise InputError(f"{path}: is not {_FORMS}")
    try:
        rows = read_ucr(path, reading.decimal)
    except NoNumbersError as error:
        raise InputError(f"{path}: is not {_FORMS}") from error
    if rows[0][1].shape[1] < LEAST_LENGTH:
        raise InputError(f"{path}: names no file that is here, and is not {_FORMS}")
    sources = []
    for number, (_, values) in enumerate(rows, 1):
        channels = [unnamed(at + 1) for at in range(len(values))]
        name = f"{path}, series {number}"
        sources.append(Source(partial(Recording, name, values, channels, reading.rate)))
    return LabelledSet(sources, [label for label, _ in rows], [path], [])
