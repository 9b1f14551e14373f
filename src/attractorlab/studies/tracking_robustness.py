"""Li & Nara's claims, judged again on another random network or under another assumption."""

import xarray as xr

from attractorlab.claims.li_nara import CLAIMS, PAPER, RUINED, STABLE, Evidence
from attractorlab.claims.verdicts import judge
from attractorlab.statistics.randomness import stream
from attractorlab.tracking.basins import volumes
from attractorlab.tracking.bifurcation import overlaps
from attractorlab.tracking.motions import free_motions
from attractorlab.tracking.network import CycleNetwork
from attractorlab.tracking.redrawn import RedrawnNetwork
from attractorlab.tracking.settings import (
    BasinSettings,
    BifurcationSettings,
    ChaseSettings,
    GridSettings,
    MotionSettings,
    NetworkSettings,
    StayingSettings,
)
from attractorlab.tracking.staying import staying_times
from attractorlab.tracking.success import capture_times


def variant(
    size: NetworkSettings,
    basins: BasinSettings,
    bifurcation: BifurcationSettings,
    motions: MotionSettings,
    staying: StayingSettings,
    trajectories: list[str],
    grid: GridSettings,
    rules: ChaseSettings,
    seed: int,
    repeat: int = 0,
    redrawn: bool = False,
) -> xr.Dataset:
    """The verdicts under the default reading. Repeat 0 is the main run's network and trials."""
    if repeat:
        seed = int(stream(seed, "network", repeat).integers(2**63))
    network = CycleNetwork.random(size.neurons, size.cycle_length, seed=seed)
    if redrawn:
        network = RedrawnNetwork(network, seed)
    judged = [
        r for r in range(1, size.neurons) if r >= STABLE.start or RUINED.start <= r <= RUINED.stop
    ]
    evidence = Evidence(
        volumes(network, basins, seed),
        overlaps(network, judged or [1], bifurcation),
        free_motions(network, motions, seed),
        capture_times(network, trajectories, grid, rules, seed),
        staying_times(network, staying, basins.periods, seed),
        seed,
    )
    return judge(PAPER, CLAIMS, evidence, {})
