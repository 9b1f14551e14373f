"""NumPy's .npy and .npz files. Pickles are refused, since they can run code."""

from pathlib import Path

import numpy as np

from attractorlab.io.contents import Contents, parsing, refuse_too_large
from attractorlab.io.formats.variables import pick_signals, variables_in
from attractorlab.io.settings import ReadingSettings


def read(path: Path, reading: ReadingSettings) -> Contents:
    with parsing(path, "NumPy"):
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if not isinstance(loaded, np.ndarray):
            with loaded as archive:
                refuse_too_large(path, sum(member.file_size for member in archive.zip.infolist()))
                loaded = dict(archive)
        return pick_signals(path, variables_in("", loaded), reading)
