"""Which recordings are held out together."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pandas import factorize

from attractorlab.checks.errors import InputError

NOT_TESTED = -1


def group_numbers(groups: ArrayLike | None, count: int) -> NDArray[np.intp]:
    """In order of appearance. Without groups, each series is its own."""
    names = np.arange(count) if groups is None else np.asarray(groups, object)
    if names.shape != (count,):
        raise InputError(f"groups must name the group of each of the {count} series")
    numbers = factorize(names)[0]
    if numbers.min() < 0:
        raise InputError(f"groups: that of series {numbers.argmin()} is missing")
    return numbers


def deal_folds(classes: NDArray[np.intp], groups: NDArray[np.intp], folds: int) -> NDArray[np.intp]:
    """Each series' fold. Each class's groups are cut into runs of neighbours.

    Neighbours often share a session, and would vouch for each other from different folds.
    A group whose fold would take the last of some class is NOT_TESTED, and so always trains.
    """
    _, firsts = np.unique(groups, return_index=True)
    dealt, turn = np.empty(len(firsts), np.intp), 0
    for label in np.unique(classes):
        own = np.flatnonzero(classes[firsts] == label)
        places = np.arange(len(own))
        dealt[own] = places * folds // len(own) if len(own) >= folds else (turn + places) % folds
        turn += len(own)
    fold = dealt[groups]
    for label in np.unique(classes):
        if np.ptp(fold[classes == label]) == 0:
            fold[groups == groups[classes == label][0]] = NOT_TESTED
    return fold
