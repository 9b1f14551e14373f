"""The figures as the report embeds them."""

import base64
import re
import struct
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

_DOTS_AN_INCH = 200


class EmbeddedFigure(NamedTuple):
    folder: str
    name: str  # as the claims cite it: folder/stem
    anchor: str
    number: int | None  # in the paper, if it is one of the paper's
    title: str
    paragraphs: list[str]
    files: dict[str, str]  # by suffix, in base64
    width: int
    height: int

    @property
    def inches(self) -> float:
        return self.width / _DOTS_AN_INCH

    @property
    def short(self) -> str:
        return f"Fig. {self.number}" if self.number else self.title


def _embedded(folder: str, stem: str, files: dict[str, Path]) -> EmbeddedFigure:
    title, *paragraphs = files.pop("txt").read_text(encoding="utf-8").splitlines()
    number = re.fullmatch(r"fig(\d+)", stem) if folder in ("carroll", "li_nara") else None
    contents = {suffix: path.read_bytes() for suffix, path in files.items()}
    return EmbeddedFigure(
        folder,
        f"{folder}/{stem}",
        f"{folder}-{stem}",
        int(number[1]) if number else None,
        title,
        paragraphs,
        {suffix: base64.b64encode(content).decode() for suffix, content in contents.items()},
        *struct.unpack(">II", contents["png"][16:24]),
    )


def embedded_figures(paths: Iterable[Path]) -> dict[str, EmbeddedFigure]:
    """By name and in its order, from each figure's picture, PDF, caption and numbers."""
    files: dict[tuple[str, str], dict[str, Path]] = defaultdict(dict)
    for path in paths:
        files[path.parent.name, path.stem][path.suffix[1:]] = path
    figures = (_embedded(*name, files[name]) for name in sorted(files))
    return {figure.name: figure for figure in figures}
