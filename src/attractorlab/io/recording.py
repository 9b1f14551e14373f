"""Reading a recording from a file of any format."""

import warnings
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from attractorlab.checks.errors import InputError
from attractorlab.io.assembly import assemble
from attractorlab.io.contents import too_short
from attractorlab.io.samples import Recording as Recording
from attractorlab.io.settings import ReadingSettings, reading_settings
from attractorlab.io.suffixes import format_of, refuse_unless_file

if TYPE_CHECKING:
    import xarray as xr


class ReadingWarning(UserWarning):
    """An option overrode what the file says."""


def read_recording(
    path: str | Path,
    *,
    channels: str | int | Sequence[str | int] | None = None,
    rate: float | None = None,
    **options: Any,
) -> "xr.DataArray":
    """Read the signals in a file: text, a workbook, sound, MATLAB, HDF5, EDF, TDMS and others.

    Parameters
    ----------
    path
        The file. One that is ambiguous is refused, and the message names the option to give.
    channels
        The signals to use, each by name, pattern (``"*_DE_time"``) or position from 1.
    rate
        Samples a second. It overrides the file, with a ``ReadingWarning`` if they differ.
    **options
        ``time``, ``time_unit``, ``dates``, ``key``, ``layout``, ``header``, ``skip``,
        ``separator``, ``decimal``, ``missing`` and ``sheet``, as in docs/files.md.

    Returns
    -------
    xarray.DataArray
        Over ``time`` and ``channel``. ``time`` is in seconds where the file has times or a rate,
        and counts samples otherwise; a file with dates also gives the coordinate ``date``,
        and one with gaps the coordinate ``sample``.
        ``attrs`` holds ``rate`` if it is known, ``missing`` (the samples left out as gaps) and
        ``reading`` (what was taken, in a line). A UCR file has a channel for each series, and
        their labels in the coordinate ``label``.

    Examples
    --------
    >>> run = al.read_recording("log.csv", channels="*_DE_time", time_unit="ms")  # doctest: +SKIP
    >>> run.attrs["rate"], run.sizes["time"]  # doctest: +SKIP
    """
    reading = reading_settings(channels=channels, rate=rate, **options)
    recording = read_signals(Path(path), reading)
    if recording.overruled:
        warnings.warn(f"{path}: read {recording.summary}", ReadingWarning, stacklevel=2)
    return as_array(recording)


def read_signals(path: Path, reading: ReadingSettings) -> Recording:
    try:
        refuse_unless_file(path)
        if path.stat().st_size == 0:
            raise too_short(path, "is empty")
        # Each adapter imports its own libraries, so a file costs only those of its format.
        adapter = import_module(f"attractorlab.io.formats.{format_of(path)}")
        contents = adapter.read(path, reading)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}") from error
    return assemble(str(path), contents, reading)


def as_array(recording: Recording) -> "xr.DataArray":
    import pandas as pd
    import xarray as xr

    # Series of a set may differ in length, and keep the NaN that pads them.
    gaps = np.zeros(recording.values.shape[1], bool) if recording.labels else recording.gaps
    kept = ~gaps if gaps.any() else slice(None)
    seconds = recording.times(kept)
    time = pd.RangeIndex(len(gaps))[kept] if seconds is None else pd.Index(seconds, copy=False)
    about = {"long_name": "sample"} if seconds is None else {"long_name": "time", "units": "s"}
    coordinates: dict[str, Any] = {
        "time": ("time", time, about),
        "channel": ("channel", recording.channels, {"long_name": "channel"}),
    }
    if gaps.any():
        coordinates["sample"] = ("time", np.flatnonzero(~gaps), {"long_name": "sample in the file"})
    if recording.dated:
        coordinates["date"] = ("time", recording.moments(kept), {"long_name": "date and time"})
    if recording.labels and any(recording.labels):
        coordinates["label"] = ("channel", recording.labels, {"long_name": "label"})
    attributes = {
        "long_name": "signal",
        "source": recording.source,
        "missing": int(gaps.sum()),
        "reading": recording.summary,
    } | ({"rate": recording.rate} if recording.rate else {})
    values = recording.values[:, kept].T
    return xr.DataArray(values, coordinates, ("time", "channel"), "signal", attributes)
