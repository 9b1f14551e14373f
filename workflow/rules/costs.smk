# Each job's peak memory (MB) and time on one core (s), fitted to measured jobs.

import math

# The Slurm plugin runs two more Snakemakes inside each job.
NESTED_SNAKEMAKES_MB = 300


def needs(cost):
    """A rule's resources, from its cost function. Requests double with each retry."""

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
    return len(config.signals.sources) * config.signals.sections


def signals_cost(wildcards, config=cfg):
    work = len(config.signals.sources) * signal_samples(config)
    return 300 + 8 * work + 60 * signal_samples(config), 2 + work / 2


def statistics_cost(wildcards, config=cfg):
    work = len(config.signals.sources) * signal_samples(config)
    return 350 + 50 * signal_samples(config), 1 + work / 8


def lyapunov_cost(wildcards):
    return 400, 2 + len(cfg.signals.sources) * cfg.signals.lyapunov_samples / 7e5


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
    sections = len(cfg.signals.sources) * (tuning.sections + 2) * len(tuning.time_constants)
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
