# Each job's peak memory (MB) and time on one core (s), fitted to measured jobs.

import math

# The Slurm plugin runs two more Snakemakes inside each job.
NESTED_SNAKEMAKES_MB = 300
# The priority of the papers' figures, which come last, so that the cores finish together.
DRAWING = -1


def needs(formula):
    """A rule's resources, from its cost function. Requests double with each retry."""
    known = {}

    def cost(wildcards):
        if tuple(wildcards) not in known:
            known[tuple(wildcards)] = formula(wildcards)
        return known[tuple(wildcards)]

    def mem_mb(wildcards, attempt):
        nested = 0 if workflow.local_exec else NESTED_SNAKEMAKES_MB
        return math.ceil((cost(wildcards)[0] + nested) * 2 ** (attempt - 1))

    def runtime(wildcards, attempt):
        return math.ceil((2 + 3 * cost(wildcards)[1] / 60) * 2 ** (attempt - 1))

    return dict(
        mem_mb=mem_mb,
        runtime=runtime,
        # Snakemake cuts mem_mb down to a limit, which would hide a job that cannot fit.
        peak_mb=lambda wildcards: math.ceil(cost(wildcards)[0]),
        seconds=lambda wildcards: math.ceil(cost(wildcards)[1]),
    )


def cores_for(formula):
    """Threads for a job long enough to set the time of a whole run on a cluster."""
    return lambda wildcards: max(1, min(8, round(formula(wildcards)[1] / 20)))


def longest_first(formula):
    """A priority below the 20 of the jobs that many others wait for."""
    return lambda wildcards: min(19, round(formula(wildcards)[1] / 2))


def small_cost(wildcards):
    """Of a job that only gathers or judges."""
    return 400, 1


def figures_cost(wildcards):
    return 500, 4


# Carroll 2018


def signal_samples(config):
    """Millions of samples in one signal."""
    return config.signals.sections * config.signals.section_length / 1e6


def section_count(config):
    return config.signals.signal_count * config.signals.sections


def signals_cost(wildcards, config=cfg):
    work = config.signals.signal_count * signal_samples(config)
    return 300 + 16 * work + 60 * signal_samples(config), 2 + work / 2


def statistics_cost(wildcards, config=cfg):
    work = config.signals.signal_count * signal_samples(config)
    return 350 + 50 * signal_samples(config), 1 + work / 8


def lyapunov_cost(wildcards):
    return 400, 2 + cfg.signals.signal_count * cfg.signals.lyapunov_samples / 7e5


def fit_seconds(sections, length, nodes):
    """The time to fingerprint sections with cubic nodes. Most of the transient is skipped."""
    fitted = max(length - cfg.reservoir.readout.transient, 0) + 150
    return sections * fitted * (0.15 + 1.2 * (nodes / 100) ** 2) * 1e-6


def fit_mb(config, nodes):
    """The peak memory of a job that holds and fingerprints every section."""
    signals = (30 + 10 * config.signals.signal_count) * signal_samples(config)
    return 330 + signals + 350e-6 * nodes**2 + 70e-6 * section_count(config) * nodes


def scoring_seconds(config):
    """The time for one P_E from fingerprints."""
    return 1.2e-8 * section_count(config) ** 2


def density_mb():
    return 20e-6 * section_count(cfg) * 2**cfg.identification.comparison.density.depth


def coefficients_mb():
    return 8e-6 * section_count(cfg) * cfg.reservoir.nodes * (cfg.reservoir.readout.max_delay + 1)


def selection_seconds(config, nodes):
    candidates = config.reservoir.selection.candidates
    return 0.003 * candidates + 2 * fit_seconds(candidates, config.signals.section_length, nodes)


def select_network_cost(wildcards):
    nodes = int(wildcards.nodes)
    return 600 + 200e-6 * nodes**2, 1 + selection_seconds(cfg, nodes)


def time_constants_cost(wildcards):
    tuning, nodes = cfg.reservoir.tuning, cfg.reservoir.nodes
    sections = cfg.signals.signal_count * (tuning.sections + 2) * len(tuning.time_constants)
    return fit_mb(cfg, nodes), 1 + 1.5 * fit_seconds(sections, cfg.signals.section_length, nodes)


def coefficients_cost(wildcards):
    nodes = cfg.reservoir.nodes
    seconds = fit_seconds(section_count(cfg), cfg.signals.section_length, nodes)
    return fit_mb(cfg, nodes) + 2.5 * coefficients_mb(), 1 + seconds


def delay_sweep_cost(wildcards):
    return 400 + 2 * coefficients_mb(), 1 + 15 * scoring_seconds(cfg)


def score_cost(wildcards):
    """The points of the sweep over N also have sigmoid nodes and the density method."""
    nodes = int(wildcards.nodes)
    every_method = (nodes, float(wildcards.noise)) == (cfg.reservoir.nodes, cfg.signals.noise)
    # At the centre of the sweeps, the configured nodes' fingerprints are known already.
    is_centre = every_method and int(wildcards.length) == cfg.signals.section_length
    reservoirs = 1 + 0.5 * every_method - is_centre
    seconds = reservoirs * fit_seconds(section_count(cfg), int(wildcards.length), nodes)
    return (
        fit_mb(cfg, nodes) + every_method * density_mb(),
        1.3 + seconds + 30 * every_method * scoring_seconds(cfg),
    )


def score_features_cost(wildcards):
    """A user's function may need anything; this allows it three copies of the sections."""
    work = cfg.signals.signal_count * signal_samples(cfg)
    sweeps = cfg.identification
    points = len(sweeps.features) * max(len(sweeps.lengths), len(sweeps.noise))
    return 400 + 32 * work, 2 + points * (work / 6 + scoring_seconds(cfg))


def identifier_score_cost(wildcards):
    seconds = 2 * fit_seconds(section_count(cfg), int(wildcards.length), cfg.reservoir.nodes)
    memory = fit_mb(cfg, cfg.reservoir.nodes) + density_mb() + 60e-6 * section_count(cfg) ** 2
    return memory, 4 + seconds + 100 * scoring_seconds(cfg)


def catalogue_score_cost(wildcards):
    sections, length = min(8000, section_count(cfg)), cfg.signals.section_length
    held = 45e-6 * sections**2 if wildcards.method == "signal_distances" else 0
    seconds = fit_seconds(sections, length, cfg.reservoir.nodes)
    return 500 + 30e-6 * sections * length + held, 2 + seconds + 2e-7 * sections**2


# Li & Nara 2007


def ensemble_mb(config=cfg):
    """Of a job that holds every network."""
    network = config.tracking.network
    each = (4 + 75 * network.redraw_inputs) * (network.neurons / 400) ** 2
    return 330 + each * (config.tracking.ensemble_size + 4)


def chases_cost(targets, connectivities, step_lengths, radii=1, config=cfg):
    """Of every trial in each cell of a grid."""
    tracking, rules = config.tracking, config.tracking.chase
    paths, scale = targets * len(step_lengths), max(tracking.network.neurons / 400, 1)
    nanoseconds = sum(16 + 0.25 * r for r in connectivities) * scale**1.3
    stepping = 60e3 * tracking.ensemble_size * len(connectivities)
    results_mb = 14e-6 * paths * rules.trials * len(connectivities) * radii
    return (
        ensemble_mb(config) + 160 + 90e-6 * paths * rules.steps + results_mb,
        2 + rules.steps * (paths * rules.trials * nanoseconds + stepping) * 1e-9,
    )


def ensemble_cost(wildcards):
    scale = (cfg.tracking.network.neurons / 400) ** 2
    return 2 * ensemble_mb() - 200, 5 + 0.1 * cfg.tracking.ensemble_size * scale


def dynamics_cost(wildcards):
    tracking, scale = cfg.tracking, cfg.tracking.network.neurons / 400
    wandering = tracking.staying.steps * len(tracking.staying.connectivities)
    periods = tracking.bifurcation.transient + tracking.bifurcation.periods
    moves = tracking.motions.trials * tracking.motions.steps
    work = (
        1e-5 * wandering
        + 1.5e-5 * tracking.basins.samples
        + 1.2e-3 * periods * tracking.ensemble_size
    )
    return ensemble_mb() + 100 * scale + 3e-4 * moves + 3e-5 * wandering, 2 + work * scale**2


def success_block_cost(wildcards):
    grid, first, last = cfg.tracking.grid, int(wildcards.first_r), int(wildcards.last_r)
    block = [r for r in grid.connectivities if first <= r <= last]
    return chases_cost(len(cfg.tracking.trajectories) + 1.5, block, grid.step_lengths)


def success_rate_cost(wildcards):
    tracking, grid = cfg.tracking, cfg.tracking.grid
    mb, _ = chases_cost(len(tracking.trajectories) + 2, grid.connectivities, grid.step_lengths)
    return mb, 1 + chases_cost(1, [50] * tracking.ensemble_size, grid.step_lengths)[1]


def scan_cost(wildcards):
    tracking, grid = cfg.tracking, cfg.tracking.coarse_grid
    return chases_cost(
        len(tracking.trajectories) * len(tracking.scan.start_distances),
        [*grid.connectivities, 30, 30, 30],
        grid.step_lengths,
        len(tracking.scan.capture_radii),
    )


def samples_cost(wildcards):
    return chases_cost(1, [30], [1])


def searches_cost(wildcards):
    tracking = cfg.tracking
    searches = 2 * tracking.search_connectivities + [30] * 6
    return chases_cost(len(tracking.trajectories), searches, tracking.coarse_grid.step_lengths)


def li_nara_results_cost(wildcards):
    """Of a job that reads every capture time."""
    tracking, grid = cfg.tracking, cfg.tracking.grid
    cells = len(tracking.trajectories) * len(grid.connectivities) * len(grid.step_lengths)
    return 450 + 10e-6 * cells * tracking.chase.trials, 6


def target_grid_cost(wildcards):
    return chases_cost(1, cfg.tracking.grid.connectivities, cfg.tracking.grid.step_lengths)


# Your recordings


def reading_mb(size):
    """A value takes at least two bytes in a file, and a few copies of eight in memory."""
    return 550 + min(12 * size, 1500 + 6 * size)


def recording_fingerprint_cost(size):
    return reading_mb(size), 4 + 1.5 * size


def recordings_model_cost(sizes, large_mb):
    small = [size for size in sizes if size <= large_mb]
    kept = 6 * sum(small) + 12 * (len(sizes) - len(small)) + 0.3 * len(sizes)
    return reading_mb(max(sizes)) + kept, 5 + 0.4 * sum(small) + 0.01 * len(sizes)


def recordings_sweep_cost(sizes, points):
    sweeps = cfg.recording_sweeps
    windows = max(len(sizes), min(400, len(sizes) * sweeps.windows))
    # The excerpts hold no more than the files do, at two bytes a value, nor than 64 channels.
    excerpts_mb = min(4 * sum(sizes), 64 * 8e-6 * windows * max(sweeps.lengths))
    return 600 + 0.6 * windows + 3 * excerpts_mb, 4 + points * (0.01 * windows + 0.05 * excerpts_mb)


# Experiments


def point_cost(point, before=None):
    """What it shares with the point before it in a batch is made only once."""
    config = point.config
    nodes, length = config.reservoir.nodes, config.signals.section_length
    if point.measure in ("success_rate", "li_nara_claims"):
        tracking, grid = config.tracking, config.tracking.coarse_grid
        targets = len(tracking.trajectories)
        mb, seconds = chases_cost(targets, grid.connectivities, grid.step_lengths, config=config)
        slowdown = 12 if tracking.network.redraw_inputs else 1
        return mb, slowdown * (seconds - 2) + 10 * (point.measure == "li_nara_claims")
    if point.measure == "carroll_claims":
        study = config.robustness
        sections = config.signals.signal_count * min(study.sections, config.signals.sections)
        seconds = fit_seconds(sections, 2 * length + sum(study.lengths), nodes)
        seconds += sum(fit_seconds(sections, length, size) for size in study.nodes)
        return fit_mb(config, max(study.nodes)) + density_mb(), 5 + seconds
    mb = fit_mb(config, nodes) + 8 * config.signals.signal_count * signal_samples(config)
    # A rate of the user's may call functions, which cost more than the network does.
    slowdown = 2.5 if config.reservoir.dynamics.rate else 1
    seconds = 0.04 + scoring_seconds(config)
    seconds += slowdown * fit_seconds(section_count(config), length, nodes)
    signals, network = point.parts[:2]
    if point.arguments["generation"] and not (before and before.parts[0] == signals):
        seconds += signals_cost(None, config)[1] + statistics_cost(None, config)[1] - 3
    if not (before and before.parts[1] == network):
        seconds += slowdown * selection_seconds(config, nodes)
    return mb, seconds


def batch_cost(points):
    costs = list(map(point_cost, points, [None, *points]))
    return max(mb for mb, _ in costs), 1 + sum(seconds for _, seconds in costs)
