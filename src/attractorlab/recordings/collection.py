"""Recordings as a classifier takes them: signals, or fingerprints that were saved earlier."""

import hashlib
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from attractorlab.checks.channels import match_channels
from attractorlab.checks.errors import InputError
from attractorlab.checks.series import (
    LEAST_LENGTH,
    GapWarning,
    agreed_rate,
    as_list,
    channel_names,
    check_length,
    check_series,
    missing_samples,
    stated_rate,
)
from attractorlab.fingerprints.fingerprint import Fingerprints, fingerprints, joined
from attractorlab.fingerprints.views import VIEWS
from attractorlab.recordings.windows import ladder
from attractorlab.reservoir.model import Reservoir

_LAYOUT = {
    "covariance": (("view", "entry"), "covariance of states and next sample, lower triangle"),
    "rows": (("view",), "rows in the covariance"),
    "amplitude": (("view",), "log deviation; after the first view, relative to it"),
    "spectrum": (("frequency",), "power of the normalised signal"),
    "level": ((), "mean"),
}


def _signature(reservoir: Reservoir) -> str:
    """What two fingerprints must share to be comparable."""
    weights = np.vstack([reservoir.A, reservoir.W, *reservoir.parameters.values()])
    return hashlib.sha256(weights.astype("<f4").tobytes() + repr(VIEWS).encode()).hexdigest()[:16]


class Collection(NamedTuple):
    """Checked recordings: each is a signal (channel, time), or the fingerprints of its ladder."""

    reservoir: Reservoir
    items: list[NDArray[Any] | Fingerprints]
    lengths: NDArray[np.intp]
    channels: list[str]  # "" where they have no names
    missing: int
    rate: float | None

    @classmethod
    def of(
        cls,
        X: Any,
        reservoir: Reservoir,
        channels: Sequence[str] | None = None,
        least: int = LEAST_LENGTH,
        rate: float | None = None,
    ) -> Self:
        """All must have ``channels`` and ``rate``, or else the first's; channels match by name."""
        items: list[NDArray[Any] | Fingerprints] = []
        lengths, missing, signature = [], 0, _signature(reservoir)
        for index, series in enumerate(as_list(X, channels or ())):
            name, names = f"series {index}", channel_names(series)
            rate = agreed_rate(series, rate, name)
            if isinstance(series, xr.Dataset):
                if series.attrs.get("signature") != signature:
                    raise InputError(f"{name}: is not a fingerprint from these nodes and this seed")
                count, length = series.sizes["channel"], int(series.attrs["samples"])
                if channels:
                    order = match_channels(name, channels, names or [""] * count)
                    series = series.isel(channel=order)
                items.append(Fingerprints(*(series[part].values for part in Fingerprints._fields)))
                missing += int(series.attrs["missing"])
                check_length(length, name, least)
            else:
                items.append(values := check_series(series, name, least, channels))
                count, length = values.shape
                missing += missing_samples(values)
            channels = channels or names or [""] * count
            lengths.append(length)
        if missing:
            warnings.warn(f"{missing} missing samples (NaN) were left out", GapWarning, 3)
        return cls(reservoir, items, np.array(lengths), list(channels or []), missing, rate)

    def subset(self, chosen: Any) -> Self:
        indices = np.arange(len(self.items))[chosen]
        return self._replace(items=[self.items[i] for i in indices], lengths=self.lengths[indices])

    def measure(self, places: Sequence[Sequence[int]]) -> Fingerprints:
        """The fingerprints, in order, of the windows at these places in each recording's ladder."""
        found: list[Fingerprints] = []
        waiting: list[NDArray[Any]] = []
        for item, length, chosen in zip(self.items, self.lengths.tolist(), places, strict=True):
            if isinstance(item, Fingerprints):
                found += [fingerprints(self.reservoir, waiting)] if waiting else []
                found.append(item.take(list(chosen)))
                waiting = []
            else:
                windows = (ladder(length)[place] for place in chosen)
                waiting += [item[:, start : start + size] for start, size in windows]
        found += [fingerprints(self.reservoir, waiting)] if waiting else []
        return joined(found) if len(found) > 1 else found[0]


def fingerprint_dataset(reservoir: Reservoir, series: Any, name: str) -> xr.Dataset:
    """One recording's fingerprints at every window of its ladder, ready to save as netCDF."""
    values = check_series(series, name)
    windows = ladder(values.shape[1])
    found = fingerprints(reservoir, [values[:, start : start + size] for start, size in windows])
    starts, lengths = np.array(windows).T
    coordinates = {
        "start": ("window", starts, {"long_name": "first sample of the window"}),
        "length": ("window", lengths, {"long_name": "samples in the window"}),
        "view": ("view", [str(view) for view in VIEWS], {"long_name": "view of the signal"}),
    }
    if names := channel_names(series):
        coordinates["channel"] = ("channel", names, {"long_name": "channel"})
    return xr.Dataset(
        {
            part: (("window", "channel", *dimensions), getattr(found, part), {"long_name": about})
            for part, (dimensions, about) in _LAYOUT.items()
        },
        coordinates,
        {
            "samples": values.shape[1],
            "missing": missing_samples(values),
            "rate": stated_rate(series) or 0,
            "signature": _signature(reservoir),
        },
    )
