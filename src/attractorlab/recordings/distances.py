"""Distances between recordings, with no labels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.errors import InputError
from attractorlab.checks.series import LEAST_LENGTH
from attractorlab.fingerprints.embedding import fit_embedding
from attractorlab.fingerprints.fingerprint import DEFAULT_NODES, fingerprint_reservoir
from attractorlab.fingerprints.gram_distances import one_blas_thread, steady_distances
from attractorlab.recordings.collection import Collection
from attractorlab.recordings.windows import ladder

MOST_CHANNELS_COMPARED = 2000  # over all the recordings


def recording_distances(X: Any, nodes: int = DEFAULT_NODES, seed: int = 0) -> NDArray[np.float64]:
    """The distances (recording, recording), for X as ``FingerprintClassifier`` takes it.

    This is the measure of ``signal_distances`` on the classifier's fingerprints, which see slow
    time scales, size and several channels. A distance depends on the other recordings given.
    """
    recordings = Collection.of(X, fingerprint_reservoir(nodes, seed), least=2 * LEAST_LENGTH)
    count = len(recordings.items)
    if count * len(recordings.channels) > MOST_CHANNELS_COMPARED:
        raise InputError(
            f"at most {MOST_CHANNELS_COMPARED} recordings × channels can be compared at once, "
            f"not {count} × {len(recordings.channels)}"
        )
    places = []
    for length in recordings.lengths.tolist():
        windows = ladder(length)
        places.append([0, 1, sum(window.length == windows[1].length for window in windows)])
    found = recordings.measure(places)
    # A half in which the signal stands still says nothing, so the whole takes its place.
    index = np.arange(3 * count)
    found = found.take(np.where(found.usable(), index, index - index % 3))
    with one_blas_thread():
        points = fit_embedding(found, index // 3)[1].astype(np.float64)
        return steady_distances(points[::3], points[1::3], points[2::3])
