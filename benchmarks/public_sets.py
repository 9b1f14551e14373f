"""The public data sets: ATTRACTORLAB_SETS names a folder of .npz files.

Each holds X_train, y_train, X_test and y_test, and may hold the groups g_train.
"""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.compare import Row

SETS = Path(os.environ.get("ATTRACTORLAB_SETS", Path(__file__).parents[2] / "shared/data/sets"))
ARCHIVE = ["refrigeration_devices", "small_kitchen_appliances", "worms", "eog_horizontal"]
ARCHIVE += ["natops", "racket_sports", "handwriting", "libras"]
STATIONARY = ["acsf1", "bonn_eeg", "cwru_crossload", "fsdd_speaker", "heart_sounds", "pig_cvp"]
NOT_FOUND = Row(f"public sets: none in {SETS}", "", "", "", "not run", "", False)


class Split(NamedTuple):
    X_train: np.ndarray
    y_train: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    g_train: np.ndarray | None = None


def public_sets() -> dict[str, Split]:
    paths = sorted(SETS.glob("*.npz"))
    return {path.stem: Split(*map(np.load(path).get, Split._fields)) for path in paths}


def error_row(work: str, against: str, ours: float, theirs: float, most: float | None) -> Row:
    result = f"{ours / theirs:.2f} of its errors" if theirs else ""
    target = ("", True) if most is None else (f"≤ {most:.3f}", ours <= most)
    return Row(work, against, f"{ours:.3f}", f"{theirs:.3f}", result, *target)
