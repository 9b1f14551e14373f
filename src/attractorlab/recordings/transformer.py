"""The scikit-learn transformer from recordings to features."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import TransformerMixin
from sklearn.utils import Tags, TransformerTags
from sklearn.utils.validation import check_is_fitted

from attractorlab.fingerprints.fingerprint import DEFAULT_NODES
from attractorlab.recordings.estimator import FingerprintEstimator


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

    def transform(self, X: Any) -> NDArray[np.float32]:
        """The features (series, feature)."""
        return self._mean_over_windows(self._collect(X), lambda points, _: points).astype("f4")

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        """Names such as ``x:spectrum:12``: the channel, the block and the place in it."""
        check_is_fitted(self)
        return np.array(self.embedding_.names(self.standard_.channels), object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags(preserves_dtype=["float32"])
        return tags
