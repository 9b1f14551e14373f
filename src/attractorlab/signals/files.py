"""Sections of a signal from one of the user's files."""

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.errors import InputError
from attractorlab.io.recording import read_recording
from attractorlab.signals.sample_rate import fitting_stride
from attractorlab.signals.settings import SignalFile


def read_sections(name: str, file: SignalFile, count: int, length: int) -> NDArray[np.float64]:
    """The first ``count`` sections (section, time) that span no gap."""
    where = f"signals.files.{name}: {file.path}"
    recording = read_recording(file.path, channels=file.channel)
    if len(channels := recording.channel.values) > 1:
        raise InputError(
            f"{where} has several channels; set channel to one of {', '.join(channels)}"
        )
    intervals = np.diff(recording.time.values)
    gaps = np.flatnonzero(intervals > 1.5 * np.median(intervals if len(intervals) else 0)) + 1
    runs = np.split(recording.values[:, 0].astype(float), gaps)
    keep_every = (
        fitting_stride(max(runs, key=len)) if file.keep_every == "auto" else file.keep_every
    )
    if keep_every is None:
        raise InputError(f"{where} is too short or too smooth for keep_every: auto; give a number")
    thinned = (run[::keep_every] for run in runs)
    sections = np.vstack(
        [run[: len(run) // length * length].reshape(-1, length) for run in thinned]
    )
    if len(sections) < count:
        how = f", keeping every {keep_every}" * (keep_every > 1) + " between its gaps" * (
            len(runs) > 1
        )
        raise InputError(
            f"{where} has {len(recording):,} samples, which make {len(sections)} of the {count} "
            f"sections of {length:,}{how}: lower signals.sections or signals.section_length"
        )
    if not (spans := np.ptp(sections[:count], axis=1)).all():
        raise InputError(f"{where} is constant throughout section {spans.argmin()}")
    return sections[:count]
