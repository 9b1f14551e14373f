"""Which format a file's name says that it has."""

from pathlib import Path

from attractorlab.checks.errors import InputError

FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".dat", ".asc", ".tab", ".lvm"), "text"),
    **dict.fromkeys((".wav", ".flac", ".aif", ".aiff"), "sound"),
    **dict.fromkeys((".npy", ".npz"), "numpy"),
    **dict.fromkeys((".nc", ".nc4", ".cdf"), "netcdf"),
    ".mat": "matlab",
    ".ts": "series",
}
WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


def refuse_unless_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"{path}: {'is not a file' if path.exists() else 'no such file'}")
    if path.suffix.lower() in WORKBOOKS:
        raise InputError(f"{path}: workbooks are not read; save the sheet as CSV")
