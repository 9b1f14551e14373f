"""Which memory a state converges to at full connectivity, and the basins' volumes (Fig. 2)."""

from itertools import islice

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from attractorlab.tracking.labels import described, labelled
from attractorlab.tracking.network import CycleNetwork
from attractorlab.tracking.packing import Packed
from attractorlab.tracking.settings import BasinSettings

OTHER_CYCLE, UNCONVERGED = -2, -1
_AT_ONCE = 2**14


def basins_of(network: CycleNetwork, states: Packed, periods: int) -> NDArray[np.int_]:
    """For each state, the index in ``network.memories`` of the limit of S(kK), if that is one."""
    basins, open_rows = np.full(len(states), UNCONVERGED), np.arange(len(states))
    for _ in range(periods):
        before = states
        *_, states = islice(network.orbit(before, network.neurons - 1), network.cycle_length)
        # A memory is known at once; any other limit, when a period has left it unchanged.
        basins[open_rows[(states == before).all(axis=1)]] = OTHER_CYCLE
        for number, memory in enumerate(network.memories):
            alike = np.flatnonzero(states[:, 0] == memory[0])
            basins[open_rows[alike[(states[alike] == memory).all(axis=1)]]] = number
        still_open = basins[open_rows] == UNCONVERGED
        states, open_rows = states[still_open], open_rows[still_open]
        if not len(states):
            break
    return basins


def volumes(network: CycleNetwork, settings: BasinSettings, seed: int) -> xr.Dataset:
    """How many random states end in each memory, in its negated twin, and elsewhere."""
    counts = np.zeros(len(network.memories) + 2, int)
    for first in range(0, settings.samples, _AT_ONCE):
        states = network.random_states(
            min(_AT_ONCE, settings.samples - first), seed, "basin", first
        )
        basins = basins_of(network, states, settings.periods)
        counts += np.bincount(basins % len(counts), minlength=len(counts))
    memory, twin = counts[:OTHER_CYCLE].reshape(2, -1)
    cycle = np.arange(len(memory)) // network.cycle_length + 1
    return described(
        labelled(pattern=range(1, len(memory) + 1)),
        memory=("pattern", memory, "states that converge to the pattern"),
        twin=("pattern", twin, "states that converge to its negative"),
        other_cycle=((), counts[OTHER_CYCLE], "states in other K-cycles"),
        unconverged=((), counts[UNCONVERGED], "states in no K-cycle"),
        samples=((), settings.samples, "random states"),
        cycle=("pattern", cycle, "the pattern's cycle"),
    )
