"""The probability of an identification error, P_E (Carroll's Eq. 12)."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from attractorlab.checks.arrays import finite_array
from attractorlab.checks.errors import InputError
from attractorlab.identification.distances import DistancesFrom, feature_distances

_DISTANCES_HELD = 2**19


class Mistakes(NamedTuple):
    """What became of every triple (system i, its section l1, another section number l2)."""

    by_pair: NDArray[np.int64]  # (l1, l2): systems for which some j ≠ i has Δij < Δii
    confusion: NDArray[np.int64]  # (i, j): triples of system i that were nearest to j
    rivals: NDArray[np.int64]  # (i, j): triples with Δij < Δii, the errors if j were the only rival

    @property
    def probability(self) -> float:
        return float(self.by_pair.sum() / self.confusion.sum())

    def resampled(self, counts: NDArray[np.float64]) -> NDArray[np.float64]:
        """P_E for each row of how often each section is drawn; none is paired with its own copy."""
        pairs = counts.sum(axis=1) ** 2 - (counts**2).sum(axis=1)
        wrong = (counts @ self.by_pair * counts).sum(axis=1)
        # A draw of a single section has no pairs to judge.
        unknown = np.full(len(counts), self.probability)
        return np.divide(wrong, pairs * len(self.confusion), out=unknown, where=pairs > 0)


def _by_reference(
    distances_from: DistancesFrom, signals: int, sections: int
) -> Iterator[NDArray[np.float64]]:
    """For each l2 in turn, the distances (j, i, l1), computed a bounded number at a time."""
    together = max(1, _DISTANCES_HELD // (signals**2 * sections))
    indices = np.arange(signals * sections).reshape(signals, sections).T
    for first in range(0, sections, together):
        distances = distances_from(indices[first : first + together].ravel())
        yield from distances.reshape(-1, signals, signals, sections)


def mistakes(
    distances_from: DistancesFrom, signals: int, sections: int, lineups: Sequence[Sequence[int]]
) -> list[Mistakes]:
    """Eq. 12 among the systems of each lineup. Signal s, section l has index s × sections + l."""
    found = [
        Mistakes(
            np.zeros((sections, sections), np.int64),
            *np.zeros((2, len(lineup), len(lineup)), np.int64),
        )
        for lineup in lineups
    ]
    for reference, distances in enumerate(_by_reference(distances_from, signals, sections)):
        for lineup, (by_pair, confusion, rivals) in zip(lineups, found, strict=True):
            among = distances[np.ix_(lineup, lineup)]  # (j, i, l1)
            true = np.arange(len(lineup))
            nearer = among < among[true, true]
            nearer[:, :, reference] = False
            rivals += nearer.sum(axis=2).T
            wrong = nearer.any(axis=0)
            by_pair[:, reference] = wrong.sum(axis=0)
            system, section = np.nonzero(wrong)
            np.add.at(confusion, (system, among[:, system, section].argmin(axis=0)), 1)
            confusion[true, true] += sections - 1 - wrong.sum(axis=1)
    return found


def matrix_error_probability(distances: NDArray[np.float64], systems: int) -> float:
    """P_E from the square matrix of distances between all sections, ordered by system."""
    sections = len(distances) // systems
    return mistakes(distances.__getitem__, systems, sections, [range(systems)])[0].probability


def error_probability(coefficients: ArrayLike, distance: str = "absolute") -> float:
    """P_E for fingerprints (system, section, coefficient).

    It is the share of triples (i, l1, l2), l1 ≠ l2, in which section l1 of system i is nearer to
    section l2 of another system than to section l2 of its own. ``distance`` is "absolute",
    "euclidean" or "printed".
    """
    features = finite_array(coefficients, "coefficients", "system", "section", "coefficient")
    systems, sections, size = features.shape
    if min(systems, sections) < 2:
        raise InputError(f"P_E needs 2 or more systems and sections, not {systems} and {sections}")
    distances_from = feature_distances(features.reshape(-1, size), distance)
    return mistakes(distances_from, systems, sections, [range(systems)])[0].probability
