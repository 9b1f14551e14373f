# Each job's peak memory (MB) and time on one core (s), fitted to measured jobs.

import math

# The Slurm plugin runs two more Snakemakes inside each job.
NESTED_SNAKEMAKES_MB = 300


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
    """The time to fingerprint sections with cubic nodes."""
    return sections * length * (0.15 + 1.4 * (nodes / 100) ** 2) * 1e-6


def fit_mb(config, nodes):
    """The peak memory of a job that fingerprints every section."""
    return (
        500
        + 30 * signal_samples(config)
        + 350e-6 * nodes**2
        + 70e-6 * section_count(config) * nodes
    )


def scoring_seconds(config):
    """The time for one P_E from fingerprints."""
    return 3e-8 * section_count(config) ** 2


def density_mb():
    return 20e-6 * section_count(cfg) * 2**cfg.identification.comparison.density.depth


def coefficients_mb():
    return 8e-6 * section_count(cfg) * cfg.reservoir.nodes * (cfg.reservoir.readout.max_delay + 1)


def select_network_cost(wildcards):
    nodes, candidates = int(wildcards.nodes), cfg.reservoir.selection.candidates
    return 600 + 200e-6 * nodes**2, 1 + 2.5 * fit_seconds(
        candidates, cfg.signals.section_length, nodes
    )


def time_constants_cost(wildcards):
    tuning, nodes = cfg.reservoir.tuning, cfg.reservoir.nodes
    sections = cfg.signals.signal_count * (tuning.sections + 2) * len(tuning.time_constants)
    return fit_mb(cfg, nodes), 1 + fit_seconds(sections, cfg.signals.section_length, nodes)


def coefficients_cost(wildcards):
    nodes = cfg.reservoir.nodes
    seconds = fit_seconds(section_count(cfg), cfg.signals.section_length, nodes)
    return fit_mb(cfg, nodes) + 2.5 * coefficients_mb(), 1 + seconds


def delay_sweep_cost(wildcards):
    return 400 + 2 * coefficients_mb(), 1 + 15 * scoring_seconds(cfg)


def score_cost(wildcards):
    nodes, every_method = int(wildcards.nodes), len(methods_at(wildcards)) > 2
    seconds = (1 + 0.3 * every_method) * fit_seconds(
        section_count(cfg), int(wildcards.length), nodes
    )
    return (
        fit_mb(cfg, nodes) + every_method * density_mb(),
        2 + seconds + 30 * every_method * scoring_seconds(cfg),
    )


# Experiments


def chase_seconds(config):
    """Of every trial on the coarse grid."""
    tracking, grid = config.tracking, config.tracking.coarse_grid
    chases = len(tracking.trajectories) * len(grid.step_lengths) * tracking.chase.trials
    scale = max(tracking.network.neurons / 400, 1) ** 1.5
    return (
        chases
        * tracking.chase.steps
        * sum(25 + 0.3 * r for r in grid.connectivities)
        * scale
        * 1e-9
    )


def point_cost(point, before=None):
    """What it shares with the point before it in a batch is made only once."""
    config = point.config
    nodes, length = config.reservoir.nodes, config.signals.section_length
    if point.measure == "success_rate":
        return 500 + 12 * (config.tracking.network.neurons / 400) ** 2, 0.05 + chase_seconds(config)
    if point.measure == "li_nara_claims":
        return 800 + 200 * (config.tracking.network.neurons / 400) ** 2, 20 + 10 * chase_seconds(
            config
        )
    if point.measure == "carroll_claims":
        study = config.robustness
        sections = config.signals.signal_count * min(study.sections, config.signals.sections)
        seconds = fit_seconds(sections, 2 * length + sum(study.lengths), nodes)
        seconds += sum(fit_seconds(sections, length, size) for size in study.nodes)
        return fit_mb(config, max(study.nodes)) + density_mb(), 5 + seconds
    mb = fit_mb(config, nodes) + 8 * config.signals.signal_count * signal_samples(config)
    seconds = 0.04 + fit_seconds(section_count(config), length, nodes) + scoring_seconds(config)
    signals, network = point.parts[:2]
    if point.arguments["generation"] and not (before and before.parts[0] == signals):
        seconds += signals_cost(None, config)[1] + statistics_cost(None, config)[1] - 3
    if not (before and before.parts[1] == network):
        seconds += 0.02 + 2.5 * fit_seconds(config.reservoir.selection.candidates, length, nodes)
    return mb, seconds


def batch_cost(points):
    costs = list(map(point_cost, points, [None, *points]))
    return max(mb for mb, _ in costs), 1 + sum(seconds for _, seconds in costs)
