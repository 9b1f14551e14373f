"""How far each channel's mean and deviation are from those of normal windows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from attractorlab.fingerprints.fingerprint import Fingerprints

# However steady normal running is, a mean may move by this share of the channel's deviation, and
# the deviation by this share of itself.
LEAST_LEVEL, LEAST_SIZE = 0.1, 0.05
# A mean that wanders within a recording, as a temperature does, will go further than it was seen
# to. Its variance is raised by this times the wander's share against the variance in a window.
DRIFT = 3.0
_TINY = 1e-6  # of its mean: the deviation that a constant channel is taken to have


def _mean_and_size(found: Fingerprints) -> NDArray[np.float64]:
    """(window, channel, 2): the mean, and the log deviation, which is NaN if there is none."""
    size = np.where(found.rows[:, :, 0] > 0, found.amplitude[:, :, 0], np.nan)
    return np.stack([found.level, size], axis=2)


class Levels(NamedTuple):
    usual: NDArray[np.float64]  # (channel, 2)
    tolerance: NDArray[np.float64]  # (channel, 2)

    def departures(self, found: Fingerprints) -> NDArray[np.float64]:
        """(window, channel, 2), in standard deviations."""
        with np.errstate(over="ignore"):
            away = np.abs(_mean_and_size(found) - self.usual) / self.tolerance
        return np.minimum(np.nan_to_num(away), 1 / _TINY)


def fit_levels(
    found: Fingerprints, chosen: NDArray[np.intp], recordings: NDArray[np.intp]
) -> Levels:
    """From the chosen windows, of which those of a recording are adjacent."""
    means, sizes = np.moveaxis(_mean_and_size(found)[chosen], 2, 0)
    sizes = np.ma.masked_invalid(sizes)
    size, mean = sizes.mean(axis=0).filled(np.nan), means.mean(axis=0)
    # In units of the deviation within a window, so that squares neither overflow nor vanish.
    unit = np.where(np.isnan(size), _TINY * np.where(mean, np.abs(mean), 1), np.exp(size))
    levels = (means - mean) / unit
    _, firsts, counts = np.unique(recordings[chosen], return_index=True, return_counts=True)
    own = np.repeat(np.add.reduceat(levels, firsts) / counts[:, None], counts, axis=0)
    wander = (levels - own).var(axis=0) / len(firsts)
    level_variance = levels.var(axis=0) * (1 + DRIFT * wander) + LEAST_LEVEL**2
    size_variance = sizes.var(axis=0).filled(0) + LEAST_SIZE**2
    tolerance = [unit * np.sqrt(level_variance), np.sqrt(size_variance)]
    return Levels(np.transpose([mean, size]), np.transpose(tolerance))
