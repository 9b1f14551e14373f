"""A trained identifier, as plain arrays: how it is fitted, and how it judges recordings."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from attractorlab.fingerprints.embedding import Embedding, fit_embedding
from attractorlab.fingerprints.gram_distances import one_blas_thread
from attractorlab.recordings.collection import Collection
from attractorlab.recordings.kernel_ridge import KernelRidge, fit_kernel_ridge
from attractorlab.recordings.novelty import Novelty, fit_novelty
from attractorlab.recordings.windows import judged_by, ladder, training_windows, working_length

_RECORDINGS_HELD = 256

Judge = Callable[[NDArray[np.float32], NDArray[np.intp]], NDArray[np.floating]]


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


class Identifier(NamedTuple):
    window: int  # longer recordings are judged by windows of this length
    embedding: Embedding
    ridge: KernelRidge
    novelty: Novelty

    def _mean_over_windows(self, recordings: Collection, judge: Judge) -> NDArray[np.float64]:
        means = []
        for first in range(0, len(recordings.items), _RECORDINGS_HELD):
            held = recordings.subset(slice(first, first + _RECORDINGS_HELD))
            places = [judged_by(length, self.window) for length in held.lengths.tolist()]
            found, (owners, lengths) = held.measure(places), _describe(held, places)
            used = np.flatnonzero(_worth_using(found.usable(), owners))
            with one_blas_thread():
                answers = judge(self.embedding.points(found)[used], lengths[used])
            counts = np.bincount(owners[used])
            sums = np.add.reduceat(answers, np.cumsum(counts) - counts)
            means.append(sums / counts[:, None])
        return np.vstack(means)

    def points(self, recordings: Collection) -> NDArray[np.float64]:
        return self._mean_over_windows(recordings, lambda points, _: points)

    def judge(self, recordings: Collection) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """The probabilities (recording, label), and whether each is outside every class."""

        def both(points: NDArray[np.float32], lengths: NDArray[np.intp]) -> NDArray[np.float64]:
            return np.hstack([self.ridge.scores(points), self.novelty.excess(points, lengths)])

        scores, excess = np.hsplit(self._mean_over_windows(recordings, both), 2)
        return softmax(self.ridge.slope * scores, axis=1), excess.min(axis=1) > 0


def fit_identifier(recordings: Collection, classes: NDArray[np.intp]) -> Identifier:
    """``classes`` counts from 0, with none skipped."""
    window = working_length(recordings.lengths, classes)
    places = training_windows(recordings.lengths, classes, window)
    found, (owners, lengths) = recordings.measure(places), _describe(recordings, places)
    judged = lengths == lengths[np.searchsorted(owners, owners)]
    used = found.usable()
    used[judged] = _worth_using(used[judged], owners[judged])
    if not used.all():
        found, owners, lengths, judged = found.take(used), owners[used], lengths[used], judged[used]
    with one_blas_thread():
        embedding, points = fit_embedding(found, classes[owners])
        ridge = fit_kernel_ridge(points, classes[owners], owners, judged)
        novelty = fit_novelty(points, lengths, classes[owners], owners, judged)
    return Identifier(window, embedding, ridge, novelty)
