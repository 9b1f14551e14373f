"""Distances between fingerprints (Carroll's Eqs. 8 and 11)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.errors import InputError
from attractorlab.compiled.lanes import aligned_zeros
from attractorlab.identification.distance_kernel import (
    ABSOLUTE,
    EUCLIDEAN,
    PRINTED,
    WIDTH,
    fill_distances,
)

# Given the indices of some signals, their distances (those, all) to every signal.
DistancesFrom = Callable[[NDArray[np.intp]], NDArray[np.float64]]
_FORMS = {"absolute": ABSOLUTE, "euclidean": EUCLIDEAN, "printed": PRINTED}


def feature_distances(features: NDArray[np.float64], form: str = "absolute") -> DistancesFrom:
    """Distances between the rows of (signal, feature), computed as they are asked for.

    "absolute" is Σ|a − b|. The paper prints Σ√(a² − b²), whose root can be of a negative number;
    "printed" is that with an absolute value.
    """
    if form not in _FORMS:
        raise InputError(f"distance must be one of {', '.join(_FORMS)}, not {form!r}")
    count, size = features.shape
    columns = aligned_zeros((-(-count // WIDTH), size, WIDTH))
    group, lane = np.divmod(np.arange(count), WIDTH)
    columns[group, :, lane] = features

    def distances_from(indices: NDArray[np.intp]) -> NDArray[np.float64]:
        distances = np.empty((len(indices), len(columns) * WIDTH))
        fill_distances(_FORMS[form], np.ascontiguousarray(features[indices]), columns, distances)
        return distances[:, :count]

    return distances_from
