"""Small runs that several test files share."""

from functools import cache

from attractorlab.caching.stage import converting
from attractorlab.tracking.chaotic_search import ChaoticSearch
from attractorlab.tracking.chase_grid import ChaseGrid
from attractorlab.tracking.experiments import dynamics, ensemble, grid, samples, scan, searches
from attractorlab.tracking.settings import TrackingSettings

CELLS = {"connectivities": [16, 51], "step_lengths": [0.1, 0.9]}
SMALL = {
    "network": {"neurons": 100},
    "networks": 3,
    "chase": {"trials": 8, "steps": 60, "start_distance": 6},
    "trajectories": ["circle", "LT1", "LT2", "LT6"],
    "grid": CELLS,
    "coarse_grid": CELLS,
    "basins": {"samples": 600},
    "bifurcation": {"transient": 1, "periods": 2},
    "motions": {"steps": 60, "trials": 4},
    "staying": {"steps": 300},
    "scan": {"start_distances": [6, 9], "capture_radii": [1, 2]},
}


def capture_times(network, targets, cells, rules, seed, search=ChaoticSearch):
    chases = ChaseGrid(targets, cells.step_lengths, rules, network.neurons)
    return chases.capture_times(network, cells.connectivities, rules.trials, seed, search)


def every_result(**changes):
    """What the workflow makes of a small config, by the names of the rules' inputs."""
    given = TrackingSettings(**SMALL | changes)
    made = ensemble.build(given.network, given.ensemble_size, 0)

    def stage(function, *arguments):
        return converting(function)(made["ensemble"], *arguments)

    names, rules, coarse = given.trajectories, given.chase, given.coarse_grid
    return {
        **made,
        **stage(dynamics.run, given.basins, given.bifurcation, given.motions, given.staying),
        "grid": stage(grid.gather, [stage(grid.block, names, given.grid, rules)], rules),
        "scan": stage(
            scan.run, names, coarse, given.scan, 30, rules.steps, rules.trials, rules.sensor
        ),
        "chance": stage(searches.compare, names, [30], coarse.step_lengths, rules, False),
        "chases": stage(samples.run, names, given.samples, rules),
    }


small_results = cache(every_result)


def judged(results):
    """Those that the claims read."""
    names = ("basins", "bifurcation", "motions", "staying_times", "grid", "chance")
    return {name: results[name] for name in names}
