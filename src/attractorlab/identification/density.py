"""The density method, after Carroll & Byers (2016, 2017), whom the paper only cites.

Each section is embedded by delays, and its density is estimated on cells that are halved for as
long as that pays. All sections halve the same box, along each axis in turn, so that their cells
nest and densities can be compared exactly.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from attractorlab.identification.distances import DistancesFrom

_REACH = 4.0  # the box, in deviations from the mean; points outside go to its edge


def cell_counts(
    section: NDArray[np.float64], dimension: int, delay: int, depth: int
) -> NDArray[np.intp]:
    """Points in each of the 2^depth finest cells. Cells 2k and 2k + 1 are halves of one cell."""
    bits = -(-depth // dimension)
    bins = np.clip((section + _REACH) / (2 * _REACH) * 2**bits, 0, 2**bits - 1).astype(np.intp)
    # Spreading each coordinate's bits apart lets them be interleaved by shifting.
    spread = sum((np.arange(2**bits) >> bit & 1) << bit * dimension for bit in range(bits))
    codes, points = np.take(spread, bins), len(section) - (dimension - 1) * delay
    cells = sum(codes[axis * delay :][:points] << dimension - 1 - axis for axis in range(dimension))
    return np.bincount(np.right_shift(cells, bits * dimension - depth), minlength=2**depth)


def log_density(counts: NDArray[np.intp]) -> NDArray[np.float64]:
    """The log probability of each finest cell, uniform within cells that are not worth halving.

    Halving a cell gains the log odds of its points under a Dirichlet(½, ½) share against an even
    one, plus whatever its halves gain in turn, and costs two bits to describe.
    """
    half = gammaln(np.arange(counts.sum() + 1) + 0.5) - gammaln(0.5)
    factorial = gammaln(np.arange(counts.sum() + 1) + 1.0)
    gains, levels = np.zeros(len(counts)), []
    while len(counts) > 1:
        left, right = counts[::2], counts[1::2]
        whole = left + right
        odds = half[left] + half[right] - factorial[whole] + whole * np.log(2)
        gains = np.maximum(odds + gains[::2] + gains[1::2] - 2 * np.log(2), 0)
        levels.append((counts, whole, gains > 0))
        counts = whole
    probability, open_ = np.ones(1), np.ones(1, bool)
    for halves, whole, worthwhile in reversed(levels):
        open_ = np.repeat(open_ & worthwhile, 2)
        share = np.where(open_, (halves + 0.5) / np.repeat(whole + 1, 2), 0.5)
        probability = np.repeat(probability, 2) * share
    return np.log(probability)


def density_distances(
    sections: Iterable[NDArray[np.float64]], dimension: int, delay: int, depth: int
) -> DistancesFrom:
    """Symmetrised Kullback-Leibler divergences between normalised sections."""
    counts = (cell_counts(section, dimension, delay, depth) for section in sections)
    logs: NDArray[Any] = np.fromiter(map(log_density, counts), np.dtype((np.float64, 2**depth)))
    # Neighbours that no section tells apart count as one cell.
    firsts = np.flatnonzero(np.concatenate([[True], (logs[:, 1:] != logs[:, :-1]).any(axis=0)]))
    logs = logs.take(firsts, axis=1)
    masses = np.exp(logs)
    masses *= np.diff(firsts, append=2**depth)
    own = np.einsum("sc,sc->s", masses, logs)
    return lambda some: own[some, None] + own - masses[some] @ logs.T - logs[some] @ masses.T
