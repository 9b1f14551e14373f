"""The random networks that share the trials, and the typical one among them."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Annotated, Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from pydantic import BeforeValidator

from attractorlab.statistics.randomness import stream
from attractorlab.tracking.chaotic_search import ChaoticSearch
from attractorlab.tracking.chase_grid import ChaseGrid, SearchMaker
from attractorlab.tracking.labels import described, labelled
from attractorlab.tracking.network import DIRECTIONS, CycleNetwork
from attractorlab.tracking.settings import NetworkSettings

# The free chaos that picks the typical network: r = 10, 20, ... 60 at N = 400, from this many
# starts, for this many steps. They are not settings, so that the choice cannot be tuned.
_SHARES_HEARD, _STARTS, _STEPS = np.arange(1, 7) / 40, 64, 100


class Member(NamedTuple):
    number: int  # from 1
    network: CycleNetwork
    seed: int  # of the network, and of all that is random in its experiments


class Ensemble:
    """The first member's seed is the run's own."""

    def __init__(self, members: Sequence[Member]) -> None:
        self.members, self.seed = members, members[0].seed
        self.neurons = members[0].network.neurons

    @cached_property
    def imbalance(self) -> NDArray[np.float64]:
        """For each member, the share of its free chaotic moves that take the commonest diagonal."""
        return np.array([_imbalance(member) for member in self.members])

    @property
    def typical(self) -> Member:
        """The member of median imbalance, the lower of two. No claim measures that."""
        return self.members[np.argsort(self.imbalance, kind="stable")[(len(self.members) - 1) // 2]]

    def share_of(self, total: int) -> int:
        """What each member does of work that is spread over all."""
        return -(-total // len(self.members))

    def stacked(self, each: Sequence[xr.Dataset]) -> xr.Dataset:
        """One dataset for each member, as variables named ``network_...`` over ``network``."""
        joined = xr.concat(each, "network", data_vars="all", coords="minimal", join="exact")
        named = joined.rename({name: f"network_{name}" for name in joined.data_vars})
        numbers = labelled(network=[member.number for member in self.members])
        return named.assign_coords(numbers | labelled(typical=self.typical.number))

    def capture_times(
        self,
        chases: ChaseGrid,
        connectivities: Sequence[int],
        trials: int,
        search: SearchMaker = ChaoticSearch,
    ) -> xr.DataArray:
        """With the trials dealt out evenly. ``trial_network`` says whose each is."""
        counts = [len(share) for share in np.array_split(range(trials), len(self.members))]
        each = [
            chases.capture_times(member.network, connectivities, count, member.seed, search)
            for member, count in zip(self.members, counts, strict=True)
        ]
        whose = np.repeat([member.number for member in self.members], counts)
        owners = {"trial_network": ("trial", whose, {"long_name": "the trial's network"})}
        joined = xr.concat(each, "trial", coords="minimal", compat="override")
        return joined.assign_coords(labelled(trial=range(trials)) | owners)


def _imbalance(member: Member) -> float:
    network, shares = member.network, []
    starts = network.random_states(_STARTS, member.seed, "imbalance")
    for connectivity in np.ceil(network.neurons * _SHARES_HEARD - 1e-9).astype(int):
        signs = np.sign(network.free_moves(starts, connectivity, _STEPS))
        shares.append(max((signs == direction).all(axis=-1).mean() for direction in DIRECTIONS))
    return float(np.mean(shares))


@lru_cache(1)
def random_ensemble(settings: NetworkSettings, size: int, seed: int) -> Ensemble:
    """A larger ensemble begins with the members of a smaller one."""
    seeds = [seed, *(int(stream(seed, "network", n).integers(2**63)) for n in range(1, size))]
    networks = [CycleNetwork.random(**settings.model_dump(), seed=own) for own in seeds]
    return Ensemble(list(map(Member, range(1, size + 1), networks, seeds)))


def build(settings: NetworkSettings, size: int, seed: int) -> dict[str, xr.Dataset]:
    """The ensemble and its typical network, as the workflow stores them."""
    ensemble = random_ensemble(settings, size, seed)
    numbers, networks, seeds = zip(*ensemble.members, strict=True)
    typical = labelled(typical=ensemble.typical.number)
    patterns, inputs = [n.patterns for n in networks], [n.inputs for n in networks]
    stored = described(
        labelled(network=numbers) | typical,
        seed=("network", list(map(str, seeds)), "seed of the network and of its trials"),
        imbalance=("network", ensemble.imbalance, "share of chaotic moves on the top diagonal"),
        patterns=(("network", "cycle", "phase", "neuron"), patterns, "memory"),
        inputs=(("network", "neuron", "rank"), inputs, "source's index from 0"),
        redraw_inputs=((), settings.redraw_inputs, "whether the inputs change at every step"),
    )
    return {
        "ensemble": stored,
        "network": ensemble.typical.network.to_dataset().assign_coords(typical),
    }


def _restored(stored: Any) -> Any:
    if not isinstance(stored, xr.Dataset):
        return stored
    members = []
    for n, number in enumerate(stored["network"].values.tolist()):
        seed = int(stored["seed"].values[n])
        patterns, inputs = (stored[name].values[n] for name in ("patterns", "inputs"))
        network = CycleNetwork(patterns, inputs, seed if stored["redraw_inputs"] else None)
        members.append(Member(number, network, seed))
    ensemble = Ensemble(members)
    ensemble.imbalance = stored["imbalance"].values
    return ensemble


# As the argument of a stage, which the workflow gives the dataset that ``build`` made.
StoredEnsemble = Annotated[Ensemble, BeforeValidator(_restored)]
