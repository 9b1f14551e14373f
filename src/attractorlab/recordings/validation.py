"""Accuracy cross-validated by recording."""

from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone

from attractorlab.checks.arrays import whole_number
from attractorlab.checks.errors import InputError
from attractorlab.recordings.classifier import FingerprintClassifier, encode_labels

NOT_TESTED = -1


def deal_folds(classes: NDArray[np.intp], groups: NDArray[np.intp], folds: int) -> NDArray[np.intp]:
    """Each series' fold. Groups are dealt out in turn, class by class.

    A group whose fold would take the last of some class is NOT_TESTED, and so always trains.
    """
    _, firsts = np.unique(groups, return_index=True)
    dealt = np.empty(len(firsts), np.intp)
    dealt[np.argsort(classes[firsts], kind="stable")] = np.arange(len(firsts)) % folds
    fold = dealt[groups]
    for label in np.unique(classes):
        if np.ptp(fold[classes == label]) == 0:
            fold[groups == groups[classes == label][0]] = NOT_TESTED
    return fold


def cross_validate(
    classifier: FingerprintClassifier,
    X: Any,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    folds: int = 5,
) -> xr.Dataset:
    """Predict each series by a model that has seen no part of its recording.

    X is as for ``fit``, and each series is a recording, unless ``groups`` names the recording that
    each was cut from. A class with a single recording cannot be tested: it always trains, so that
    others can be mistaken for it, and its row of ``confusion`` is empty. If that is so of every
    class, ``accuracy`` is NaN.
    """
    recordings = classifier._training_set(X)
    count = len(recordings.items)
    labels, classes = encode_labels(y, count)
    origins = np.arange(count) if groups is None else np.asarray(groups)
    if origins.shape != (count,):
        raise InputError(f"groups must name the recording of each of the {count} series")
    origins = np.unique(origins, return_inverse=True)[1]
    fold = deal_folds(classes, origins, whole_number(folds, "folds", 2))
    tested = fold != NOT_TESTED
    probability = np.full((count, len(labels)), np.nan)
    for number in np.unique(fold[tested]):
        held = fold == number
        model = clone(classifier)._fit(recordings.subset(~held), labels, classes[~held])
        probability[held] = model._judge(recordings.subset(held))[0]
    predicted = probability.argmax(axis=1)
    confusion = np.zeros((len(labels),) * 2, np.int64)
    np.add.at(confusion, (classes[tested], predicted[tested]), 1)
    accuracy = np.trace(confusion) / tested.sum() if tested.any() else np.nan
    names = labels.astype(str)
    return xr.Dataset(
        {
            "accuracy": ((), accuracy, {"long_name": "share of tested series identified"}),
            "confusion": (("true", "predicted"), confusion, {"long_name": "series"}),
            "label": ("series", names[classes], {"long_name": "true label"}),
            "prediction": (
                "series",
                np.where(tested, names[predicted], ""),
                {"long_name": "predicted label, empty if not tested"},
            ),
            "probability": (("series", "predicted"), probability, {"long_name": "probability"}),
            "tested": ("series", tested, {"long_name": "whether the series was held out"}),
            "fold": ("series", fold, {"long_name": "fold, -1 if not tested"}),
        },
        {
            "true": ("true", names, {"long_name": "true label"}),
            "predicted": ("predicted", names, {"long_name": "predicted label"}),
        },
    )
