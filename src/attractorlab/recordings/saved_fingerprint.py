"""A recording's fingerprints at every window, as a dataset that can stand in for it."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from attractorlab.checks.channels import match_channels
from attractorlab.checks.errors import InputError
from attractorlab.checks.series import channel_names, missing_samples
from attractorlab.fingerprints.fingerprint import BLOCKS, Fingerprints, fingerprints
from attractorlab.fingerprints.views import VIEWS
from attractorlab.recordings.format_1 import FORMAT_1_CONTENTS, fingerprint_from_format_1
from attractorlab.recordings.windows import all_windows, cut_out
from attractorlab.reservoir.model import Reservoir

_LAYOUT = {
    "covariance": (("view", "entry"), "covariance of states and next sample, lower triangle"),
    "rows": (("view",), "rows in the covariance"),
    "amplitude": (("view",), "log deviation; after the first view, relative to it"),
    "spectrum": (("frequency",), "power of the normalised signal"),
    "level": ((), "mean"),
    "sketch": (("block",), "block means of the normalised signal"),
    "relations": (("other", "band"), "coherency with another channel, real plus imaginary part"),
}


def _signature(reservoir: Reservoir, contents: str = repr(BLOCKS)) -> str:
    """What two fingerprints must share to be comparable."""
    weights = np.vstack([reservoir.A, reservoir.W, *reservoir.parameters.values()])
    return hashlib.sha256(weights.astype("<f4").tobytes() + contents.encode()).hexdigest()[:16]


def check_signature(signature: str, reservoir: Reservoir, name: str) -> None:
    if signature not in (_signature(reservoir), _signature(reservoir, FORMAT_1_CONTENTS)):
        raise InputError(f"{name}: is not a fingerprint from these nodes and this seed")


def fingerprint_dataset(
    reservoir: Reservoir, values: NDArray[Any], names: Sequence[str], rate: float | None
) -> xr.Dataset:
    """Of a checked series (channel, time)."""
    windows = all_windows(values.shape[1])
    found = fingerprints(reservoir, [cut_out(values, window) for window in windows], BLOCKS)
    starts, lengths, noisy = map(np.array, zip(*windows, strict=True))
    coordinates = {
        "start": ("window", starts, {"long_name": "first sample of the window"}),
        "length": ("window", lengths, {"long_name": "samples in the window"}),
        "noisy": ("window", noisy, {"long_name": "whether a little noise was added"}),
        "view": ("view", [str(view) for view in VIEWS], {"long_name": "view of the signal"}),
    }
    if any(names):
        coordinates["channel"] = ("channel", [*names], {"long_name": "channel"})
    return xr.Dataset(
        {
            part: (("window", "channel", *dimensions), getattr(found, part), {"long_name": about})
            for part, (dimensions, about) in _LAYOUT.items()
        },
        coordinates,
        {
            "samples": values.shape[1],
            "missing": missing_samples(values),
            "rate": rate or 0,
            "signature": _signature(reservoir),
        },
    )


def is_format_1(dataset: xr.Dataset) -> bool:
    return "sketch" not in dataset


def fingerprints_in(dataset: xr.Dataset, name: str, channels: Sequence[str] | None) -> Fingerprints:
    """With the given channels, in that order."""
    if "signature" not in dataset.attrs or "rows" not in dataset:
        raise InputError(f"{name}: is a dataset, but not a fingerprint")
    dataset = fingerprint_from_format_1(dataset) if is_format_1(dataset) else dataset
    count = dataset.sizes["channel"]
    if channels:
        order = match_channels(name, channels, channel_names(dataset) or [""] * count)
        if order != [*range(count)]:
            dataset = dataset.isel(channel=order, other=order)
    return Fingerprints._make(dataset.variables[part].values for part in Fingerprints._fields)
