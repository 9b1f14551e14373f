"""The scikit-learn estimator that tells which system or condition made a recording."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray
from pandas import isna
from scipy.special import softmax
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from attractorlab.checks.errors import InputError
from attractorlab.fingerprints.gram_distances import one_blas_thread
from attractorlab.recordings.collection import Collection
from attractorlab.recordings.kernel_ridge import KernelRidge, fit_kernel_ridge
from attractorlab.recordings.model_file import Layout, from_variables, to_variables
from attractorlab.recordings.novelty import Novelty, fit_novelty
from attractorlab.recordings.transformer import FingerprintTransformer

_LAYOUT: Layout = {
    "classes": (("label",), "label of the class"),
    "examples": (("example", "feature"), "features of a training window"),
    "bounds": (("feature",), "size past which the feature is clipped"),
    "width": ((), "kernel width, as a squared distance"),
    "weights": (("example", "label"), "kernel ridge weight"),
    "slope": ((), "slope from scores to log odds"),
    "centres": (("label", "feature"), "mean features of the class"),
    "reach": (("label",), "log squared distance at which the class ends"),
    "octaves": (("octave",), "log2 of a length in samples"),
    "allowance": (("octave",), "added to the reach at that length"),
}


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


class FingerprintClassifier(ClassifierMixin, FingerprintTransformer):
    """Identifies series by how a small reservoir answers them at several time scales."""

    _kind = "classifier"

    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        recordings = self._training_set(X)
        return self._fit(recordings, *encode_labels(y, len(recordings.items)))

    def _fit(self, recordings: Collection, labels: NDArray[Any], classes: NDArray[np.intp]) -> Self:
        points, owners, lengths, judged = self._fit_features(recordings, classes)
        with one_blas_thread():
            self.ridge_ = fit_kernel_ridge(points, classes[owners], owners, judged)
            self.novelty_ = fit_novelty(points, lengths, classes[owners], owners, judged)
        self.classes_ = labels
        return self

    def _evidence(self, points: NDArray[np.float32], lengths: NDArray[np.intp]) -> NDArray[Any]:
        return np.hstack([self.ridge_.scores(points), self.novelty_.excess(points, lengths)])

    def _verdicts(self, evidence: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        scores, excess = np.hsplit(evidence, 2)
        return softmax(self.ridge_.slope * scores, axis=1), excess.min(axis=1) > 0

    def _judge(self, recordings: Collection) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        return self._verdicts(self._mean_over_windows(recordings, self._evidence))

    def judge(self, X: Any) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """``predict_proba`` and ``is_unknown`` for the price of one."""
        return self._judge(self._collect(X))

    def judge_windows(
        self, windows: Sequence[NDArray[Any]]
    ) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """``judge`` for windows (channel, time), each taken whole and as it is, unchecked."""
        lengths = np.array([window.shape[1] for window in windows])
        return self._verdicts(self._evidence(self.window_points(windows), lengths))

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

    def _variables(self) -> dict[str, Any]:
        values = self.ridge_._asdict() | self.novelty_._asdict()
        values["classes"] = np.array(self.classes_.tolist())  # text as text, not as objects
        return super()._variables() | to_variables(_LAYOUT, values)

    def _restore(self, dataset: xr.Dataset) -> None:
        super()._restore(dataset)
        values = from_variables(_LAYOUT, dataset)
        self.classes_ = np.array(values["classes"].tolist())
        self.ridge_ = KernelRidge._make(values[key] for key in KernelRidge._fields)
        self.novelty_ = Novelty._make(values[key] for key in Novelty._fields)
