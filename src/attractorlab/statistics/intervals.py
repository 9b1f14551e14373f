"""95% intervals by resampling."""

from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from attractorlab.statistics.randomness import stream

RESAMPLES = 1000
_TAILS = (0.025, 0.975)


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    @classmethod
    def exact(cls, value: ArrayLike) -> "Estimate":
        number = float(np.asarray(value))
        return cls(number, number, number)

    @classmethod
    def of(cls, resampled: ArrayLike) -> "Estimate":
        """From a statistic over ``resample``, whose entry 0 is that of the data as they are."""
        values = np.asarray(resampled, float)
        if np.isnan(values).any():  # 0/0 in some resample: the statistic could be anything
            return cls(float(values[0]), -np.inf, np.inf)
        low, high = np.quantile(values[1:], _TAILS, method="nearest")
        return cls(float(values[0]), float(low), float(high))


def resample_counts(units: int, seed: int, purpose: str) -> NDArray[np.float64]:
    """(resample, unit): how often each unit is drawn. Row 0 is the data as they are.

    The same arguments give the same draws, so statistics of two settings are paired.
    """
    drawn = stream(seed, "resample", purpose).multinomial(
        units, np.full(units, 1 / units), RESAMPLES
    )
    return np.vstack([np.ones(units), drawn])


def with_interval(name: str, long_name: str, resampled: xr.DataArray) -> xr.Dataset:
    """Variables ``name``, ``name_low`` and ``name_high``, from a statistic over ``resample``."""
    draws = resampled.isel(resample=slice(1, None))
    low, high = draws.quantile(_TAILS, "resample", method="nearest", skipna=False).drop_vars(
        "quantile"
    )
    return xr.Dataset(
        {
            name: resampled.isel(resample=0, drop=True).assign_attrs(long_name=long_name),
            f"{name}_low": low.assign_attrs(long_name=f"{long_name}, low end of 95% interval"),
            f"{name}_high": high.assign_attrs(long_name=f"{long_name}, high end of 95% interval"),
        }
    )
