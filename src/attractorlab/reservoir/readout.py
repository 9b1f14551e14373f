"""The readout that fits a delayed copy of the input: a signal's fingerprint."""

from collections.abc import Sequence

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from attractorlab.checks.arrays import finite_array, whole_number
from attractorlab.checks.errors import InputError
from attractorlab.compiled.threads import thread_map
from attractorlab.reservoir.driver import NARROW, lane_batches
from attractorlab.reservoir.fitting import Fit, fit_states, states_folded, states_in_lanes
from attractorlab.reservoir.model import Reservoir
from attractorlab.signals.sections import normalised

# Longer sections are folded. Length alone decides, so that a batch changes no section's rounding.
_LONG = 50_000


def fitted_rows(length: int, transient: int, max_delay: int) -> range:
    if length <= transient + max_delay:
        raise InputError(
            f"sections of {length} samples are too short: the transient ({transient}) "
            f"and max_delay ({max_delay}) leave nothing to fit"
        )
    return range(transient, length - max_delay)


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
    circuit = reservoir.circuit

    def fit(batch: slice) -> Fit:
        some = sections[batch]
        if length > _LONG:
            blocks = states_folded([circuit] * len(some), some, rows)
        else:
            blocks = states_in_lanes(circuit, some, rows)
        return fit_states(circuit, blocks, some, each[batch], rows, ridge)

    few = [slice(first, first + NARROW) for first in range(0, count, NARROW)]
    fits = thread_map(fit, few if length > _LONG else lane_batches(count))
    return Fit(*map(np.concatenate, zip(*fits, strict=True)))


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
    """The readout (section, delay, coefficient) that fits s(t + delay), with the constant last.

    Each row of ``sections`` (section, time) is normalised and drives the reservoir from rest.
    The rows fitted run from ``transient`` to the end less ``max_delay``, whichever delays are
    asked for, so no delay or section changes another's result. ``ridge`` is δ of Carroll's Eq. 6.
    """
    signals = finite_array(sections, "sections", "section", "time")
    if np.ndim(delays) != 1:
        raise InputError(f"delays must be a list of whole numbers, not {delays!r}")
    if finite_array(ridge, "ridge") < 1e-100:
        raise InputError(f"ridge must be above 0, not {ridge}")
    transient = whole_number(transient, "transient", 0)
    rows = fitted_rows(signals.shape[1], transient, whole_number(max_delay, "max_delay", 0))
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
