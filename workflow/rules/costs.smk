# What a job costs: one formula for each family of rules, fitted to measured jobs. A rule says how
# much work it does, and the costs set its memory, runtime, threads and place in the queue.

import math
from collections import namedtuple

# Peak memory, and time on one core. Where a rule takes a cost, it may be a function of wildcards.
Cost = namedtuple("Cost", "mb seconds")

GATHERING_COST = Cost(400, 1)  # of a job that only gathers or judges
DRAWING_COST = Cost(500, 4)
# The priority of the papers' figures, which come last, so that the cores finish together.
DRAWING = -1
# The Slurm plugin runs two more Snakemakes inside each job.
NESTED_SNAKEMAKES_MB = 300


def signal_cost(config=cfg, samples=None, passes=1):
    """Of `passes` times the work of integrating `samples` of each system, by default its run."""
    signals = config.signals
    millions = (samples or signals.sections * signals.section_length) / 1e6
    all_systems = signals.signal_count * millions
    return Cost(400 + 16 * all_systems + 60 * millions, 1.5 + passes * all_systems / 3)


def fingerprint_cost(
    config=cfg, nodes=None, length=None, sections=None, fits=1, scorings=1, section_bytes=0
):
    """Of fitting the readout to each section `fits` times, and computing P_E `scorings` times.

    `section_bytes` is what a method keeps of each section beside the reservoir's coefficients.
    """
    signals, readout = config.signals, config.reservoir.readout
    nodes, length = int(nodes or config.reservoir.nodes), int(length or signals.section_length)
    sections = sections or signals.signal_count * signals.sections
    fitted_samples = max(length - readout.transient, 0) + 150  # most of the transient is skipped
    microseconds = sections * fitted_samples * (0.15 + 1.2 * (nodes / 100) ** 2)
    section_bytes += 12 * signals.section_length + 20 * nodes * (readout.max_delay + 4)
    return Cost(
        mb=380 + 1e-6 * (sections * section_bytes + 350 * nodes**2),
        seconds=1.3 + 1e-6 * fits * microseconds + 1.2e-8 * scorings * sections**2,
    )


def chase_cost(config=cfg, paths=0, connectivities=(), radii=1, steps=None, updates=0, copies=1):
    """Of holding every network, and of every trial along `paths` paths at each connectivity.

    A path is one target at one step length. With `steps=0` the capture times are only read.
    `updates` counts a network's updates apart from the chases, and `copies` those of the ensemble.
    """
    tracking, network = config.tracking, config.tracking.network
    steps = tracking.chase.steps if steps is None else steps
    chases, size = paths * tracking.chase.trials, network.neurons / 400
    networks_mb = (4 + 75 * network.redraw_inputs) * size**2 * (tracking.ensemble_size + 4)
    results_mb = 14e-6 * chases * len(connectivities) * radii
    step_nanoseconds = chases * sum(16 + 0.25 * r for r in connectivities) * max(size, 1) ** 1.3
    step_nanoseconds += 60e3 * tracking.ensemble_size * len(connectivities)
    return Cost(
        mb=490 + copies * networks_mb + results_mb + 90e-6 * paths * steps + 3e-5 * updates,
        seconds=2 + 1e-9 * steps * step_nanoseconds + 1e-5 * updates * size**2,
    )


def recording_cost(file_mb=0, held_mb=0, windows=0, fits=1):
    """Of reading files of up to `file_mb`, and of `fits` classifiers of `windows` in `held_mb`."""
    # A value takes at least two bytes in a file, and a few copies of eight in memory.
    reading_mb = min(12 * file_mb, 1500 + 6 * file_mb)
    return Cost(
        mb=600 + reading_mb + 3 * held_mb + 0.6 * windows,
        seconds=4 + 1.5 * file_mb + fits * (0.01 * windows + 0.05 * held_mb),
    )


# From a cost to a rule's directives


def by_wildcards(cost):
    """The cost as a function of a job's wildcards, which computes it only once."""
    known = {}

    def of_job(wildcards):
        if tuple(wildcards) not in known:
            known[tuple(wildcards)] = Cost(*(cost(wildcards) if callable(cost) else cost))
        return known[tuple(wildcards)]

    return of_job


def needs(cost):
    """A rule's resources. Requests double with each retry."""
    cost = by_wildcards(cost)

    def mem_mb(wildcards, attempt):
        nested = 0 if runs_locally() else NESTED_SNAKEMAKES_MB
        return math.ceil((cost(wildcards).mb + nested) * 2 ** (attempt - 1))

    def runtime(wildcards, attempt):
        return math.ceil((2 + 3 * cost(wildcards).seconds / 60) * 2 ** (attempt - 1))

    return dict(
        mem_mb=mem_mb,
        # Unsets a site's default, which the Slurm plugin would prefer to mem_mb.
        mem_mb_per_cpu=lambda wildcards: None,
        runtime=runtime,
        # Snakemake cuts mem_mb down to a limit, which would hide a job that cannot fit.
        peak_mb=lambda wildcards: math.ceil(cost(wildcards).mb),
        seconds=lambda wildcards: math.ceil(cost(wildcards).seconds),
    )


def cores_for(cost):
    """Threads for a job long enough to set the time of a whole run.

    On a few cores that takes a longer job: one with two threads starts last, whatever its priority,
    since two cores are free at once only when nothing else is left.
    """
    cost = by_wildcards(cost)

    def threads(wildcards):
        seconds_a_thread = 60 if runs_locally() and core_count() < 16 else 20
        return max(1, min(8, round(cost(wildcards).seconds / seconds_a_thread)))

    return threads


def longest_first(cost):
    """A priority below the 20 of the jobs that many others wait for."""
    cost = by_wildcards(cost)
    return lambda wildcards: min(19, round(cost(wildcards).seconds / 2))
