"""``read_recording``, which must find a file's layout, beside pandas told the layout."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from attractorlab.io.recording import read_recording
from benchmarks.compare import Row, best_time, speed_row

ROWS = 2_000_000
_BLOCK = 50_000


def _row(path: Path, work: str, separator: str, decimal: str) -> Row:
    volts = np.random.default_rng(0).normal(size=(_BLOCK, 2))
    ends = [f"{separator}{a:.6f}{separator}{b:.6f}\r\n" for a, b in volts]
    with path.open("w", newline="") as file:
        file.write(separator.join(["time", "a", "b\r\n"]))
        for first in range(0, ROWS, _BLOCK):
            lines = (f"{(first + at) / 1000:.3f}{end}" for at, end in enumerate(ends))
            file.write("".join(lines).replace(".", decimal))
    ours, recording = best_time(partial(read_recording, path))
    theirs, table = best_time(partial(pd.read_csv, path, sep=separator, decimal=decimal))
    np.testing.assert_array_equal(recording, table[["a", "b"]])
    # pandas' C parser does the work on both sides, so the aim is to add little to it.
    return speed_row(work, "pandas.read_csv, told the layout", ours, theirs, 0.7, "s")


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "recording.csv")
        yield _row(path, f"reading {ROWS:,} rows of CSV", ",", ".")
        yield _row(path, "the same with semicolons and decimal commas", ";", ",")
