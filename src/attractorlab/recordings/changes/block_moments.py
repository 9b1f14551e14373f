"""What a reservoir makes of each short block of a signal. Changes show as steps in these."""

from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_triangular
from scipy.ndimage import maximum_filter1d

from attractorlab.fingerprints.gram import gram_matrices
from attractorlab.reservoir.model import Reservoir
from attractorlab.statistics.randomness import stream

NODES = 40
MOST_BLOCKS, SHORTEST_BLOCK = 2000, 8
_WASHOUT = 16
_CLIP = 6.0  # deviations; keeps cubic nodes stable
_RIDGE = 1e-11
_SAMPLES_HELD = 2**22
_SCALE_SAMPLES = 10**6


@cache
def _reservoir() -> Reservoir:
    return Reservoir.random(NODES, time_constant=2.0)


def block_edges(samples: int) -> NDArray[np.intp]:
    """Blocks of uneven length, since even ones would beat slowly against a periodic signal."""
    usable = samples - _WASHOUT - 1
    count = min(MOST_BLOCKS, usable // SHORTEST_BLOCK)
    shifts = np.pad(stream(0, "block edges").uniform(-0.4, 0.4, count - 1), 1)
    return _WASHOUT + np.round((np.arange(count + 1) + shifts) * usable / count).astype(np.intp)


def block_grams(signal: NDArray[np.float64], edges: NDArray[np.intp]) -> NDArray[np.float64]:
    """The Gram matrix of [states, next sample, 1] in each block, less the rows near a gap."""
    centre, scale = _centre_and_scale(signal)
    together = max(1, _SAMPLES_HELD * len(edges) // len(signal))
    grams = []
    for first in range(0, len(edges) - 1, together):
        some = edges[first : first + together + 1]
        stretch = (signal[some[0] - _WASHOUT : some[-1] + 1] - centre) / scale
        gaps = ~np.isfinite(stretch)
        stretch = np.clip(np.where(gaps, 0, stretch), -_CLIP, _CLIP)
        kept = ~maximum_filter1d(gaps, _WASHOUT, origin=_WASHOUT // 2 - 2)
        blocks = [slice(a, b + _WASHOUT + 1) for a, b in pairwise(some - some[0])]
        signals, masks = [stretch[b] for b in blocks], [kept[b] for b in blocks]
        grams.append(gram_matrices(_reservoir(), signals, (1,), _WASHOUT, masks))
    return np.concatenate(grams)


def _centre_and_scale(signal: NDArray[np.float64]) -> tuple[float, float]:
    """Of the signal without its wildest values, so that a spike does not flatten the rest."""
    some = signal
    if len(signal) > _SCALE_SAMPLES:
        some = signal[stream(0, "scale").integers(len(signal), size=_SCALE_SAMPLES)]
    some = some[np.isfinite(some)]
    low, high = np.quantile(some, [0.002, 0.998]) if len(some) else (0.0, 0.0)
    if low == high:
        return float(low), float(np.nanmax(signal) - np.nanmin(signal)) or 1.0
    tamed = (np.clip(some, low, high) - low) / (high - low)
    return float(low + (high - low) * tamed.mean()), float((high - low) * tamed.std())


def wanders(grams: NDArray[np.float64]) -> bool:
    """Whether the signal's mean or power has a long memory, as in drift or a sharp resonance.

    Without one, the variance of a sum grows only as fast as its length. Medians hide a few steps.
    """
    rows = np.maximum(grams[:, -1, -1:], 1)
    sums = np.cumsum(grams[:, NODES, NODES:] / rows, axis=0)

    def spread(span: int) -> NDArray[np.float64]:
        changes = sums[2 * span :] - 2 * sums[span:-span] + sums[: -2 * span]
        return np.median(changes**2, axis=0) / span

    span = max(1, len(grams) // 256)
    return bool((spread(4 * span) > 2 * spread(span)).any())


def moments(grams: NDArray[np.float64], readout_only: bool) -> NDArray[np.float64]:
    """(block, moment), each summed over its block about the mean of all these blocks.

    First come the signal's mean and power and the error of one readout fitted to all the blocks.
    Then, node by node: how the block would move the readout, and the state's mean and power.
    ``readout_only`` leaves out the means and powers, which drift in a signal that wanders.
    """
    total = grams.sum(axis=0)
    total /= max(total[-1, -1], 1)
    inputs = np.r_[-1, :NODES]
    factor = np.linalg.cholesky(total[np.ix_(inputs, inputs)] + _RIDGE * np.eye(NODES + 1))
    whitening = solve_triangular(factor, np.eye(NODES + 1), lower=True)
    residual = np.zeros(NODES + 2)  # as a combination of the columns
    residual[inputs], residual[NODES] = -whitening.T @ whitening @ total[inputs, NODES], 1
    products = grams @ residual
    means, powers = grams[:, -1], np.einsum("bii->bi", grams)
    pulls = products[:, inputs] @ whitening[1:].T
    if readout_only:
        sums = np.column_stack([products @ residual, pulls])
    else:
        by_node = np.stack([pulls, means[:, :NODES], powers[:, :NODES]], axis=2)
        overall = [products @ residual, powers[:, NODES], means[:, NODES]]
        sums = np.column_stack([*overall, by_node.reshape(len(grams), -1)])
    rows = grams[:, -1, -1]
    return sums - np.outer(rows, sums.sum(axis=0) / max(rows.sum(), 1))
