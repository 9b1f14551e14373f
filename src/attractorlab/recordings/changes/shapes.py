"""The courses that a change may take over a stretch, whose time runs from 0 to 1.

Each is given by its first cosine components, (shape, component), up to a common factor.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def _frequencies(components: int) -> NDArray[np.float64]:
    return np.pi * np.arange(1, components + 1, dtype=np.float64)


def steps(places: ArrayLike, components: int) -> NDArray[np.float64]:
    """0 before each place, and 1 after it."""
    frequencies = _frequencies(components)
    return -np.sin(np.outer(np.asarray(places), frequencies)) / frequencies


def hinges(places: ArrayLike, components: int) -> NDArray[np.float64]:
    """0 before each place, and rising at slope 1 after it."""
    frequencies = _frequencies(components)
    phases = np.outer(np.asarray(places), frequencies)
    return (np.cos(frequencies) - np.cos(phases)) / frequencies**2


def ramps(
    starts: NDArray[np.float64], stops: NDArray[np.float64], shortest: float, components: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The ends (ramp, 2) and shapes of all ramps from a start to a stop that are long enough."""
    start, stop = np.nonzero(stops - starts[:, None] >= shortest)
    shapes = hinges(starts, components)[start] - hinges(stops, components)[stop]
    return np.column_stack([starts[start], stops[stop]]), shapes
