"""Checking the series that users pass in."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from attractorlab.checks.errors import InputError

LEAST_LENGTH = 6
MOST_MISSING = 0.2
MOST_CHANNELS = 64
SAME_RATE = 0.005  # rates within this share of each other count as one


class GapWarning(UserWarning):
    """Missing samples were left out."""


def channel_names(series: Any) -> list[str]:
    """The names that a DataArray gives its channels, or none."""
    if isinstance(series, xr.DataArray | xr.Dataset) and "channel" in series.indexes:
        return [str(name) for name in series["channel"].values]
    return []


def stated_rate(series: Any) -> float | None:
    """The samples a second that a recording or its fingerprint carries, if any."""
    return float(getattr(series, "attrs", {}).get("rate") or 0) or None


def agreed_rate(series: Any, needed: float | None, name: str) -> float | None:
    """The rate of a set with ``series`` in it. One that states none is taken to agree."""
    own = stated_rate(series)
    if own and needed and abs(needed / own - 1) > SAME_RATE:
        raise InputError(
            f"{name}: is sampled at {own:g} Hz, where {needed:g} Hz is needed. Resample it and set "
            'its attrs["rate"], or use the commands, which convert rates'
        )
    return needed or own


def channel_order(names: Sequence[str], wanted: Sequence[str], name: str) -> list[int]:
    """Where each wanted channel is among ``names``."""
    if absent := [channel for channel in wanted if channel not in names]:
        raise InputError(f"{name}: has no channel {absent[0]!r}, only {', '.join(names)}")
    return [names.index(channel) for channel in wanted]


def _numbers(series: ArrayLike, name: str) -> NDArray[Any]:
    if isinstance(series, xr.DataArray) and "time" in series.dims:
        series = series.transpose(..., "time")
    try:
        values = np.asarray(series)
        if values.dtype.kind == "O":
            values = values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: must be an array of real numbers ({error})") from None
    if values.dtype.kind not in "biuf":
        kind = "Complex" if values.dtype.kind == "c" else values.dtype
        raise InputError(f"{name}: must hold real numbers. {kind} data not supported")
    if values.ndim not in (1, 2):
        raise InputError(f"{name}: must be an array (time) or (channel, time), not {values.shape}")
    if np.ma.is_masked(series):
        values = np.ma.asarray(series, np.float64).filled(np.nan)
    return np.atleast_2d(values)


def missing_samples(values: NDArray[Any]) -> int:
    """The NaNs in a checked series, over all its channels."""
    return int(np.count_nonzero(np.isnan(values))) if np.isnan(values.min()) else 0


def check_length(length: int, name: str, least: int) -> None:
    if length < least:
        raise InputError(f"{name}: has {length} samples; the least length is {least}")


def check_series(series: ArrayLike, name: str, least: int = LEAST_LENGTH) -> NDArray[Any]:
    """``series`` as (channel, time), or an InputError that begins with ``name``.

    It may be (time), (channel, time) or a DataArray with a time dimension, and is not copied.
    NaN marks a missing sample; those that only pad the ends are cut off.
    """
    values, names = _numbers(series, name), channel_names(series)
    if not 1 <= len(values) <= MOST_CHANNELS:
        raise InputError(
            f"{name}: has {len(values)} channels of {values.shape[1]} samples; a series is "
            f"(channel, time), with 1 to {MOST_CHANNELS} channels"
        )
    if values.size and np.isnan(values[:, [0, -1]]).any():
        present = ~np.isnan(values).all(axis=0)
        end = len(present) - present[::-1].argmax() if present.any() else 0
        values = values[:, present.argmax() : end]
    check_length(values.shape[1], name, least)
    for index, channel in enumerate(values):
        which = name if len(values) == 1 else f"{name}, channel {names[index] if names else index}"
        low, high = channel.min(), channel.max()
        if np.isnan(low):
            if (missing := missing_samples(channel)) > MOST_MISSING * len(channel):
                raise InputError(
                    f"{which}: {missing} of {len(channel)} samples are missing (NaN); "
                    f"at most {MOST_MISSING:.0%} may be"
                )
            low, high = np.fmin.reduce(channel), np.fmax.reduce(channel)
        if not math.isfinite(float(high) - float(low)):
            raise InputError(f"{which}: holds an infinite value, or one near it")
        if low == high:
            raise InputError(f"{which}: is constant ({low:g}), so it has no dynamics to identify")
    return values
