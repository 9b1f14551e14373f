"""What a reservoir makes of each block of a signal."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_triangular

from attractorlab.recordings.changes.blocks import Blocks, chunks_of
from attractorlab.recordings.changes.conditioning import CLIP
from attractorlab.reservoir.model import Reservoir

NODES = 40
_RIDGE = 1e-9  # directions of the state with less variance hold only rounding
_LEAD_IN = 32  # rows driven before a chunk, so that it joins the one before
_CHUNKS_FITTED = 16  # spread over the run; the readout needs no more


@cache
def _reservoir() -> Reservoir:
    return Reservoir.random(NODES, time_constant=2.0)


def _rows(
    signal: NDArray[np.float32], kept: NDArray[np.bool_], chunk: slice
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
    """For each kept row of the chunk: the states before it, its sample, and its slope."""
    around = np.abs(np.arange(chunk.start - _LEAD_IN, min(chunk.stop, len(signal)) + 1))
    samples = signal.take(around, mode="clip").astype(float)
    rows = slice(None) if kept[chunk].all() else kept[chunk]
    states = _reservoir().run(samples[:-2])[_LEAD_IN - 1 :]
    slopes = samples[_LEAD_IN + 1 :] - samples[_LEAD_IN - 1 : -2]
    return states[rows], samples[_LEAD_IN:-1][rows], slopes[rows]


def block_dynamics(
    signal: NDArray[np.float32], kept: NDArray[np.bool_]
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """The blocks' rows, and their measures under one readout that predicts the next sample.

    First come the sizes of its error, the slope and the signal. Then, for each whitened node: how
    the block would move the readout, and the state's mean and size.
    """
    chunks = [chunk for chunk in chunks_of(len(signal)) if kept[chunk].any()]
    every = -(-len(chunks) // _CHUNKS_FITTED)
    fitted = {chunk.start: _rows(signal, kept, chunk) for chunk in chunks[::every]}
    count = sum(len(rows[1]) for rows in fitted.values())
    centre = sum(rows[0].sum(axis=0) for rows in fitted.values()) / count
    offset = sum(rows[1].sum() for rows in fitted.values()) / count
    gram = np.zeros((NODES + 1, NODES + 1))
    for states, samples, _ in fitted.values():
        columns = np.column_stack([states - centre, samples - offset])
        gram += columns.T @ columns / count
    factor = np.linalg.cholesky(gram + _RIDGE * np.eye(NODES + 1))
    whitening = solve_triangular(factor[:-1, :-1], np.eye(NODES), lower=True).T
    readout, deviation = factor[-1, :-1], factor[-1, -1]

    blocks = Blocks(kept)
    for chunk in chunks:
        states, samples, slopes = fitted.get(chunk.start) or _rows(signal, kept, chunk)
        white = (states - centre) @ whitening
        errors = ((samples - offset - white @ readout) / deviation).clip(-CLIP, CLIP)
        sizes = np.abs(np.column_stack([errors, slopes, samples]))
        blocks.add(sizes, white * errors[:, None], white, np.abs(white))
    sizes, *by_node = blocks.means()
    return blocks.rows, np.hstack([sizes, np.stack(by_node, axis=2).reshape(len(sizes), -1)])
