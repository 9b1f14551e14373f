"""Long tables: one row for each channel and time, with a key column that names the channel."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.channels import MOST_CHANNELS_READ, check_channel_count
from attractorlab.checks.errors import InputError
from attractorlab.checks.series import LEAST_LENGTH
from attractorlab.io.contents import Contents, refuse_too_many, too_short
from attractorlab.io.roles import Role
from attractorlab.io.times import Times

_JUDGED = 10**5
Columns = dict[str, NDArray[Any]]


def _codes(values: NDArray[Any]) -> tuple[NDArray[np.intp], list[str]]:
    """Each row's key as a number, in the order of first appearance, and the keys."""
    import pandas as pd

    codes, keys = pd.factorize(values, use_na_sentinel=False)
    return codes, [f"{key:g}" if isinstance(key, float) else str(key).strip() for key in keys]


def _is_key(values: NDArray[Any], seconds: NDArray[np.float64] | None) -> bool:
    """Whether words take turns, or whether each value has a row at (nearly) each time."""
    is_words = values.dtype.kind in "OUS"
    if not is_words and (seconds is None or (np.floor(values[:_JUDGED]) != values[:_JUDGED]).any()):
        return False
    codes, keys = _codes(values)
    if not 1 < len(keys) <= min(MOST_CHANNELS_READ, len(values) / LEAST_LENGTH):
        return False
    if is_words and np.mean(codes[1:] != codes[:-1]) > 0.5 and all(map(str.isprintable, keys)):
        follows = np.bincount(codes[:-1] * len(keys) + codes[1:], minlength=len(keys) ** 2)
        if follows.reshape(len(keys), -1).max(axis=1).sum() > 0.8 * len(codes):
            return True
    if seconds is None:
        return False
    moments, places = np.unique(seconds, return_inverse=True)
    pairs = len(np.unique(places * len(keys) + codes))
    return pairs == len(values) and len(values) > 0.6 * len(moments) * len(keys)


def refuse_long_table(
    source: str, contents: Contents, roles: dict[str, Role], times: Times | None
) -> None:
    """Rows that may be of several series are never joined into one."""
    seconds = times.seconds if times else None
    if seconds is not None and (seconds[1:] > seconds[:-1]).all():
        seconds = None
    for name, role in roles.items():
        counts_packet = role is Role.COUNT and contents.rates
        can_be = role not in (Role.TIME, Role.EVEN_TIME, Role.CLOCK_PART) and not counts_packet
        if can_be and _is_key(contents.columns[name], seconds):
            raise InputError(
                f"{source}: its rows may be of several series, which {name!r} tells apart. To make "
                f"each a channel, set the option key to {name!r}; to take them as one, to none"
            )


def widened(
    source: str, signals: Columns, key: NDArray[Any], times: Times | None
) -> tuple[Columns, Times | None]:
    """A channel for each key and signal, named by the key, and by both if there are several."""
    codes, keys = _codes(key)
    check_channel_count(source, len(keys) * len(signals), MOST_CHANNELS_READ)
    counts = np.bincount(codes)
    if counts.max() < LEAST_LENGTH:
        raise too_short(source, f"has at most {counts.max()} rows for each key")
    order = np.lexsort((times.seconds, codes)) if times else np.argsort(codes, kind="stable")
    places = np.empty_like(codes)  # of each row in its channel
    places[order] = np.arange(len(codes)) - np.repeat(np.cumsum(counts) - counts, counts)
    in_step = counts.min() == counts.max()
    if times:
        grid = times.seconds[order].reshape(len(keys), -1) if in_step else None
        # Channels that are read one after another have times within a step of each other.
        if grid is not None and np.ptp(grid, axis=0).max() < 0.99 * np.ptp(grid) / counts[0]:
            seconds = grid[0]
        else:
            seconds, places = np.unique(times.seconds, return_inverse=True)
            if len(np.unique(places * len(keys) + codes)) < len(codes):
                raise InputError(f"{source}: has several rows for one key at one time")
        times = replace(times, seconds=seconds)
    elif not in_step:
        raise InputError(
            f"{source}: its keys differ in their rows, and it has no times to pair them by"
        )
    refuse_too_many(source, (places.max() + 1) * len(keys) * len(signals))
    wide = np.full((len(keys), len(signals), places.max() + 1), np.nan)
    for at, values in enumerate(signals.values()):
        wide[codes, at, places] = values
    names = [f"{one} {name}" if len(signals) > 1 else one for one in keys for name in signals]
    return dict(zip(names, wide.reshape(len(names), -1), strict=True)), times
