"""Moved to io.labelled."""

from pathlib import Path
from typing import Any

from attractorlab.io.labelled import read_labelled


def read_ucr(path: Path, decimal: str | None = None) -> list[tuple[str, Any]]:
    data = read_labelled(path, decimal=decimal)
    return [(label, read().values) for label, read in zip(data.labels, data.readers, strict=True)]
