"""The scikit-learn estimator that tells which system or condition made a recording."""

from pathlib import Path
from typing import Any, Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray
from pandas import isna
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags, TransformerTags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from attractorlab.caching import store
from attractorlab.checks.arrays import whole_number
from attractorlab.checks.errors import InputError
from attractorlab.checks.series import LEAST_LENGTH
from attractorlab.fingerprints.fingerprint import DEFAULT_NODES, fingerprint_reservoir
from attractorlab.recordings import model_file
from attractorlab.recordings.collection import Collection, fingerprint_dataset
from attractorlab.recordings.identifier import fit_identifier
from attractorlab.reservoir.model import Reservoir

_ALWAYS_LONG_ENOUGH = 64


def encode_labels(y: ArrayLike, series: int) -> tuple[NDArray[Any], NDArray[np.intp]]:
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


class FingerprintClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):
    """Identifies series by how a small reservoir answers them at several time scales.

    X is an array (series, time) or (series, channel, time), or a list of such series of any
    lengths, all at one sampling rate. The list may hold results of ``fingerprint`` instead, and
    DataArrays, whose channels are matched by name. NaN marks a missing sample. One long recording
    a class is enough to train. A signal's offset is ignored, but its size is evidence.

    ``nodes`` is the size of the reservoir, and ``random_state`` draws it.

    Fitting sets ``classes_``, ``channels_`` (their names, or ""), ``least_length_`` (the shortest
    series it will judge), ``n_missing_`` (the samples left out of training) and ``rate_`` (the
    sampling rate, if the series state one; a series that states another is refused).
    """

    def __init__(self, nodes: int = DEFAULT_NODES, random_state: Any = 0) -> None:
        self.nodes = nodes
        self.random_state = random_state

    def draw_reservoir(self) -> Reservoir:
        """The reservoir that these parameters stand for."""
        seed = self.random_state
        if seed is None or isinstance(seed, np.random.RandomState):
            seed = check_random_state(seed).randint(2**31 - 1)
        return fingerprint_reservoir(self.nodes, whole_number(seed, "random_state", 0))

    def fingerprint(self, series: ArrayLike, name: str = "the series") -> xr.Dataset:
        """All that any method needs of one series, to save and pass in its place. Needs no fit."""
        reservoir = getattr(self, "reservoir_", None) or self.draw_reservoir()
        return fingerprint_dataset(reservoir, series, name)

    def fit(self, X: Any, y: ArrayLike) -> Self:
        recordings = Collection.of(X, self.draw_reservoir())
        classes, indices = encode_labels(y, len(recordings.items))
        self.identifier_ = fit_identifier(recordings, indices)
        self.classes_, self.reservoir_ = classes, recordings.reservoir
        self.channels_, self.n_missing_ = recordings.channels, recordings.missing
        self.rate_ = recordings.rate
        shortest = int(recordings.lengths.min())
        self.least_length_ = max(LEAST_LENGTH, min(shortest // 4, _ALWAYS_LONG_ENOUGH))
        return self

    def _collect(self, X: Any) -> Collection:
        check_is_fitted(self)
        return Collection.of(X, self.reservoir_, self.channels_, self.least_length_, self.rate_)

    def judge(self, X: Any) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """``predict_proba`` and ``is_unknown`` for the price of one."""
        recordings = self._collect(X)
        return self.identifier_.judge(recordings)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probabilities (series, class), supposing that each series is of a known class."""
        return self.judge(X)[0]

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest label of each series, even of one that ``is_unknown``."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def is_unknown(self, X: Any) -> NDArray[np.bool_]:
        """Whether each series is further from every class than that class's own recordings go."""
        return self.judge(X)[1]

    def transform(self, X: Any) -> NDArray[np.float32]:
        """The features (series, feature), scaled so that Euclidean distances are meaningful."""
        recordings = self._collect(X)
        return self.identifier_.points(recordings).astype(np.float32)

    def to_dataset(self) -> xr.Dataset:
        """The fitted model. Attributes may be added to it, which ``from_dataset`` ignores."""
        check_is_fitted(self)
        return model_file.to_dataset(self)

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset, name: str = "the dataset") -> Self:
        """The inverse of ``to_dataset``. Errors begin with ``name``."""
        classifier = cls()
        for attribute, value in model_file.attributes_in(dataset, name).items():
            setattr(classifier, attribute, value)
        return classifier

    def save(self, path: str | Path) -> None:
        """Write the fitted model as netCDF."""
        store.save(self.to_dataset(), path)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a saved model. The file holds only numbers and text, so no code in it can run."""
        return cls.from_dataset(store.load(path), str(path))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags(preserves_dtype=["float32"])
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        return tags
