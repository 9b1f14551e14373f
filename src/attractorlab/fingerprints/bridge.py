"""Bridging gaps, so that filters and the reservoir can run across them."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.linalg import solveh_banded

_ORDER, _ROUNDS, _RIDGE = 12, 3, 1e-9


def bridge(signal: NDArray[np.float64], gaps: NDArray[np.intp]) -> None:
    """Refine, in place, a first guess at the samples ``gaps`` of a signal centred on 0.

    A straight line across a gap has corners, which flood the quiet end of a spectrum. So the
    samples become those that an autoregression on the signal finds least surprising.
    """
    order = min(_ORDER, len(signal) // 6)
    lagged = sliding_window_view(signal, order + 1)
    # Gap samples interact only within the order, so their equations are banded.
    later = np.minimum(np.arange(len(gaps)) + np.arange(order + 1)[:, None], len(gaps) - 1)
    apart = np.minimum(gaps[later] - gaps, order + 1)[: len(gaps)]
    for _ in range(_ROUNDS):
        products = np.einsum("ti,tj->ij", lagged, lagged) / len(lagged)
        taps = np.linalg.solve(products + _RIDGE * np.eye(order + 1), np.eye(order + 1)[-1])
        coupling = np.correlate(taps, taps, "full")
        bands = np.append(coupling[order:], 0)[apart]
        bands[0] *= 1 + _RIDGE
        signal[gaps] = 0
        pull = np.convolve(np.pad(signal, order, "reflect"), coupling, "valid")[gaps]
        signal[gaps] = solveh_banded(bands, -pull, lower=True)
