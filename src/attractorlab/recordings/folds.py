"""Labels and groups as numbers, and which recordings are held out together."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pandas import factorize, isna
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from attractorlab.checks.errors import InputError

NOT_TESTED = -1


def encode_labels(y: ArrayLike | None, series: int) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The sorted labels, and each series' place among them."""
    if y is None:
        raise InputError("fitting requires y to be passed, but the target y is None")
    labels = column_or_1d(y, warn=True)
    if len(labels) != series:
        raise InputError(f"y has {len(labels)} labels for {series} series")
    if labels.dtype.kind == "O":
        if (absent := isna(labels)).any():
            raise InputError(f"y: label {absent.argmax()} is missing")
        if len({isinstance(label, str) for label in labels}) > 1:
            raise InputError("y mixes text and numbers; make the labels all one or the other")
        labels = labels if isinstance(labels[0], str) else np.array(labels.tolist())
    if labels.dtype.kind not in "biuUO":
        check_classification_targets(labels)
    classes, indices = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"y holds one class, {labels[0]}; telling classes apart needs two or more")
    return classes, indices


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
