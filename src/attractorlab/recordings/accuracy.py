"""Accuracy with its interval."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy.special import betaincinv


def accuracy_of(validation: xr.Dataset, recordings: ArrayLike | None = None) -> xr.Dataset:
    """The mean over recordings of the share of their windows that were identified.

    The interval is Clopper and Pearson's with each recording as one trial, since its windows are
    not independent. Resampling would give no width at all to a few recordings that are all right.
    """
    tested = validation["tested"].values.astype(bool)
    right = (validation["prediction"] == validation["label"]).values[tested]
    owners = np.arange(len(tested)) if recordings is None else np.asarray(recordings)
    owners = np.unique(owners[tested], return_inverse=True)[1]
    shares = np.bincount(owners, right) / np.bincount(owners)
    return accuracy_from(float(shares.sum()), len(shares))


def accuracy_from(right: float, tested: int) -> xr.Dataset:
    value = low = high = np.nan
    if tested:
        value = right / tested
        low = betaincinv(right, tested - right + 1, 0.025) if right > 0 else 0.0
        high = betaincinv(right + 1, tested - right, 0.975) if right < tested else 1.0
    name = "cross-validated accuracy"
    return xr.Dataset(
        {
            "accuracy": ((), value, {"long_name": name}),
            "accuracy_low": ((), low, {"long_name": f"{name}, low end of 95% interval"}),
            "accuracy_high": ((), high, {"long_name": f"{name}, high end of 95% interval"}),
            "recordings_tested": ((), tested, {"long_name": "recordings tested"}),
        }
    )
