"""The reservoir behind fingerprints: a ring of leaky nodes, stable for any input."""

import numpy as np

from attractorlab.checks.arrays import whole_number
from attractorlab.reservoir.model import Reservoir
from attractorlab.statistics.randomness import stream


def ring(nodes: int, seed: int, gains: tuple[float, float], coupling: float) -> Reservoir:
    """Each node hears the one before it. Input weights span ``gains`` in size.

    Gains, biases and leaks are evenly spread and only their order is drawn, so seeds differ little.
    """
    nodes = whole_number(nodes, "nodes", 2)
    random = stream(seed, "ring", nodes)
    signs = random.permutation(np.resize([1, -1], nodes))
    return Reservoir(
        coupling * np.roll(np.eye(nodes), 1, axis=0),
        signs * random.permutation(np.geomspace(*gains, nodes)),
        "leaky",
        leak=random.permutation(np.geomspace(1, 0.4, nodes)),
        bias=random.permutation(np.linspace(-0.5, 0.5, nodes)),
    )
