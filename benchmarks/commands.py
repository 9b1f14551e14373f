"""The peak memory of ``attractorlab fit``, and the time of ``identify`` on small files.

ATTRACTORLAB_RELEASED may name a checkout of the released version, with its .venv, to compare with.
Run it first or alone, since a child's peak memory starts from its parent's.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from attractorlab.statistics.randomness import stream
from benchmarks.compare import Row, speed_row
from benchmarks.processes import cost_of

COMMAND = Path(sys.executable).with_name("attractorlab")
LABELS = 4


def _write(folder: Path, files: int, samples: int, channels: int, suffix: str) -> list[Path]:
    paths = [folder / str(number % LABELS) / f"{number}{suffix}" for number in range(files)]
    for number, path in enumerate(paths):
        noise = stream(0, "noise", number).normal(size=(samples, channels))
        signal = lfilter([1], [1, -0.2 * (number % LABELS)], noise, axis=0).astype(np.float32)
        path.parent.mkdir(parents=True, exist_ok=True)
        if suffix == ".npy":
            np.save(path, signal)
        else:
            np.savetxt(path, signal, "%.5f", header="x", comments="")
    return paths


def _run(*words: str | Path, command: Path = COMMAND) -> tuple[float, float]:
    """The CPU seconds and the peak megabytes."""
    return cost_of(command, *words)[1:]


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        saving = "-o", folder / "model.nc", "--no-plot"
        data = (
            sum(path.stat().st_size for path in _write(folder / "wide", 480, 8000, 8, ".npy")) / 1e6
        )
        peak, most = _run("fit", folder / "wide", *saving)[1], 500 + 4 * data
        work = f"fit, {data:.0f} MB in 480 files of 8 channels"
        yield Row(work, "", f"{peak:.0f} MB", "", "", f"≤ {most:.0f} MB", peak <= most)
        _write(folder / "few", 40, 1000, 1, ".csv")
        _run("fit", folder / "few", *saving)
        files = _write(folder / "many", 2000, 1000, 1, ".csv")
        one, every = (_run("identify", saving[1], *some)[0] for some in (files[:1], files))
        each = f"{1e3 * (every - one) / len(files):.1f} ms a file"
        work = "identify, 2,000 CSV files of 1,000 samples"
        yield Row(work, "one file", f"{every:.1f} s", f"{one:.1f} s", each, "", True)
        if checkout := os.environ.get("ATTRACTORLAB_RELEASED"):
            earlier, model = Path(checkout, ".venv/bin/attractorlab"), folder / "earlier.nc"
            _run("fit", folder / "few", "-o", model, "--no-plot", command=earlier)
            drawing = "--plot", str(folder / "timeline.png")
            for words in (["identify"], ["timeline", "--no-plot"], ["timeline", *drawing]):
                sides = (saving[1], COMMAND), (model, earlier)
                turns = [
                    [_run(*words, m, files[0], command=c)[0] for m, c in sides] for _ in range(5)
                ]
                ours, theirs = np.min(turns, axis=0)
                work = f"{' '.join(words[:2])} on a small file, start included"
                yield speed_row(work, "the released version", ours, theirs, 2, "s")
