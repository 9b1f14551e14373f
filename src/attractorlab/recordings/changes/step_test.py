"""Testing a series of vectors for one step in its mean.

Neighbouring blocks are correlated, but the slowest cosine components of a steady series are
nearly independent and normal. The share of a step's shape that d such series explain by chance,
over K components, then follows a beta distribution.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.fft import dct, idct
from scipy.linalg import solve_triangular
from scipy.special import betaincc, stdtr

SHORTEST_SIDE = 16  # blocks
_BLOCKS_A_COMPONENT = 3
_SIZES = (1, 3, 12, 33, 63, 123)  # leading moments tried together
_PARTS = 8  # of each side, which must agree that there is a step
_OUTLIER = 3.0
_FLOOR = 1e-7
_TAIL = 1e-4


class Step(NamedTuple):
    block: int  # the first after the step
    earliest: int  # the blocks between which it surely lies
    latest: int
    chance: float  # of so clear a step in a steady series, as a logarithm
    scatter_chance: float  # the same, judged by the scatter within each side alone


def _scaled(series: NDArray[np.float64]) -> NDArray[np.float64]:
    return series / (np.linalg.norm(series, axis=0) + 1e-300)


def _tamed(series: NDArray[np.float64]) -> NDArray[np.float64]:
    """Scaled to unit size, with outlying blocks pulled in."""
    series = _scaled(series)
    sizes = np.linalg.norm(_whitened(series)[0], axis=1)
    limit = _OUTLIER * np.median(sizes)
    return series * (limit / np.maximum(sizes, limit + 1e-300))[:, None]


def _whitened(series: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """QR: orthonormal columns, of which any leading ones span the same as the series' own."""
    # The floor keeps rounding errors from passing for a column that the others already hold.
    padded = np.vstack([series, _FLOOR * np.eye(series.shape[1])])
    columns, factor = np.linalg.qr(padded)
    return columns[: len(series)], factor


def _log_chance(share: float, size: int, components: int) -> float:
    half = (components - size) / 2
    tail = betaincc(size / 2, half, share)
    return float(np.log(tail) if tail > 1e-290 else -668 + half * np.log1p(-share))


def best_step(series: NDArray[np.float64]) -> Step:
    """The likeliest step in ``series`` (block, moment), which has its best moments first."""
    blocks = len(series)
    components = blocks // _BLOCKS_A_COMPONENT
    sizes = sorted({min(size, series.shape[1]) for size in _SIZES if 2 * size <= components})
    series = _tamed(series[:, : sizes[-1]])
    slow, factor = _whitened(dct(series, axis=0, norm="ortho")[1 : components + 1])
    smooth = idct(np.pad(slow, ((1, blocks - components - 1), (0, 0))), axis=0, norm="ortho")
    places = np.arange(SHORTEST_SIDE, blocks - SHORTEST_SIDE + 1)
    shifts = _shifts(smooth, places)
    shares = np.square(shifts).cumsum(axis=1).clip(max=1 - 1e-12)
    chance, size = min((_log_chance(shares[:, d - 1].max(), d, components), d) for d in sizes)
    share = shares[:, size - 1]

    likelihood = ((1 - share.max()) / (1 - share)) ** ((components - size) / 2)
    # The median of the likelihood is near the truth more often than its peak is.
    middle, earliest, latest = _quantiles(places, likelihood, [0.5, _TAIL, 1 - _TAIL])

    peak = share.argmax()
    along = series[:, :size] @ solve_triangular(factor[:size, :size], shifts[peak, :size])
    scatter_chance = _scatter_chance(*np.split(along, [places[peak]]))
    return Step(middle, earliest, latest, chance, scatter_chance)


def place_again(series: NDArray[np.float64], cuts: list[int], at: int, step: Step) -> int:
    """The block of the step at ``cuts[at]``, with the noise learnt from between all the cuts.

    That is more data than the step's own two sides hold, so more moments can be used.
    """
    components = len(series) // _BLOCKS_A_COMPONENT
    series = _scaled(series[:, : components // 2])
    steady = np.vstack([part - part.mean(axis=0) for part in np.split(series, cuts[1:-1])])
    _, factor = _whitened(dct(steady, axis=0, norm="ortho")[1 : components + 1])
    sides = series[cuts[at - 1] : cuts[at + 1]]
    white = solve_triangular(factor, (sides - sides.mean(axis=0)).T, trans="T").T
    places = np.arange(step.earliest, step.latest + 1) - cuts[at - 1]
    places = places[(places > 0) & (places < len(sides))]
    if not len(places):
        return cuts[at]
    fit = components / 2 * np.square(_shifts(white, places)).sum(axis=1)
    return cuts[at - 1] + _quantiles(places, np.exp(fit - fit.max()), [0.5])[0]


def _shifts(series: NDArray[np.float64], places: NDArray[np.intp]) -> NDArray[np.float64]:
    """The product of a centred series with a step of unit length at each place."""
    return series.cumsum(axis=0)[places - 1] / np.sqrt(places * (1 - places / len(series)))[:, None]


def _quantiles(
    places: NDArray[np.intp], weights: NDArray[np.float64], shares: list[float]
) -> list[int]:
    sums = weights.cumsum()
    return places[np.searchsorted(sums, sums[-1] * np.array(shares))].tolist()


def _scatter_chance(*sides: NDArray[np.float64]) -> float:
    """Welch's test on the means of each side's parts. A burst, or a rare excursion, moves a short
    side's mean as a step would, but scatters its parts."""
    means = np.array([[part.mean() for part in np.array_split(side, _PARTS)] for side in sides])
    variances = means.var(axis=1, ddof=1) / _PARTS + 1e-100
    freedom = (_PARTS - 1) * variances.sum() ** 2 / np.square(variances).sum()
    t = np.ptp(means.mean(axis=1)) / np.sqrt(variances.sum())
    return float(np.log(2 * stdtr(freedom, -t) + 1e-300))
