"""LabVIEW measurement files: text in segments, each of which may repeat the header."""

import re
from collections.abc import Callable, Iterator

import numpy as np

from attractorlab.io.contents import Contents

# A row of data starts with a number, or with the empty cell of an X that was not saved.
_NOT_DATA = re.compile(r"(?<![^\r\n])(?![\t,]*(?:[+-]?[\d.]|NaN|-?Inf))[^\r\n]+")
_COLUMN_NAMES = re.compile(r"[\r\n]X_Value[^\r\n]*")


def is_lvm(head: str) -> bool:
    return head.startswith("LabVIEW Measurement")


def rewriter(head: str) -> Callable[[Iterator[str]], Iterator[str]] | None:
    """What empties the lines of every header but the first."""
    names = is_lvm(head) and _COLUMN_NAMES.search(head)
    if not names:
        return None

    def rewrite(blocks: Iterator[str]) -> Iterator[str]:
        steps = set()
        for number, block in enumerate(blocks):
            kept = 0 if number else names.end()
            steps |= set(re.findall(r"Delta_X[\t,]+([^\t\r\n]+)", block))
            # Segments at another rate keep their headers, and so are refused by line.
            rest = _NOT_DATA.sub("", block[kept:]) if len(steps) < 2 else block[kept:]
            yield block[:kept] + rest

    return rewrite


def join_segments(contents: Contents) -> None:
    """Each channel may have its own X_Value, and each segment's may start afresh."""
    for name in [name for name in contents.columns if name.startswith("X_Value")]:
        contents.clocks.add(name)
        if (np.diff(contents.columns[name]) < 0).any():
            del contents.columns[name]
            contents.left_out[name] = "times within segments"
    contents.only_signals = True
