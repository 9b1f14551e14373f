"""Driving a reservoir and fitting its readout in one pass, for a batch of sections."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from attractorlab.compiled.threads import thread_map
from attractorlab.reservoir.conditioning import columns_for_qr
from attractorlab.reservoir.driver import NARROW, WIDE, Circuit, lane_batches
from attractorlab.reservoir.forgetting import AMPLITUDE
from attractorlab.reservoir.ridge import StreamingRidge
from attractorlab.reservoir.runs import InOrder, InPieces, steps_in_block, useful_lead_in


class Fit(NamedTuple):
    """Both are NaN for a section on which the reservoir diverged."""

    coefficients: NDArray[np.float64]  # (section, delay, nodes + 1), the constant last
    training_error: NDArray[np.float64]  # (section, delay), Carroll's Eq. 9


def _fit_run(
    run: InOrder | InPieces, delays: NDArray[np.intp], ridge: float, reflected: int
) -> Fit:
    """NaN for the sections whose run was not sound, or whose fit was not accurate."""
    (count, length), nodes, rows = run.sections.shape, run.circuit.nodes, run.rows
    steps = min(math.ceil(len(rows) / NARROW), steps_in_block(nodes))
    regression = StreamingRidge(nodes, delays.shape[1], count, steps, ridge, reflected)
    flat, ahead = run.sections.ravel(), delays + length * np.arange(count)[:, None]
    places = np.empty(0, np.intp)
    for times in run.blocks(regression.states):
        if not places.size:  # every block's targets lie as the first one's do
            places = ahead[:, :, None, None] + (times - times[0, 0])
        targets = flat[times[0, 0] :].take(places[:, :, : len(times)], mode="clip")
        regression.add(targets, None if times[-1, -1] < rows.stop else times < rows.stop)
    with np.errstate(all="ignore"):
        found, residuals = regression.solve()
        for section, own, residual in zip(run.sections, delays, residuals, strict=True):
            wanted = (section[rows.start + delay : rows.stop + delay] for delay in own)
            residual /= [np.sqrt(np.einsum("t,t", target, target)) for target in wanted]
    found[~run.sound] = residuals[~run.sound] = np.nan
    return Fit(found, residuals)


def fit_sections(
    circuit: Circuit,
    sections: NDArray[np.float64],
    delays: NDArray[np.intp],
    rows: range,
    ridge: float,
) -> Fit:
    """Fit ``sections`` at their ``delays`` (section, delay): in pieces where that is sound.

    Only the circuit, the rows and the section itself decide how a section is run, so its bits do
    not depend on the batch.
    """
    found = np.full((*delays.shape, circuit.nodes + 1), np.nan)
    errors = np.full(delays.shape, np.nan)

    def fit_all(chosen: NDArray[np.bool_], lead: int | None, reflected: int) -> None:
        numbers = np.flatnonzero(chosen)

        def fit(batch: slice) -> None:
            some = numbers[batch]
            given = (circuit, sections[some], rows)
            run = InPieces(*given, lead) if lead else InOrder(*given)
            found[some], errors[some] = _fit_run(run, delays[some], ridge, reflected)

        thread_map(fit, lane_batches(len(numbers), WIDE // NARROW if lead else WIDE))

    if lead := useful_lead_in(circuit, rows):
        # What is skipped must be no more extreme than the pasts that were seen to be forgotten.
        extremes = np.abs(sections[:, : max(0, rows.start - lead)]).max(axis=1, initial=0)
        fit_all(extremes <= AMPLITUDE, lead, columns_for_qr(circuit, len(rows), ridge))
    fit_all(np.isnan(found[:, 0, 0]), None, circuit.nodes + 1)
    return Fit(found, errors)
