"""Generated recordings to try the commands on."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from attractorlab.caching.store import replacing
from attractorlab.checks.errors import InputError
from attractorlab.signals.catalogue import SMALL_START, SPROTT
from attractorlab.signals.flow import Flow
from attractorlab.signals.integrate import integrate
from attractorlab.statistics.randomness import stream

KNOWN, UNSEEN = "BFKM", "Q"
RATE, NOISE = 1000, 0.05
_TRAINING, _SAMPLES = 5, 2000
STEP_AT, _RUN = 30_000, 50_000


def write_example(folder: Path) -> list[Path]:
    """Labelled signals of four Sprott flows, new ones of those and a fifth, and a run of flow M
    in which a parameter falls by 1%."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: is already there; name a new or empty folder")
    flows = {name: SPROTT[name] for name in KNOWN + UNSEEN}
    signals = integrate(flows, (_TRAINING + 1) * _SAMPLES).reshape(len(flows), -1, _SAMPLES)
    files = {}
    for name, (*training, new) in zip(flows, signals, strict=True):
        files[f"new/{'unseen' if name == UNSEEN else 'sprott'}_{name}.csv"] = new
        for number, signal in enumerate(training if name in KNOWN else [], 1):
            files[f"labelled/{name}/run{number}.csv"] = signal
    stepped = {
        f"gain {gain}": Flow(
            equations={"x": "-z", "y": "-x*x-y", "z": f"1.7+{gain}*x+y"}, start=SMALL_START
        )
        for gain in (1.7, 1.683)
    }
    before, after = integrate(stepped, _RUN)
    files["long_run.csv"] = np.concatenate([before[:STEP_AT], after[STEP_AT:]])
    for name, signal in files.items():
        _write(
            folder / name, signal + NOISE * signal.std() * stream(0, name).normal(size=len(signal))
        )
    return [folder / name for name in files]


def _write(path: Path, signal: NDArray[np.float64]) -> None:
    table = np.column_stack([np.arange(len(signal)) / RATE, signal])
    with replacing(path) as draft:
        np.savetxt(draft, table, ["%.3f", "%.5f"], ",", header="time (s),x", comments="")
