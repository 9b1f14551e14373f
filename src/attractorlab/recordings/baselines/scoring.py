"""One score from the distances of all blocks and channels, each against its own usual spread."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from attractorlab.fingerprints.fingerprint import blocks_for
from attractorlab.fingerprints.gram_distances import own_share
from attractorlab.fingerprints.views import VIEWS

# In the sum, where the dynamics of all the views together weigh 1.
WEIGHTS = {"spectrum": 0.35, "amplitudes": 0.05, "relations": 0.35}
MEAN_AND_SIZE_WEIGHTS = (0.1, 0.25)
ROOT = 0.25  # brings squared distances near to a normal distribution
LEAST_SPREAD = 0.0075  # of that root, against its mean: a smaller change is too small to matter
LEAST_SPREAD_OF_SUM = 0.1
# One channel's sum, mean or size sets the score alone if it leads the sum of all by this many
# standard deviations. There are many of them, and a brief transient throws a sum or a size far.
CHANNEL_HANDICAP, MEAN_AND_SIZE_HANDICAPS = 3.0, (2.0, 3.0)
LINEAR_UP_TO = 10.0  # scores then grow as a logarithm, so that one wild window sets no threshold
SOFTNESS = 1.5  # a series scores at least its worst window less this × the log of their number


def block_weights(samples: int, channels: int) -> dict[str, float]:
    """The blocks that suit such windows. A view counts for less if it gives few rows."""
    useful = blocks_for(samples, channels)
    views = {view.block: view.weight * own_share(np.array(samples / view.scale)) for view in VIEWS}
    total = sum(weight for name, weight in views.items() if name in useful)
    weights = {name: float(weight / total) for name, weight in views.items()} | WEIGHTS
    return {name: weight for name, weight in weights.items() if name in useful}


class Scoring(NamedTuple):
    """Takes distances (window, channel, block) and departures (window, channel, mean and size)."""

    weights: NDArray[np.float64]  # (block)
    block_mean: NDArray[np.float64]  # (channel, block)
    block_spread: NDArray[np.float64]
    sum_mean: NDArray[np.float64]  # (channel + 1): the last is of all channels together
    sum_spread: NDArray[np.float64]

    def allowing_for(
        self, distances: NDArray[np.float64], added: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """Less what a known disturbance adds to them. A block that it moves far is discounted."""
        usual = self.block_mean ** (1 / ROOT)
        rise = (usual + np.maximum(added, 0)) ** ROOT - self.block_mean
        trust = 1 / np.hypot(1, rise / self.block_spread)
        roots = self.block_mean + trust * (distances**ROOT - self.block_mean - rise)
        return np.maximum(roots, 0) ** (1 / ROOT)

    def sums(
        self, distances: NDArray[np.float64], departures: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        blocks = (distances**ROOT - self.block_mean) / self.block_spread
        terms = np.dstack([blocks * self.weights, departures * MEAN_AND_SIZE_WEIGHTS])
        each = np.ascontiguousarray(terms).sum(axis=2)
        return np.column_stack([each, each.mean(axis=1)])

    def scores(
        self, distances: NDArray[np.float64], departures: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """(window), in standard deviations above the usual."""
        sums = (self.sums(distances, departures) - self.sum_mean) / self.sum_spread
        channel = sums[:, :-1].max(axis=1) - CHANNEL_HANDICAP
        level = (departures - MEAN_AND_SIZE_HANDICAPS).max(axis=(1, 2))
        greatest = np.max([sums[:, -1], channel, level], axis=0)
        return LINEAR_UP_TO * np.arcsinh(greatest / LINEAR_UP_TO)


def fit_scoring(
    weights: NDArray[np.float64], distances: NDArray[np.float64], departures: NDArray[np.float64]
) -> Scoring:
    """From held-out windows."""
    roots = distances**ROOT
    mean = roots.mean(axis=0)
    blocks = Scoring(weights, mean, roots.std(axis=0) + LEAST_SPREAD * mean, *np.empty((2, 0)))
    sums = blocks.sums(distances, departures)
    spread = sums.std(axis=0) + LEAST_SPREAD_OF_SUM
    return blocks._replace(sum_mean=sums.mean(axis=0), sum_spread=spread)


def series_score(scores: NDArray[np.float64]) -> float:
    """Between the mean and the worst of its windows, so that a short fault is not averaged away."""
    if len(scores) == 1:
        return float(scores[0])
    return SOFTNESS * float(logsumexp(scores / SOFTNESS) - np.log(len(scores)))
