"""All the states of one long run, with its pieces driven side by side."""

import numpy as np
from numpy.typing import NDArray

from attractorlab.reservoir.driver import NARROW, WIDE, Circuit, Driver

_BLOCK = 32
_LEAST_PIECE = 128
_ROUNDING = 4e-15


def _alike(one: NDArray[np.float64], other: NDArray[np.float64]) -> bool:
    """Whether states (piece, node) differ by no more than rounding. Two diverged ones are alike."""
    with np.errstate(invalid="ignore"):
        near = np.abs(one - other) <= _ROUNDING * np.abs(other).max(axis=1, keepdims=True)
    return bool((near | np.isnan(one) & np.isnan(other)).all())


def _drive(
    driver: Driver, samples: NDArray[np.float64], states: NDArray[np.float64], again: bool
) -> None:
    """Fill ``states`` (piece, time, node); if ``again``, only until all meet what is there."""
    for start in range(0, samples.shape[1], _BLOCK):
        block = driver.advance(samples[:, start : start + _BLOCK])[:, :, : driver.signals]
        met = again and _alike(states[:, start + len(block) - 1], block[-1].T)
        states[:, start : start + _BLOCK] = block.transpose(2, 0, 1)
        if met:
            return


def trajectory(
    circuit: Circuit, signal: NDArray[np.float64], start: NDArray[np.float64] | float = 0.0
) -> NDArray[np.float64]:
    """The states (time, node) after each sample, equal to a plain run's within rounding.

    Each lane takes one piece of the signal, from rest. Then each piece is driven again from where
    the one before it ended, until it falls onto its earlier run. A stable reservoir forgets, so
    that takes a few samples; one that does not is simply driven again until nothing changes.
    """
    states = np.empty((len(signal), circuit.nodes))
    lanes = WIDE if len(signal) >= 4 * WIDE * _LEAST_PIECE else NARROW
    folded = len(signal) // lanes * lanes if len(signal) >= lanes * _LEAST_PIECE else 0
    if folded:
        driver = Driver(circuit, lanes, _BLOCK)
        pieces = states[:folded].reshape(lanes, -1, circuit.nodes)
        starts = np.zeros((lanes, circuit.nodes))
        starts[0] = start
        for attempt in range(lanes):
            driver.state[:] = starts.T
            _drive(driver, signal[:folded].reshape(lanes, -1), pieces, again=attempt > 0)
            if _alike(starts[1:], pieces[:-1, -1]):
                break
            starts[1:] = pieces[:-1, -1]
        start = states[folded - 1]
    driver = Driver(circuit, 1, _BLOCK)
    driver.state[:, 0] = start
    _drive(driver, signal[None, folded:], states[None, folded:], again=False)
    return states
