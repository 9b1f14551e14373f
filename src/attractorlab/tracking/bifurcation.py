"""The long-time overlap with the starting memory, at each connectivity (Eq. 3, Fig. 3)."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import xarray as xr

from attractorlab.tracking.labels import labelled
from attractorlab.tracking.network import CycleNetwork
from attractorlab.tracking.packing import Packed
from attractorlab.tracking.settings import BifurcationSettings


def overlaps(
    network: CycleNetwork, connectivities: Sequence[int], settings: BifurcationSettings
) -> xr.Dataset:
    """m(kK) after the transient, from the first memory pattern."""
    periods = range(settings.transient + 1, settings.transient + settings.periods + 1)
    overlap, periodic = [], []
    for connectivity in connectivities:
        states = _each_period(network, connectivity, periods[-1])[settings.transient :]
        unlike = np.bitwise_count(states ^ network.memories[0]).sum(axis=1)
        overlap.append(1 - 2 * unlike / network.neurons)
        periodic.append((states[-1] == states[-2]).all())
    return xr.Dataset(
        {
            "overlap": (("connectivity", "period"), overlap, {"long_name": "overlap m(kK)"}),
            "periodic": ("connectivity", periodic, {"long_name": "ends in a cycle of K steps"}),
        },
        labelled(connectivity=connectivities, period=periods),
    )


def run(network: xr.Dataset, settings: BifurcationSettings) -> xr.Dataset:
    model = CycleNetwork.from_dataset(network)
    return overlaps(model, range(1, model.neurons), settings)


def _each_period(network: CycleNetwork, connectivity: int, periods: int) -> Packed:
    orbit, length = network.orbit(network.memories[:1], connectivity), network.cycle_length
    states = np.empty((periods, network.memories.shape[1]), np.uint64)
    for k, state in enumerate(islice(orbit, length - 1, periods * length, length)):
        states[k] = state
        if k and network.wiring_is_fixed and (states[k] == states[k - 1]).all():
            states[k:] = state
            break
    return states
