"""What a fitted model holds and does, without scikit-learn, which takes a second to import.

The commands predict with these classes. Each public estimator inherits one, and adds ``fit``.
"""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from attractorlab.compiled.threads import one_blas_thread, thread_map
from attractorlab.fingerprints.embedding import Embedding
from attractorlab.recordings.collection import Collection
from attractorlab.recordings.model_file import Layout, SavedModel, from_variables, to_variables
from attractorlab.recordings.signal_format import SignalFormat
from attractorlab.recordings.windows import Window, main_windows
from attractorlab.reservoir.model import Reservoir

_RECORDINGS_PER_BATCH = 256
_RESERVOIR_LAYOUT: Layout = {
    "channel_names": (("channel",), "name of the channel, if it has one"),
    "A": (("node", "source"), "network matrix"),
    "W": (("node",), "input weight"),
    "leak": (("node",), "leak rate"),
    "bias": (("node",), "bias"),
}
_EMBEDDING_LAYOUT: Layout = {
    "blocks": (("block",), "name of a block of features that is used"),
    "widths": (("block",), "features in the block, for one channel or the whole series"),
    "level": (("channel",), "typical mean"),
    "mixtures": (("input", "mixture"), "weight of a channel or slope in the temporal pooling"),
    "reference": (("channel", "view", "entry"), "mean covariance, lower triangle"),
    "amplitude": (("channel", "view"), "mean log amplitude"),
    "centre": (("feature",), "mean of the feature"),
    "scale": (("feature",), "factor on the feature"),
}

# From the features and the lengths of windows to a row of numbers for each.
WindowFunction = Callable[[NDArray[np.float32], NDArray[np.intp]], NDArray[np.floating]]


class FittedModel:
    """A reservoir, and the format of the recordings that it takes.

    To be saved with more, a subclass extends ``_variables`` and ``_restore``, and has its
    ``_kind`` listed in ``model_file``.
    """

    _kind: ClassVar[str]
    _allows_constant: ClassVar[bool] = False

    reservoir_: Reservoir
    channels_: list[str]  # "" where they have no names
    format_: SignalFormat
    window_: int  # the length of the windows that a long recording is judged by
    least_length_: int
    n_missing_: int

    def __init__(self, **parameters: Any) -> None:
        """Takes the parameters of the estimator that was fitted."""
        vars(self).update(parameters)

    @property
    def rate_(self) -> float | None:
        return self.format_.rate

    def _collect(self, X: Any) -> Collection:
        """The series in X, checked against those of training."""
        return Collection.of(
            X,
            lambda _: self.reservoir_,
            self.channels_,
            self.least_length_,
            self.rate_,
            self._allows_constant,
        )

    def _variables(self) -> dict[str, Any]:
        reservoir = self.reservoir_
        values = {"channel_names": self.channels_, "A": reservoir.A, "W": reservoir.W}
        return to_variables(_RESERVOIR_LAYOUT, values | reservoir.parameters)

    def _restore(self, saved: SavedModel) -> None:
        values = from_variables(_RESERVOIR_LAYOUT, saved)
        self.channels_ = values.pop("channel_names").tolist()
        self.reservoir_ = Reservoir(values.pop("A"), values.pop("W"), "leaky", **values)
        self.format_ = SignalFormat.from_text(saved.attrs["standard"])
        self.window_ = int(saved.attrs["window"])
        self.least_length_ = int(saved.attrs["least_length"])
        self.n_missing_ = int(saved.attrs["missing"])


def window_table(windows: Sequence[Sequence[Window]]) -> NDArray[np.intp]:
    """Three rows, from each recording's windows: their recordings, starts and lengths."""
    rows = [(index, *window[:2]) for index, listed in enumerate(windows) for window in listed]
    return np.array(rows).T


def informative(varies: NDArray[np.bool_], recordings: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Windows in which the signal stands still are left out, unless a recording has no others."""
    return varies | (np.bincount(recordings, varies) == 0)[recordings]


class FittedTransformer(FittedModel):
    """A model with an embedding, which takes windows to features."""

    _kind = "transformer"
    embedding_: Embedding

    def _mean_over_windows(
        self, recordings: Collection, function: WindowFunction
    ) -> NDArray[np.float64]:
        """For each recording, the mean of a function over its main windows."""

        def means(first: int) -> NDArray[np.float64]:
            batch = recordings.subset(slice(first, first + _RECORDINGS_PER_BATCH))
            windows = [main_windows(length, self.window_) for length in batch.lengths.tolist()]
            prints = batch.measure(windows, self.embedding_.blocks)
            owners, _, lengths = window_table(windows)
            used = informative(prints.varies(), owners)
            with one_blas_thread():
                points = self.embedding_.points(prints if used.all() else prints.take(used))
                values = function(points, lengths[used])
            counts = np.bincount(owners[used])
            return np.add.reduceat(values, np.cumsum(counts) - counts) / counts[:, None]

        return np.vstack(thread_map(means, range(0, len(recordings), _RECORDINGS_PER_BATCH)))

    def _variables(self) -> dict[str, Any]:
        values = self.embedding_._asdict() | {"blocks": list(self.embedding_.blocks)}
        return super()._variables() | to_variables(_EMBEDDING_LAYOUT, values)

    def _restore(self, saved: SavedModel) -> None:
        super()._restore(saved)
        values = from_variables(_EMBEDDING_LAYOUT, saved)
        self.embedding_ = Embedding(tuple(values.pop("blocks").tolist()), **values)
