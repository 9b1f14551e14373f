"""A recording as a labelled array."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from attractorlab.io.settings import reading_settings
from attractorlab.io.signals import Recording, read_signals


def read_recording(
    path: str | Path,
    *,
    channels: str | Sequence[str] | None = None,
    rate: float | None = None,
    decimal: str | None = None,
) -> xr.DataArray:
    """The signals in a text, WAV, MATLAB, NumPy or netCDF file, over ``time`` and ``channel``.

    ``time`` is in seconds where the file has times or a rate, and counts samples otherwise.
    ``attrs["rate"]`` is the samples a second, if known. Samples with a missing value are left
    out, and counted in ``attrs["missing"]``. A UCR file has a channel for each series, and their
    labels in the coordinate ``label``.

    ``channels`` picks columns or variables by name, ``rate`` serves a file that states none, and
    ``decimal`` is the decimal mark of a text file that leaves it open.
    """
    chosen = [channels] if isinstance(channels, str) else channels
    reading = reading_settings(channels=chosen, rate=rate, decimal=decimal)
    array = as_array(read_signals(Path(path), reading))
    return array if array.values.flags.writeable else array.copy()


def as_array(recording: Recording) -> xr.DataArray:
    # Series of a set may differ in length, and keep the NaN that pads them.
    gaps = np.zeros(recording.values.shape[1], bool) if recording.labels else recording.gaps
    kept = ~gaps if gaps.any() else slice(None)
    samples = pd.RangeIndex(len(gaps))[kept]
    seconds, values = recording.times(kept), recording.values[:, kept]
    time = {"long_name": "sample"} if seconds is None else {"long_name": "time", "units": "s"}
    array = xr.DataArray(
        values.T,
        dims=("time", "channel"),
        coords={
            "time": ("time", samples if seconds is None else pd.Index(seconds, copy=False), time),
            "channel": ("channel", recording.channels, {"long_name": "channel"}),
        },
        name="signal",
        attrs={"long_name": "signal", "source": recording.source, "missing": int(gaps.sum())},
    )
    if recording.rate:
        array.attrs["rate"] = recording.rate
    if recording.labels:
        array.coords["label"] = ("channel", recording.labels, {"long_name": "label"})
    return array
