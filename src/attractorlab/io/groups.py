"""Which recordings of a labelled set come from the same unit, such as one subject or bearing."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from attractorlab.checks.errors import InputError

NO_GROUPS = "none"
_UNITS = re.compile(
    r"(group|subject|subj|speaker|bearing|patient|participant|person|individual|user|animal"
    r"|specimen|machine|device|unit|session|batch)s?(id|no|nr|number|name)?"
)
_REMARKS = re.compile(r"(note|comment|remark|description)s?")


class Groups(NamedTuple):
    names: list[str]  # one for each recording
    source: str  # completes "grouped by …"


def from_columns(
    sheet: Path, spare: Mapping[str, list[str]], labels: Sequence[str], wanted: str | None
) -> Groups | None:
    """The groups in a sheet's spare columns. One that only might hold groups is asked about."""
    if wanted == NO_GROUPS:
        return None
    if wanted is None:
        name = _evident_column(sheet, spare, labels)
        if name is None:
            return None
    else:
        name = next((name for name in spare if _key(name) == _key(wanted)), None)
        if name is None:
            others = ", ".join(map(repr, spare)) or "none"
            raise InputError(f"{sheet}: has no column {wanted!r} for groups; spare are: {others}")
    if "" in spare[name]:
        raise InputError(
            f"{sheet}: entry {spare[name].index('') + 1} has no {name!r}. Give every file one, "
            f"or set the option groups to {NO_GROUPS}"
        )
    return Groups(spare[name], f"the column {name!r}")


def from_subfolders(
    folder: Path,
    files: Sequence[Path],
    labels: Sequence[str],
    subfolders: Sequence[str],
    wanted: str | None,
) -> Groups | None:
    """One subfolder name under two labels is one group. A loose file is a group of its own."""
    if wanted == NO_GROUPS:
        return None
    if wanted is not None:
        raise InputError(
            f"{folder}: has no label sheet with a column {wanted!r}; its groups are the subfolders "
            f"of each label, unless the option groups is {NO_GROUPS}"
        )
    divisions = {(label, name) for label, name in zip(labels, subfolders, strict=True) if name}
    if len(divisions) == len({label for label, _ in divisions}):
        return None  # no label is divided, as in healthy/csv/ and worn/csv/
    names = [name or str(file) for name, file in zip(subfolders, files, strict=True)]
    return Groups(names, "subfolder")


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _evident_column(
    sheet: Path, spare: Mapping[str, list[str]], labels: Sequence[str]
) -> str | None:
    varied = [name for name, cells in spare.items() if len({*cells} - {""}) > 1]
    named = [name for name in varied if _UNITS.fullmatch(_key(name))]
    named = [name for name in named if _key(name).startswith("group")] or named
    if len(named) == 1:
        return named[0]
    possible = named or [name for name in varied if _might_group(name, spare[name], labels)]
    if possible:
        raise InputError(
            f"{sheet}: does {' or '.join(map(repr, possible))} say which recordings come from the "
            "same subject or machine? Those must be tested together, or the accuracy is too high. "
            f"Set the option groups (--groups) to that column's name, or to {NO_GROUPS}"
        )
    return None


def _might_group(name: str, cells: list[str], labels: Sequence[str]) -> bool:
    """Whether every file has a value, values recur, and they are not the labels in other words."""
    divides_a_label = len(set(zip(labels, cells, strict=True))) > len(set(labels))
    recurs = 2 * len(set(cells)) <= len(cells)
    return all(cells) and recurs and divides_a_label and not _REMARKS.fullmatch(_key(name))
