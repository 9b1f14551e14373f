"""Whether a series is like no class: its distance to each, against that class's own spread."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from attractorlab.fingerprints.gram_distances import squared_distances_to, squared_norms

# A class reaches this many standard deviations past its usual log squared distance, and at least
# this factor in squared distance.
_DEVIATIONS, _LEAST_MARGIN = 2.5, 2.0
_TINY = 1e-9


class Novelty(NamedTuple):
    centres: NDArray[np.float64]  # (label, feature)
    reach: NDArray[np.float64]  # (label): the log squared distance at which a class ends
    octaves: NDArray[np.float64]  # (rung): log2 of a length
    allowance: NDArray[np.float64]  # (rung): added to the reach, since short series stray further

    def excess(self, points: NDArray[np.float32], lengths: NDArray[np.intp]) -> NDArray[np.float64]:
        """(point, label), above 0 where the point is outside the class."""
        octaves = np.log2(lengths)
        allowance = np.interp(octaves, self.octaves, self.allowance)
        allowance += np.maximum(self.octaves[0] - octaves, 0) * np.log(2)
        distances = np.log(squared_distances_to(points.astype(np.float64), self.centres) + _TINY)
        return distances - self.reach - allowance[:, None]


def fit_novelty(
    points: NDArray[np.float32],
    lengths: NDArray[np.intp],
    classes: NDArray[np.intp],
    recordings: NDArray[np.intp],
    judged: NDArray[np.bool_],
) -> Novelty:
    """A window's distance is taken to its class without its own recording, where there are more."""
    count = classes.max() + 1
    centres, squares = np.empty((count, points.shape[1])), np.full(len(points), np.nan)
    for label in range(count):
        members = np.flatnonzero(classes == label)
        windows = points[members].astype(np.float64)
        _, owners = np.unique(recordings[members], return_inverse=True)
        weights = (owners == np.arange(owners.max() + 1)[:, None]) & judged[members]
        own = (weights / weights.sum(axis=1, keepdims=True)) @ windows
        centres[label] = own.mean(axis=0)
        if len(own) > 1:
            others = (own.sum(axis=0) - own) / (len(own) - 1)
            squares[members] = squared_norms(windows - others[owners])
        else:
            # A window is nearer to a centre that it is part of than a new one would be.
            part = np.minimum(lengths[members] / lengths[members][judged[members]].sum(), 1)
            inside = squared_norms(windows - centres[label])
            squares[members] = inside / np.where(part < 1, 1 - part, np.nan)
    known = np.isfinite(squares)
    if not known.any():
        return Novelty(centres, np.full(count, np.inf), np.zeros(1), np.zeros(1))

    # The log squared distance is a term for the class plus one for the length. The classes' terms
    # are drawn slightly towards 0, which settles those of classes without a window.
    octaves, rungs = np.unique(np.round(np.log2(lengths[known])), return_inverse=True)
    design = np.hstack([np.eye(count)[classes[known]], np.eye(len(octaves))[rungs]])
    distances = np.log(squares[known] + _TINY)
    prior = np.diag([0.1] * count + [0.0] * len(octaves))
    terms = np.linalg.solve(design.T @ design + prior, design.T @ distances)
    # A class's usual distance is itself uncertain when it has few recordings.
    seen = np.bincount(classes[np.unique(recordings, return_index=True)[1]])
    deviation = np.std(distances - design @ terms) * np.sqrt(1 + 1 / seen)
    margin = np.maximum(_DEVIATIONS * deviation, np.log(_LEAST_MARGIN))
    return Novelty(centres, terms[:count] + margin, octaves, terms[count:])
