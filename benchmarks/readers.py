"""``read_recording``, which must find a file's layout, beside pandas told the layout."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from timeit import repeat

import numpy as np
import pandas as pd

from attractorlab.io.recording import read_recording
from benchmarks.compare import Row, best_time, speed_row

ROWS = 2_000_000
_BLOCK = 50_000
_PEER = "pandas.read_csv, told the layout"


def _long(path: Path, work: str, separator: str, decimal: str) -> Iterator[Row]:
    volts = np.random.default_rng(0).normal(size=(_BLOCK, 2))
    ends = [f"{separator}{a:.6f}{separator}{b:.6f}\r\n" for a, b in volts]
    with path.open("w", newline="") as file:
        file.write(separator.join(["time", "a", "b\r\n"]))
        for first in range(0, ROWS, _BLOCK):
            lines = (f"{(first + at) / 1000:.3f}{end}" for at, end in enumerate(ends))
            file.write("".join(lines).replace(".", decimal))
    read, told = (
        partial(read_recording, path),
        partial(pd.read_csv, path, sep=separator, decimal=decimal),
    )
    (ours, recording), (theirs, table) = best_time(read), best_time(told)
    np.testing.assert_array_equal(recording, table[["a", "b"]])
    # pandas' C parser does the work on both sides, but ours gives it several blocks at once.
    waits = [min(repeat(one, number=1, repeat=3)) for one in (read, told)]
    yield speed_row(work, _PEER, waits[0], waits[1], 1, "s")
    yield speed_row("the same in CPU time", _PEER, ours, theirs, 1, "s")


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "recording.csv")
        yield from _long(path, f"reading {ROWS:,} rows of CSV", ",", ".")
        yield from _long(path, "with semicolons and decimal commas", ";", ",")
