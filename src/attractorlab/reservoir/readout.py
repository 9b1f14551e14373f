"""The readout that fits a delayed copy of the input: a signal's fingerprint."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from attractorlab.arrays import finite_array, whole_number
from attractorlab.compiled.lanes import aligned_zeros
from attractorlab.errors import InputError
from attractorlab.reservoir.driver import NARROW, Circuit, Driver, lane_batches, width_for
from attractorlab.reservoir.model import Reservoir
from attractorlab.reservoir.ridge import BLOCK, StreamingRidge
from attractorlab.reservoir.trajectory import trajectory
from attractorlab.signals.sections import normalised
from attractorlab.threads import thread_map

_STATES_HELD = 2**23  # numbers, for each section that is folded


class Fit(NamedTuple):
    """Both are NaN for a section on which the reservoir diverged."""

    coefficients: NDArray[np.float64]  # (section, delay, nodes + 1), the constant last
    training_error: NDArray[np.float64]  # (section, delay), Carroll's Eq. 9


def _in_lanes(
    circuit: Circuit, sections: NDArray[np.float64], rows: range
) -> Iterator[NDArray[np.float64]]:
    """Blocks (row, node, lane) of the states in ``rows``, with a section in each lane."""
    driver = Driver(circuit, len(sections), BLOCK)
    for start in range(0, rows.start, BLOCK):
        driver.advance(sections[:, start : min(start + BLOCK, rows.start)])
    for start in rows[::BLOCK]:
        yield driver.advance(sections[:, start : min(start + BLOCK, rows.stop)])


def _folded(
    circuit: Circuit, sections: NDArray[np.float64], rows: range
) -> Iterator[NDArray[np.float64]]:
    """The same bits for sections too few to fill the lanes, which their pieces then share."""
    block = aligned_zeros((BLOCK, circuit.nodes, NARROW))
    stretch = BLOCK * max(1, _STATES_HELD // (BLOCK * circuit.nodes))
    ends = [*range(0, rows.start, stretch), *rows[::stretch], rows.stop]
    runs = [np.zeros((1, circuit.nodes))] * len(sections)
    for start, stop in pairwise(ends):
        pairs = zip(sections, runs, strict=True)
        runs = [trajectory(circuit, section[start:stop], run[-1]) for section, run in pairs]
        for at in range(0, stop - start if start >= rows.start else 0, BLOCK):
            filled = block[: stop - start - at]
            for lane, run in enumerate(runs):
                filled[:, :, lane] = run[at : at + BLOCK]
            yield filled


def _fit_batch(
    circuit: Circuit,
    sections: NDArray[np.float64],
    delays: NDArray[np.intp],
    rows: range,
    ridge: float,
) -> Fit:
    count, length = sections.shape
    blocks = _folded if count <= NARROW // 4 else _in_lanes
    regression = StreamingRidge(circuit.nodes, delays.shape[1], count, width_for(count), ridge)
    flat = sections.ravel()
    ahead = np.arange(BLOCK)[:, None, None] + delays.T + length * np.arange(count)
    for start, states in zip(rows[::BLOCK], blocks(circuit, sections, rows), strict=True):
        regression.add(states, flat[start:].take(ahead[: len(states)]))
    with np.errstate(all="ignore"):
        found, residuals = regression.solve()
        for section, own, residual in zip(sections, delays, residuals, strict=True):
            residual /= [np.linalg.norm(section[rows.start + d : rows.stop + d]) for d in own]
    diverged = circuit.diverged(states[-1, :, :count])
    found[diverged] = residuals[diverged] = np.nan
    return Fit(found, residuals)


def fit_readouts(
    reservoir: Reservoir,
    sections: NDArray[np.float64],
    delays: ArrayLike,
    transient: int,
    max_delay: int,
    ridge: float,
) -> Fit:
    """Fit each row of ``sections``, as given, at ``delays``: (delay) or (section, delay)."""
    rows = range(transient, sections.shape[1] - max_delay)
    if len(rows) < 1:
        raise InputError(
            f"sections of {sections.shape[1]} samples are too short: the transient ({transient}) "
            f"and max_delay ({max_delay}) leave nothing to fit"
        )
    delays = np.asarray(delays)
    if not (
        delays.size and delays.dtype.kind in "iu" and 0 <= delays.min() <= delays.max() <= max_delay
    ):
        raise InputError(
            f"delays must be whole numbers from 0 to max_delay ({max_delay}), "
            f"not {np.unique(delays).tolist()}"
        )
    each = np.broadcast_to(delays, (len(sections), delays.shape[-1])).astype(np.intp)
    circuit = reservoir.circuit
    fits = thread_map(
        lambda batch: _fit_batch(circuit, sections[batch], each[batch], rows, ridge),
        lane_batches(len(sections)),
    )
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
    found = fit_readouts(
        reservoir,
        normalised(signals) if normalise else signals,
        delays,
        whole_number(transient, "transient", 0),
        whole_number(max_delay, "max_delay", 0),
        ridge,
    ).coefficients
    if not np.isfinite(found).all():
        raise reservoir.divergence(f"section {np.argwhere(~np.isfinite(found))[0, 0]}")
    return xr.DataArray(
        found,
        {"delay": ("delay", np.asarray(delays), {"long_name": "delay of the target, τ (samples)"})},
        ("section", "delay", "coefficient"),
        "coefficients",
        {"long_name": "readout coefficient"},
    )
