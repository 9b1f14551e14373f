"""The long-time overlap with the starting memory, at each connectivity (Eq. 3, Fig. 3)."""

from collections.abc import Sequence
from itertools import chain, repeat

import numpy as np
import xarray as xr

from attractorlab.tracking.labels import described, labelled
from attractorlab.tracking.network import CycleNetwork
from attractorlab.tracking.packing import Packed
from attractorlab.tracking.settings import BifurcationSettings

# Where the paper's claim is tested: cycles are ruined at these r, and stable from this share of N.
_RUINED, _STABLE_FROM = range(10, 41), 3 / 4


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
    return described(
        labelled(connectivity=connectivities, period=periods),
        overlap=(("connectivity", "period"), overlap, "overlap m(kK)"),
        periodic=("connectivity", periodic, "ends in a cycle of K steps"),
    )


def exceptions(network: CycleNetwork, settings: BifurcationSettings) -> xr.Dataset:
    """Where recall is not exact though r is large, or a cycle survives though r is small."""
    large = range(int(_STABLE_FROM * network.neurons), network.neurons)
    small = [r for r in _RUINED if r < large.start]
    found = overlaps(network, [*small, *large], settings)
    strays = (found["overlap"] != 1).any("period").values
    exception = np.append(found["periodic"][: len(small)], strays[len(small) :])
    stable = ("judged_connectivity", found["connectivity"].values >= large.start)
    return described(
        labelled(judged_connectivity=[*small, *large])
        | {"stable": (*stable, {"long_name": "whether the paper has stable cycles there"})},
        exception=("judged_connectivity", exception, "the cycle does not do as the paper says"),
    )


def _each_period(network: CycleNetwork, connectivity: int, periods: int) -> Packed:
    length, done = network.cycle_length, 0
    states = np.tile(network.memories[0], (periods + 1, 1))
    # Most orbits repeat at once, so the first stretches are short.
    lengths = (length * count for count in chain([2, 8], repeat(32)))
    for orbit in network.wiring.single_orbit(states[0], connectivity, lengths):
        ends = orbit[length - 1 :: length][: periods - done]
        states[done + 1 : done + 1 + len(ends)] = ends
        done += len(ends)
        repeats = network.wiring.is_fixed and (states[done] == states[done - 1]).all()
        if repeats or done == periods:
            states[done:] = states[done]
            break
    return states[1:]
