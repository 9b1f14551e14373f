"""What the estimators share: recordings in, features out, and the model file."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from attractorlab.caching import store
from attractorlab.checks.arrays import whole_number
from attractorlab.checks.errors import InputError
from attractorlab.checks.series import LEAST_LENGTH
from attractorlab.fingerprints.embedding import BLOCKS, Embedding, fit_embedding
from attractorlab.fingerprints.fingerprint import fingerprint_reservoir, fingerprints
from attractorlab.fingerprints.gram_distances import one_blas_thread
from attractorlab.recordings import model_file
from attractorlab.recordings.collection import Collection, fingerprint_dataset
from attractorlab.recordings.standard import Standard
from attractorlab.recordings.windows import judged_by, ladder, training_windows, working_length
from attractorlab.reservoir.model import Reservoir

_ALWAYS_LONG_ENOUGH = 64
_RECORDINGS_HELD = 256
_LAYOUT: model_file.Layout = {
    "channel_names": (("channel",), "name of the channel, if it has one"),
    "leak": (("node",), "leak rate"),
    "bias": (("node",), "bias"),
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


class FingerprintEstimator(BaseEstimator):
    """A subclass takes ``nodes``, ``random_state`` and ``ignore_gain``, and names its ``_kind``.

    Its ``fit`` begins with ``_fit_features(self._training_set(X))``. To save what else it learns,
    it extends ``_variables`` and ``_restore``.
    """

    _kind: ClassVar[str]
    nodes: int
    random_state: Any
    ignore_gain: bool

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

    def _training_set(self, X: Any) -> Collection:
        return Collection.of(X, self.draw_reservoir())

    def _fit_features(
        self,
        recordings: Collection,
        classes: NDArray[np.intp] | None = None,
        blocks: Sequence[str] = BLOCKS,
    ) -> Examples:
        """Each block is scaled by its scatter within ``classes``, which count from 0."""
        classes = np.zeros(len(recordings.items), np.intp) if classes is None else classes
        self.reservoir_, self.n_missing_ = recordings.reservoir, recordings.missing
        self.channels_ = recordings.channels
        self.standard_ = Standard.of_names(recordings.channels, recordings.rate)
        shortest = int(recordings.lengths.min())
        self.least_length_ = max(LEAST_LENGTH, min(shortest // 4, _ALWAYS_LONG_ENOUGH))
        self.window_ = working_length(recordings.lengths, classes)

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

    @property
    def rate_(self) -> float | None:
        return self.standard_.rate

    @property
    def shortest_window_(self) -> int:
        """The least length of a window that is still judged well."""
        return max(self.least_length_, min(self.window_ // 8, 512))

    def _collect(self, X: Any) -> Collection:
        check_is_fitted(self)
        return Collection.of(X, self.reservoir_, self.channels_, self.least_length_, self.rate_)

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

    def _variables(self) -> dict[str, Any]:
        values = self.reservoir_.parameters | self.embedding_._asdict()
        return model_file.to_variables(_LAYOUT, values | {"channel_names": self.channels_})

    def _restore(self, dataset: xr.Dataset) -> None:
        values = model_file.from_variables(_LAYOUT, dataset)
        self.channels_ = values.pop("channel_names").tolist()
        self.reservoir_ = Reservoir(
            dataset["A"], dataset["W"], "leaky", leak=values.pop("leak"), bias=values.pop("bias")
        )
        self.embedding_ = Embedding(tuple(dataset.attrs["blocks"].split()), **values)
        nodes = self.reservoir_.nodes
        if dataset.sizes["entry"] != (nodes + 1) * (nodes + 2) // 2:
            raise ValueError("its covariances do not fit its reservoir")
        self.standard_ = Standard.from_text(dataset.attrs["standard"])
        self.window_, self.least_length_, self.n_missing_ = (
            int(dataset.attrs[key]) for key in ("window", "least_length", "missing")
        )

    def to_dataset(self) -> xr.Dataset:
        """The fitted model. Attributes may be added to it, which ``from_dataset`` ignores."""
        check_is_fitted(self)
        dataset = self.reservoir_.to_dataset().assign(self._variables())
        dataset.attrs |= {
            # A RandomState is saved as None: the reservoir that it drew is in the file.
            "parameters": json.dumps(
                self.get_params(), default=lambda v: v.item() if np.isscalar(v) else None
            ),
            "blocks": " ".join(self.embedding_.blocks),
            "standard": self.standard_.to_text(),
            "window": self.window_,
            "least_length": self.least_length_,
            "missing": self.n_missing_,
        }
        return model_file.sealed(dataset, self._kind)

    @classmethod
    def from_dataset(cls, dataset: xr.Dataset, name: str = "the dataset") -> Self:
        """The inverse of ``to_dataset``. Errors begin with ``name``."""
        model = model_file.model_in(dataset, name)
        if not isinstance(model, cls):
            raise InputError(f"{name}: holds a {type(model).__name__}, not a {cls.__name__}")
        return model

    def save(self, path: str | Path) -> None:
        """Write the fitted model as netCDF."""
        store.save(self.to_dataset(), path)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a saved model. The file holds only numbers and text, so no code in it can run."""
        return cls.from_dataset(store.load(path), str(path))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        return tags
