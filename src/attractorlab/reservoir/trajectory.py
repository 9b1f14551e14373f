"""All the states of one long run, with its pieces driven side by side."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from attractorlab.reservoir.driver import NARROW, WIDE, Circuit, Driver

_BLOCK = 32
_WARM_UPS = (64, 512)


def _drive(driver: Driver, samples: NDArray[np.float64], states: NDArray[np.float64]) -> None:
    """Fill ``states`` (signal, time, node) from ``samples`` (signal, time)."""
    for start in range(0, samples.shape[1], _BLOCK):
        block = driver.advance(samples[:, start : start + _BLOCK])
        states[:, start : start + _BLOCK] = block[:, :, : driver.signals].transpose(2, 0, 1)


def trajectory(
    circuit: Circuit, signal: NDArray[np.float64], start: NDArray[np.float64] | None = None
) -> NDArray[np.float64]:
    """The states (time, node) after each sample, the same bits as from a single lane.

    A stable reservoir forgets: started from rest a little early, it falls onto the true run to
    the last bit. So each lane takes one piece of the signal. Every seam is then checked, and a
    piece that did not meet the one before it is driven again until it does.
    """
    states = np.empty((len(signal), circuit.nodes))
    warm_up = _WARM_UPS[len(signal) > 8 * WIDE * _WARM_UPS[1]]
    lanes = WIDE if len(signal) > 4 * WIDE * warm_up else NARROW
    piece = len(signal) // lanes if len(signal) > 2 * lanes * warm_up else 0
    single = Driver(circuit, 1, _BLOCK)
    single.state[:, 0] = 0 if start is None else start
    if piece:
        folded = Driver(circuit, lanes, _BLOCK)
        early = sliding_window_view(signal, warm_up)[piece * np.arange(lanes) - warm_up]
        _drive(folded, early, np.empty((lanes, warm_up, circuit.nodes)))
        folded.state[:, 0] = single.state[:, 0]
        guessed = folded.state.T.copy()
        pieces = states[: lanes * piece].reshape(lanes, piece, -1)
        _drive(folded, signal[: lanes * piece].reshape(lanes, piece), pieces)
        for lane in range(1, lanes):
            at, guess = lane * piece, guessed[lane]
            single.state[:, 0] = states[at - 1]
            while at < (lane + 1) * piece and not np.array_equal(guess, states[at - 1]):
                end = min(at + _BLOCK, (lane + 1) * piece)
                guess = states[end - 1].copy()
                _drive(single, signal[None, at:end], states[None, at:end])
                at = end
        single.state[:, 0] = states[lanes * piece - 1]
    _drive(single, signal[None, lanes * piece :], states[None, lanes * piece :])
    return states
