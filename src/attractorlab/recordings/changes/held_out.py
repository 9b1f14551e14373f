"""Whether parts of a stretch follow a change that was learnt without them.

Many measures can be made to fit any course, and a burst moves a short side's mean as a step would.
Neither lines up parts that are held out.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dposv

_PARTS = 6  # of each side
_SHORTEST_PART = 4  # blocks; the series is smooth over three, so shorter parts are not independent
_RIDGE = 1e-8


def held_out_t(series: NDArray[np.float64], course: NDArray[np.float64], cut: int) -> float:
    """Student's t of the parts' scores against ``course`` (block). No part spans the block ``cut``.

    ``series`` (block, measure) has orthonormal columns. A part's score is its mean along the
    direction in which the other parts follow the course best.
    """
    blocks, size = series.shape
    columns = np.column_stack([series, course - (course.min() + course.max()) / 2])
    parts = [
        part
        for side in (columns[:cut], columns[cut:])
        for part in np.array_split(side, min(_PARTS, len(side) // _SHORTEST_PART))
    ]
    gram, total = columns.T @ columns + _RIDGE * np.eye(size + 1), columns.sum(axis=0)
    scores, expected = np.empty((2, len(parts)))
    for at, part in enumerate(parts):
        mean, others = part.sum(axis=0) / len(part), blocks - len(part)
        centre = (total - len(part) * mean) / others
        removed = np.vstack([part, math.sqrt(others) * centre])
        scatter = gram - removed.T @ removed
        slopes = scatter[:-1, -1] / scatter[-1, -1]
        direction = dposv(scatter[:-1, :-1], slopes)[1]
        from_halfway = mean[:-1] - centre[:-1] + slopes * centre[-1]
        scores[at] = from_halfway @ direction / (math.sqrt(direction @ direction) + 1e-300)
        expected[at] = mean[-1]
    scores, expected = scores - scores.mean(), expected - expected.mean()
    follows = scores @ expected / (np.linalg.norm(scores) * np.linalg.norm(expected) + 1e-300)
    return float(max(follows, 0) * math.sqrt((len(parts) - 2) / max(1 - follows**2, 1e-9)))
