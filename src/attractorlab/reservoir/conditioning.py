"""How many of a reservoir's columns QR must take out, before normal equations can do the rest."""

from functools import lru_cache

import numpy as np

from attractorlab.reservoir.driver import Circuit, Driver
from attractorlab.reservoir.kernels.reflectors import PANEL
from attractorlab.reservoir.ridge import TOLERANCE

_MOST = 48  # a reservoir whose remainder is still large after these goes through QR whole
_LEAST_ROWS = 3  # for each column; with fewer, finishing costs more than was saved
# The trial input is four of these long, in tones from slow to fast, with a deviation of 1.
_SAMPLES, _TONES = 48, np.array([0.11, 0.29, 0.71, 1.9])


@lru_cache(2)
def columns_for_qr(circuit: Circuit, rows: int, ridge: float) -> int:
    """The fewest that should leave an accurate fit, judged on a trial input; or else all.

    A wrong guess costs only time, since each fit estimates its own error.
    """
    features = circuit.nodes + 1
    if rows < _LEAST_ROWS * features:
        return features
    times = np.arange(4 * _SAMPLES).reshape(4, -1, 1)
    trial = np.sin(times * _TONES).sum(axis=2) * np.sqrt(2 / len(_TONES))
    states = Driver(circuit, 4, _SAMPLES).advance(trial)[_SAMPLES // 4 :, :, :4]
    left = states.swapaxes(1, 2).reshape(-1, circuit.nodes)
    left = np.column_stack([np.ones(len(left)), left])
    with np.errstate(all="ignore"):
        for taken in range(PANEL, min(_MOST, features // 2) + 1, PANEL):
            basis = np.linalg.qr(left[:, :taken])[0]
            remainder = left - basis @ (basis.T @ left)
            squares = np.square(remainder).sum() * rows / len(left)
            if np.finfo(float).eps * squares / ridge**2 <= TOLERANCE / 2:
                return taken
    return features
