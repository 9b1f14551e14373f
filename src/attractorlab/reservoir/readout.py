"""The readout that fits a delayed copy of the input: a signal's fingerprint."""

from collections.abc import Sequence

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from attractorlab.checks.arrays import finite_array, whole_number
from attractorlab.checks.errors import InputError
from attractorlab.reservoir.fitting import Fit, fit_sections
from attractorlab.reservoir.model import Reservoir
from attractorlab.signals.sections import normalised


def fitted_rows(length: int, transient: int, max_delay: int) -> range:
    if length <= transient + max_delay:
        raise InputError(
            f"sections of {length} samples are too short: the transient ({transient}) "
            f"and max_delay ({max_delay}) leave nothing to fit"
        )
    return range(transient, length - max_delay)


def checked_rows(length: int, transient: int, max_delay: int, ridge: float) -> range:
    """The same, from a user's arguments."""
    if finite_array(ridge, "ridge") < 1e-100:
        raise InputError(f"ridge must be above 0, not {ridge}")
    transient = whole_number(transient, "transient", 0)
    return fitted_rows(length, transient, whole_number(max_delay, "max_delay", 0))


def fit_readouts(
    reservoir: Reservoir,
    sections: NDArray[np.float64],
    delays: ArrayLike,
    rows: range,
    ridge: float,
) -> Fit:
    """Fit each row of ``sections``, as given, at ``delays``: (delay) or (section, delay)."""
    count, length = sections.shape
    delays, max_delay = np.asarray(delays), length - rows.stop
    if (
        delays.dtype.kind not in "iu"
        or not delays.size
        or delays.min() < 0
        or delays.max() > max_delay
    ):
        raise InputError(
            f"delays must be whole numbers from 0 to max_delay ({max_delay}), "
            f"not {np.unique(delays).tolist()}"
        )
    each = np.broadcast_to(delays, (count, delays.shape[-1])).astype(np.intp)
    return fit_sections(reservoir.circuit, sections, each, rows, ridge)


def coefficients(
    reservoir: Reservoir,
    sections: ArrayLike,
    delays: Sequence[int] = (4,),
    *,
    transient: int = 1000,
    max_delay: int = 12,
    ridge: float = 1e-5,
    normalise: bool = True,
) -> xr.DataArray:
    """The fingerprint of each section: the readout that fits s(t + delay) from the states.

    Each section drives the reservoir from rest. The rows fitted run from ``transient`` to the end
    less ``max_delay``, whichever delays are asked for, so no delay or section changes another's
    result.

    Parameters
    ----------
    reservoir : Reservoir
    sections : array (section, time)
    delays : list of int
        How far ahead each target lies, from 0 to ``max_delay``.
    transient, max_delay : int
        Samples at the start and at the end that are not fitted.
    ridge : float
        δ of Carroll's Eq. 6.
    normalise : bool
        Whether each section is first brought to mean 0 and deviation 1.

    Returns
    -------
    DataArray (section, delay, coefficient)
        A coefficient for each node, and the constant last. A run that diverges is an InputError.

    Examples
    --------
    >>> sections = np.random.default_rng(0).normal(size=(3, 2000))
    >>> coefficients(Reservoir.random(20), sections, delays=[0, 4]).shape
    (3, 2, 21)
    """
    signals = finite_array(sections, "sections", "section", "time")
    if np.ndim(delays) != 1:
        raise InputError(f"delays must be a list of whole numbers, not {delays!r}")
    rows = checked_rows(signals.shape[1], transient, max_delay, ridge)
    signals = normalised(signals) if normalise else signals
    found = fit_readouts(reservoir, signals, delays, rows, ridge).coefficients
    if not np.isfinite(found).all():
        raise reservoir.divergence(f"section {np.argwhere(~np.isfinite(found))[0, 0]}")
    return xr.DataArray(
        found,
        {"delay": ("delay", np.asarray(delays), {"long_name": "delay of the target, τ (samples)"})},
        ("section", "delay", "coefficient"),
        "coefficients",
        {"long_name": "readout coefficient"},
    )
