"""The files of a labelled set, from a folder or a label sheet."""

import re
from pathlib import Path
from typing import NamedTuple

from attractorlab.checks.errors import InputError
from attractorlab.io.sheet import read_sheet
from attractorlab.io.suffixes import FORMATS, refuse_unless_file
from attractorlab.io.tables.text import open_text

_NOTES = re.compile(r"(?i)(read_?me|notes?|licen[cs]e|changelog|metadata|info|labels?)")
_SHEETS = (".csv", ".tsv", ".txt")


class Entry(NamedTuple):
    path: Path
    label: str


class Listing(NamedTuple):
    entries: list[Entry]
    skipped: list[Path]  # visible files that are not recordings, or have no label


def list_labelled(path: Path) -> Listing | None:
    """The set that a folder or a label sheet describes; None for a file that names no others."""
    try:
        if path.is_dir():
            return _list_folder(path)
        refuse_unless_file(path)
        pairs = read_sheet(path) if path.suffix.lower() != ".ts" else None
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from error
    # Sorted, so that the order of a sheet's rows changes nothing.
    return Listing(sorted(Entry(*pair) for pair in pairs), []) if pairs else None


def labelled_files(path: Path) -> list[Entry]:
    """The files that the config's ``recordings`` names."""
    listing = list_labelled(path)
    if listing is None:
        raise InputError(f"recordings: {path} must be a folder, or a sheet of files and labels")
    if len({entry.label for entry in listing.entries}) < 2:
        raise InputError(f"recordings: {path} has one label, and telling labels apart needs two")
    return listing.entries


def _list_folder(folder: Path) -> Listing:
    children = _visible(folder)
    for sheet in children:
        is_sheet = sheet.suffix.lower() in _SHEETS and "label" in sheet.stem.lower()
        if is_sheet and sheet.is_file() and (listing := list_labelled(sheet)):
            return listing
    entries, skipped = [], [path for path in children if not path.is_dir()]
    for subfolder in filter(Path.is_dir, children):
        for file in _files_under(subfolder):
            if _is_recording(file):
                entries.append(Entry(file, subfolder.name))
            else:
                skipped.append(file)
    if not entries:
        raise InputError(
            f"{folder}: needs a subfolder of recordings for each label, or a sheet labels.csv "
            "with the columns file and label"
        )
    return Listing(entries, skipped)


def _visible(folder: Path) -> list[Path]:
    hidden = (".", "~$", "__MACOSX", "@eaDir", "Thumbs.db", "desktop.ini")
    return sorted(path for path in folder.iterdir() if not path.name.startswith(hidden))


def _files_under(folder: Path) -> list[Path]:
    children = _visible(folder)
    return [file for c in children for file in (_files_under(c) if c.is_dir() else [c])]


def _is_recording(file: Path) -> bool:
    """An empty or damaged recording counts as one, so that it is reported and not passed over."""
    suffix = file.suffix.lower()
    if suffix not in FORMATS or (suffix in _SHEETS and _NOTES.fullmatch(file.stem)):
        return False
    if suffix != ".txt" or not 0 < file.stat().st_size < 2**15:
        return True
    with open_text(file) as text:
        lines = [line for line in text if line.strip()]
    prose = [line for line in lines if re.search(r"[^\W\d]{2,} [^\W\d]{2,}", line)]
    numeric = [line for line in lines if not re.search(r"[^\W\d]{2,}", line)]
    return len(prose) <= len(numeric)
