"""Eq. 1 for one state over many steps, where a block of states would be nearly empty."""

from typing import Any

import numpy as np

from attractorlab.compiled.kernel import kernel


@kernel
def follow_orbit(weights: Any, wirings: Any, picks: Any, connectivity: int, orbit: Any) -> None:
    """Fill ``orbit`` (time, neuron) of ±1 from its first row. Step t has ``wirings[picks[t]]``."""
    for time in range(len(picks)):
        wiring = np.uint64(picks[time])
        for neuron in range(len(weights)):
            field = 0
            for n in range(connectivity):
                source = np.uint16(wirings[wiring, neuron, n])
                field += weights[neuron, source] * orbit[time, source]
            orbit[np.uint64(time + 1), neuron] = 1 if field >= 0 else -1
