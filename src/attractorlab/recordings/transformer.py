"""The scikit-learn transformer from recordings to features."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray
from sklearn.base import TransformerMixin
from sklearn.utils import Tags, TransformerTags
from sklearn.utils.validation import check_is_fitted

from attractorlab.fingerprints.embedding import BLOCKS, Embedding, fit_embedding
from attractorlab.fingerprints.fingerprint import DEFAULT_NODES, fingerprints
from attractorlab.fingerprints.gram_distances import one_blas_thread
from attractorlab.recordings.collection import Collection
from attractorlab.recordings.estimator import FingerprintEstimator
from attractorlab.recordings.model_file import Layout, from_variables, to_variables
from attractorlab.recordings.windows import judged_by, ladder, training_windows

_RECORDINGS_HELD = 256
_LAYOUT: Layout = {
    "blocks": (("block",), "name of a block of features that is used"),
    "reference": (("channel", "view", "entry"), "mean covariance, lower triangle"),
    "amplitude": (("channel", "view"), "mean log amplitude"),
    "centre": (("feature",), "mean of the feature"),
    "scale": (("feature",), "factor on the feature"),
}

# From the features and the lengths of windows to a row of numbers for each.
Judge = Callable[[NDArray[np.float32], NDArray[np.intp]], NDArray[np.floating]]


class Examples(NamedTuple):
    """The windows that were learnt from. Those of a recording are adjacent."""

    points: NDArray[np.float32]  # (window, feature)
    recordings: NDArray[np.intp]
    lengths: NDArray[np.intp]
    judged: NDArray[np.bool_]  # those that stand for their recording; the others are shorter


def _describe(
    recordings: Collection, places: list[list[int]]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The recording and the length of each window."""
    pairs = zip(recordings.lengths.tolist(), places, strict=True)
    lengths = [ladder(length)[place].length for length, chosen in pairs for place in chosen]
    return np.repeat(np.arange(len(places)), list(map(len, places))), np.array(lengths)


def _worth_using(usable: NDArray[np.bool_], owners: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Windows in which the signal stands still are left out, unless a recording has no others."""
    return usable | (np.bincount(owners, usable) == 0)[owners]


class FingerprintTransformer(TransformerMixin, FingerprintEstimator):
    """Turns series into features between which Euclidean distances are meaningful. Needs no labels.

    X is an array (series, time) or (series, channel, time), or a list of such series of any
    lengths, all at one sampling rate. The list may hold results of ``fingerprint`` instead, and
    DataArrays or DataFrames, whose channels are matched by name. NaN marks a missing sample.

    Parameters
    ----------
    nodes
        The size of the reservoir.
    random_state
        Draws the reservoir.
    ignore_gain
        Give the same answers when a channel is multiplied by any positive number.

    Attributes
    ----------
    channels_ : list of str
        The channels' names, or "".
    rate_ : float or None
        The sampling rate, if the series state one. A series that states another is refused.
    least_length_ : int
        The shortest series that it will take.
    n_missing_ : int
        The samples left out of training.

    Examples
    --------
    >>> import attractorlab as al
    >>> X = al.sprott("B", 8000).reshape(8, -1)
    >>> len(al.FingerprintTransformer().fit_transform(X))
    8
    """

    _kind = "transformer"

    def __init__(
        self, nodes: int = DEFAULT_NODES, random_state: Any = 0, ignore_gain: bool = False
    ) -> None:
        self.nodes = nodes
        self.random_state = random_state
        self.ignore_gain = ignore_gain

    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        """Learn the features' centre and scale. ``y`` is ignored."""
        self._fit_features(self._training_set(X))
        return self

    def _fit_features(
        self,
        recordings: Collection,
        classes: NDArray[np.intp] | None = None,
        blocks: Sequence[str] = BLOCKS,
    ) -> Examples:
        """Each block is scaled by its scatter within ``classes``, which count from 0."""
        classes = np.zeros(len(recordings.items), np.intp) if classes is None else classes
        self._adopt(recordings, classes)
        places = training_windows(recordings.lengths, classes, self.window_)
        found, (owners, lengths) = recordings.measure(places), _describe(recordings, places)
        judged = lengths == lengths[np.searchsorted(owners, owners)]
        used = found.usable()
        used[judged] = _worth_using(used[judged], owners[judged])
        blocks = [block for block in blocks if not (self.ignore_gain and block == "size")]
        with one_blas_thread():
            found = found if used.all() else found.take(used)
            self.embedding_, points = fit_embedding(found, classes[owners[used]], blocks)
        return Examples(points, owners[used], lengths[used], judged[used])

    def window_points(self, windows: Sequence[NDArray[Any]]) -> NDArray[np.float32]:
        """The features of windows (channel, time), each taken whole and as it is, unchecked."""
        with one_blas_thread():
            return self.embedding_.points(fingerprints(self.reservoir_, windows))

    def _mean_over_windows(self, recordings: Collection, judge: Judge) -> NDArray[np.float64]:
        means = []
        for first in range(0, len(recordings.items), _RECORDINGS_HELD):
            held = recordings.subset(slice(first, first + _RECORDINGS_HELD))
            places = [judged_by(length, self.window_) for length in held.lengths.tolist()]
            found, (owners, lengths) = held.measure(places), _describe(held, places)
            used = np.flatnonzero(_worth_using(found.usable(), owners))
            with one_blas_thread():
                answers = judge(self.embedding_.points(found)[used], lengths[used])
            counts = np.bincount(owners[used])
            sums = np.add.reduceat(answers, np.cumsum(counts) - counts)
            means.append(sums / counts[:, None])
        return np.vstack(means)

    def transform(self, X: Any) -> NDArray[np.float32]:
        """The features (series, feature)."""
        return self._mean_over_windows(self._collect(X), lambda points, _: points).astype("f4")

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        """Names such as ``x:spectrum:12``: the channel, the block and the place in it."""
        check_is_fitted(self)
        return np.array(self.embedding_.names(self.standard_.channels), object)

    def _variables(self) -> dict[str, Any]:
        values = self.embedding_._asdict() | {"blocks": list(self.embedding_.blocks)}
        return super()._variables() | to_variables(_LAYOUT, values)

    def _restore(self, dataset: xr.Dataset) -> None:
        super()._restore(dataset)
        values = from_variables(_LAYOUT, dataset)
        self.embedding_ = Embedding(**values | {"blocks": tuple(values["blocks"].tolist())})

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags(preserves_dtype=["float32"])
        return tags
