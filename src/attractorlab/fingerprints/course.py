"""The course of a series: what happens when, seen in a coarse sketch of all its channels.

Random mixtures of the channels and their slopes each drive a small ring, half of them backwards.
The features are each node's mean, greatest and least state over the whole, halves and quarters.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from attractorlab.reservoir.driver import WIDEST, Driver
from attractorlab.reservoir.model import Reservoir
from attractorlab.statistics.randomness import stream

SKETCH = 64  # block means in a sketch
_LAGS = (1, 4, 12)  # of the slopes, in blocks
_MIXTURES = 2 * WIDEST
_GAINS, _LEAKS, _COUPLING = (1.5, -2.0), (0.7, 0.1), 0.5
_LEAD_IN = 4  # the first block is held this long
_SPANS = 11  # the whole, 3 halves and 7 quarters; they overlap, so no event is always near an edge
_SERIES_HELD = 32
_NODES = len(_GAINS) * _MIXTURES


def sketches(signals: NDArray[np.float64]) -> NDArray[np.float64]:
    """(signal, block). A short signal's samples are repeated."""
    edges = np.arange(SKETCH + 1) * signals.shape[1] // SKETCH
    if signals.shape[1] <= SKETCH:
        return signals.take(edges[:-1], axis=1)
    return np.add.reduceat(signals, edges[:-1], axis=1) / np.diff(edges)


def _inputs(sketch: NDArray[np.float32]) -> NDArray[np.float32]:
    """(series, input, block): the channels, their slopes at each lag, and a constant."""
    count, channels, _ = sketch.shape
    reach = max(_LAGS)
    padded = sketch.take(np.arange(-reach, SKETCH + reach), axis=2, mode="clip")
    inputs = np.ones((count, channels * (1 + len(_LAGS)) + 1, SKETCH), np.float32)
    inputs[:, :channels] = sketch
    for at, lag in enumerate(_LAGS, 1):
        later, earlier = (padded[:, :, reach + step :] for step in (lag // 2, lag // 2 - lag))
        slopes = inputs[:, at * channels : (at + 1) * channels]
        np.subtract(later[:, :, :SKETCH], earlier[:, :, :SKETCH], out=slopes)
    return inputs


def draw_mixtures(sketch: NDArray[np.float32]) -> NDArray[np.float32]:
    """The weights (input, mixture), under which all inputs of these sketches count alike."""
    inputs = _inputs(sketch[:: 1 + len(sketch) // 256])[:, :-1]
    random = stream(0, "mixtures")
    weights = random.normal(size=(inputs.shape[1], _MIXTURES))
    weights /= np.linalg.norm(weights, axis=0) * (inputs.std(axis=(0, 2))[:, None] + 1e-3)
    biases = random.permutation(np.linspace(-1, 1, _MIXTURES))
    biases -= inputs.mean(axis=(0, 2)) @ weights
    return np.vstack([weights, biases], dtype=np.float32)


@cache
def _ring() -> Reservoir:
    links = _COUPLING * np.roll(np.eye(len(_GAINS)), 1, axis=0)
    return Reservoir(links, _GAINS, "leaky", leak=np.array(_LEAKS))


def course(sketch: NDArray[np.float32], mixtures: NDArray[np.float32]) -> NDArray[np.float32]:
    """(series, feature) of sketches (series, channel, block)."""
    driver = Driver(_ring().circuit, WIDEST, _LEAD_IN + SKETCH)
    state, time = driver.state, np.maximum(np.arange(-_LEAD_IN, SKETCH), 0)
    found = np.empty((len(sketch), 3, _SPANS, _NODES), np.float32)
    for first in range(0, len(sketch), _SERIES_HELD):
        drives = _inputs(sketch[first : first + _SERIES_HELD]).mT @ mixtures
        states = np.empty((SKETCH, len(drives), 2, len(_GAINS), WIDEST), np.float32)
        for way, some in enumerate([drives[:, time, :WIDEST], drives[:, ~time, WIDEST:]]):
            for series, drive in enumerate(some.mT):
                state.fill(0)
                states[:, series, way] = driver.advance(drive)[_LEAD_IN:]
        for kind, pool in enumerate([np.add, np.maximum, np.minimum]):
            eighths = pool.reduce(states.reshape(8, -1, len(drives), _NODES), axis=1)
            spans = found[first : first + _SERIES_HELD, kind].swapaxes(0, 1)
            quarters = pool(eighths[:-1], eighths[1:], out=spans[4:])
            halves = pool(quarters[:5:2], quarters[2::2], out=spans[1:4])
            pool(halves[0], halves[2], out=spans[0])
    return found.reshape(len(sketch), -1)
