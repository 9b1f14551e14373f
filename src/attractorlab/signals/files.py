"""Sections of signals from the user's files."""

from collections.abc import Mapping

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from attractorlab.checks.errors import InputError
from attractorlab.checks.series import same_rate
from attractorlab.io.rate import PAUSE
from attractorlab.io.recording import read_recording
from attractorlab.signals.settings import SignalFile
from attractorlab.signals.time_series import fitting_stride


def _gaps(recording: xr.DataArray) -> NDArray[np.intp]:
    """The samples that follow missing values, or a pause in the file's times."""
    broken = np.diff(recording.coords.get("sample", range(len(recording)))) > 1
    steps = np.diff(recording.time.values) * recording.attrs.get("rate", 0)
    if np.median(steps) > 0.5:  # or else times are stamped by the packet, and say nothing of it
        broken |= steps > PAUSE
    return np.flatnonzero(broken) + 1


def read_signal_files(
    files: Mapping[str, SignalFile], count: int, length: int
) -> dict[str, NDArray[np.float64]]:
    """Each file's sections, end to end. Different rates alone would tell the files apart."""
    signals, rates = {}, {}
    for name, file in files.items():
        options = file.model_dump(exclude={"path", "channel", "keep_every"})
        options["channels"] = file.channel or file.channels
        recording = read_recording(file.path, **options)
        signals[name] = _sections(name, file, recording, count, length).ravel()
        if file.keep_every is None and "rate" in recording.attrs:
            rates[name] = recording.attrs["rate"]
    if rates and not same_rate(min(rates.values()), max(rates.values())):
        slowest, *_, fastest = sorted(rates, key=rates.__getitem__)
        raise InputError(
            f"signals.files: {slowest} is at {rates[slowest]:g} Hz and {fastest} at "
            f"{rates[fastest]:g} Hz, which alone would tell them apart. Resample one, or give it "
            "a keep_every (1 keeps every sample)"
        )
    return signals


def _sections(
    name: str, file: SignalFile, recording: xr.DataArray, count: int, length: int
) -> NDArray[np.float64]:
    """The first ``count`` sections (section, time) that span no gap."""
    where = f"signals.files.{name}: {file.path}"
    if len(channels := recording.channel.values) > 1:
        raise InputError(
            f"{where} has several channels; set channel to one of {', '.join(channels)}"
        )
    values = recording.values[:, 0].astype(float)
    values = values[: np.isfinite(values).sum()]  # the shorter rows of a set are padded
    runs = np.split(values, _gaps(recording))
    longest = max(runs, key=len)
    keep_every = fitting_stride(longest) if file.keep_every == "auto" else file.keep_every or 1
    if keep_every is None:
        raise InputError(f"{where} is too short or too smooth for keep_every: auto; give a number")
    thinned = (run[::keep_every] for run in runs)
    sections = np.vstack(
        [run[: len(run) // length * length].reshape(-1, length) for run in thinned]
    )
    if len(sections) < count:
        how = f", keeping every {keep_every}" if keep_every > 1 else ""
        how += " between its gaps" if len(runs) > 1 else ""
        raise InputError(
            f"{where} has {len(recording):,} samples, which make {len(sections)} of the {count} "
            f"sections of {length:,}{how}: lower signals.sections or signals.section_length"
        )
    if not (spans := np.ptp(sections[:count], axis=1)).all():
        raise InputError(f"{where} is constant throughout section {spans.argmin()}")
    return sections[:count]
