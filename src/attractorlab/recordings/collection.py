"""Recordings as an estimator takes them: signals, or fingerprints that were saved earlier."""

import warnings
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any, NamedTuple, Self

import numpy as np
import xarray as xr
from numpy.typing import NDArray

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
)
from attractorlab.fingerprints.fingerprint import BLOCKS, Fingerprints, fingerprints, joined
from attractorlab.recordings.format_1 import FORMAT_1_BLOCKS
from attractorlab.recordings.saved_fingerprint import check_signature, fingerprints_in, is_format_1
from attractorlab.recordings.windows import Window, all_windows, cut_out
from attractorlab.reservoir.model import Reservoir

# Where each window that has been measured is: some fingerprints, and its place among them.
Measured = dict[Window, tuple[Fingerprints, int]]


def _is_plain_array(X: Any) -> bool:
    """Whether X is an array of numbers in which every channel is finite and varies."""
    if type(X) is not np.ndarray or X.dtype.kind not in "iuf" or not X.size:
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        spans = np.subtract(X.max(axis=-1), X.min(axis=-1), dtype=np.float64)
    return bool(((spans > 0) & (spans < np.inf)).all())


class Collection(NamedTuple):
    """Checked recordings."""

    reservoir: Reservoir
    items: list[NDArray[Any] | None]  # (channel, time), or None for a saved fingerprint
    measured: list[Measured]
    lengths: NDArray[np.intp]
    channels: list[str]  # "" where they have no names
    missing: int = 0
    rate: float | None = None
    outdated: str = ""  # the name of a fingerprint of format 1, if there is one
    remembers: bool = False  # keeps what it measures, for when it is fitted several times

    @classmethod
    def of(
        cls,
        X: Any,
        reservoir_for: Callable[[int], Reservoir],
        channels: Sequence[str] | None = None,
        least: int = LEAST_LENGTH,
        rate: float | None = None,
        allow_constant: bool = False,
    ) -> Self:
        """All must have ``channels`` and ``rate``, or else the first's; channels match by name.

        ``reservoir_for`` takes the number of channels.
        """
        items: list[NDArray[Any] | None] = []
        measured: list[Measured] = []
        signatures: dict[str, str] = {}
        lengths, missing, outdated = [], 0, ""
        listed = as_list(X, channels or ())
        if len(listed) > 1 and _is_plain_array(X):  # all pass the checks if the first does
            first = cls.of(listed[:1], reservoir_for, channels, least, rate)
            signals = [*X.reshape(len(X), -1, X.shape[-1])]
            return cls.of_checked(signals, first.reservoir)._replace(
                channels=first.channels, rate=rate
            )
        for index, series in enumerate(listed):
            name, rate = f"series {index}", agreed_rate(series, rate, f"series {index}")
            if isinstance(series, xr.Dataset):
                found = fingerprints_in(series, name, channels)
                outdated = name if is_format_1(series) else outdated
                signatures.setdefault(series.attrs["signature"], name)
                count, length = found.level.shape[1], int(series.attrs["samples"])
                check_length(length, name, least)
                missing += int(series.attrs["missing"])
                items.append(None)
                measured.append({one: (found, at) for at, one in enumerate(all_windows(length))})
            else:
                values = check_series(series, name, least, channels, allow_constant=allow_constant)
                count, length = values.shape
                missing += missing_samples(values)
                items.append(values)
                measured.append({})
            channels = channels or channel_names(series) or [""] * count
            lengths.append(length)
        reservoir = reservoir_for(count)
        for signature, name in signatures.items():
            check_signature(signature, reservoir, name)
        if missing:
            warnings.warn(f"{missing} missing samples (NaN) were left out", GapWarning, 4)
        return cls(
            reservoir,
            items,
            measured,
            np.array(lengths),
            [*(channels or ())],
            missing,
            rate,
            outdated,
        )

    @classmethod
    def of_checked(cls, signals: Sequence[NDArray[Any]], reservoir: Reservoir) -> Self:
        lengths = np.array([signal.shape[1] for signal in signals])
        return cls(reservoir, [*signals], [{} for _ in signals], lengths, [""] * len(signals[0]))

    def subset(self, chosen: Any) -> Self:
        indices = np.arange(len(self.items))[chosen]
        return self._replace(
            items=[self.items[at] for at in indices],
            measured=[self.measured[at] for at in indices],
            lengths=self.lengths[indices],
        )

    def measure(self, windows: Sequence[Sequence[Window]], blocks: Sequence[str]) -> Fingerprints:
        """The fingerprints, in order, of these windows of each recording."""
        if self.outdated and not {*blocks} <= FORMAT_1_BLOCKS:
            raise InputError(
                f"{self.outdated}: is a fingerprint of format 1, which serves only models of that "
                "format. Take it again from the signal"
            )
        asked = [(at, window) for at, some in enumerate(windows) for window in some]
        measured = self.measured if self.remembers else [known.copy() for known in self.measured]
        if new := [(at, window) for at, window in asked if window not in measured[at]]:
            signals = [cut_out(self.items[at], window) for at, window in new]
            found = fingerprints(self.reservoir, signals, BLOCKS if self.remembers else blocks)
            for place, (at, window) in enumerate(new):
                measured[at][window] = found, place
            if len(new) == len(asked):
                return found
        places = (measured[at][window] for at, window in asked)
        runs = ([*run] for _, run in groupby(places, lambda pair: id(pair[0])))
        return joined([run[0][0].take([place for _, place in run]) for run in runs])
