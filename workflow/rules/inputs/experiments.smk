# The input functions of experiments.smk, sweeps.smk and studies.smk.

import re
from functools import cache

from attractorlab.caching.keys import safe_name
from attractorlab.config.variants import varied
from attractorlab.experiments.design import batch_job, batches, experiment_design, remarks_on
from attractorlab.experiments.studies import STUDIES, lone_point

experiment_named = {safe_name(name): name for name in cfg.experiments}
LONE_POINT = re.compile(r"N(\d+)-M(\d+)-noise(.+)")


@cache
def design_of(study):
    """Only on demand, since a config that leaves a study off need not suit it."""
    if study.startswith("experiment-"):
        return experiment_design(cfg, experiment_named[study.removeprefix("experiment-")])
    if place := LONE_POINT.fullmatch(study):
        return lone_point(cfg, int(place[1]), int(place[2]), float(place[3]))
    if study == "reservoirs" and is_replaced(f"cache/networks/M{cfg.reservoir.nodes}.nc"):
        # A rule of the user's makes one network, whatever the seed.
        return STUDIES[study](varied(cfg, {"identification.ensemble.reservoirs": 1}))
    return STUDIES[study](cfg)


# A mistake in an experiment is refused whatever the target is.
with plain_errors():
    for stem in experiment_named:
        design_of(f"experiment-{stem}")


# What points cost


def chases_cost_of(point):
    tracking, grid = point.config.tracking, point.config.tracking.coarse_grid
    targets = 1 if point.options.get("target") else len(tracking.trajectories)
    mb, seconds = chase_cost(point.config, targets * len(grid.step_lengths), grid.connectivities)
    is_faulty = tracking.chase.sensor.wrong_quadrant or tracking.chase.sensor.delay
    slowdown = 12 if tracking.network.redraw_inputs else 2.5 if is_faulty else 1
    return Cost(mb, slowdown * (seconds - 2) + 10 * (point.measure == "li_nara_claims"))


def fingerprints_cost_of(point):
    config, options = point.config, point.options
    node = config.reservoir.dynamics.name
    methods = options.get("methods") or [options.get("method") or node]
    # A rate of the user's may call functions, which cost more than the network does.
    fits = (2.5 if config.reservoir.dynamics.rate else 1) * ("coefficients" not in point.inputs)
    work = dict(fits=0, scorings=0, section_bytes=8 * config.signals.section_length)
    for method in methods:
        work["fits"] += fits if method == node else 0.5 if method == "sigmoid" else 0.1
        work["scorings"] += 2  # one under each delay rule
        if method in ("density", "density_untuned"):
            work["scorings"] += 8
            work["section_bytes"] += 10 * 2**config.identification.comparison.density.depth
        elif method == "signal_distances":
            work["scorings"] += 50
            work["section_bytes"] += 3e5
        elif method in config.identification.features:  # three more copies of the sections
            work["section_bytes"] += 24 * config.signals.section_length
    if point.measure == "catalogue":
        work["scorings"] += 15
    mb, seconds = fingerprint_cost(config, length=options.get("length"), **work)
    return Cost(mb, seconds - 1.2)


def point_cost(point, before=None):
    """Without a job's start. A part that it shares with the point before it is made only once."""
    config = point.config
    if point.measure in ("success_rate", "capture_time", "li_nara_claims"):
        return chases_cost_of(point)
    if point.measure == "carroll_claims":
        sections = config.signals.signal_count * config.robustness.sections
        return fingerprint_cost(config, sections=sections, fits=7, section_bytes=3e5)
    if point.measure == "ensemble_member":
        options, signals = point.options, config.signals
        each = min(options["sections"], signals.sections)
        fits = (
            1 + ("peak" in options["fit_readings"]) + len(options.get("time_constants", ())) / each
        )
        mb, seconds = fingerprint_cost(config, sections=signals.signal_count * each, fits=fits)
        seconds -= 1
    elif point.measure == "memory_capacity":
        mb, seconds = fingerprint_cost(config, length=point.options["samples"], sections=20)
        mb, seconds = mb + 2e-4 * point.options["samples"] * config.reservoir.nodes, seconds - 1.2
    elif ":" in point.measure:  # the user's, which is allowed three copies of the sections
        mb, _ = fingerprint_cost(config, section_bytes=24 * config.signals.section_length)
        return Cost(mb, point.seconds)
    else:
        mb, seconds = fingerprints_cost_of(point)
    files, _ = point.sources(is_replaced)
    to_make = point.parts.items() - (before.parts.items() if before else set())
    to_make = {name for name, _ in to_make if name not in files}
    if "signals" in to_make:
        seconds += signal_cost(config, passes=1.3).seconds - 1.5
    if "network" in to_make and config.reservoir.network is None:
        candidates = config.reservoir.selection.candidates
        seconds += fingerprint_cost(config, sections=candidates, fits=2.5).seconds - 1.3
        seconds += 7e-7 * candidates * config.reservoir.nodes**2  # their eigenvalues
    return Cost(mb, seconds)


def batch_cost(wildcards):
    points = points_in_batch(wildcards)
    costs = list(map(point_cost, points, [None, *points]))
    return Cost(max(cost.mb for cost in costs), 1.3 + sum(cost.seconds for cost in costs))


# Batches


@cache
def is_replaced(file):
    """Whether a workflow that imports this one makes the file with a rule of its own."""
    places = snakefiles_that_make(f"{results}/{file}")
    return is_imported and not all(place.is_relative_to(project / "workflow") for place in places)


@cache
def batches_of(study):
    return batches(design_of(study).points, lambda *points: point_cost(*points).seconds)


def points_in_batch(wildcards):
    names = dict(wildcards)
    return batches_of(names["study"])[names["batch"]]


def batch_inputs(wildcards):
    with plain_errors():
        files, _ = batch_job(wildcards.study, points_in_batch(wildcards), is_replaced)
    return [f"{results}/{file}" for file in files]


def batch_settings(wildcards):
    points = points_in_batch(wildcards)
    return dict(points=batch_job(wildcards.study, points, is_replaced)[1])


# What gathers them


def batch_files(study):
    """An input function for the batches of a study, whose name may hold wildcards."""

    def files(wildcards):
        source = study.format(**wildcards)
        with plain_errors():
            wanted = {point.name for point in design_of(source).points}
            # The sweep over N has usually measured the point where the sweeps cross.
            if LONE_POINT.fullmatch(source):
                along_length = {point.name for point in design_of("pe_length").points}
                source = "pe_length" if wanted <= along_length else source
            return [
                f"{results}/cache/batches/{source}/{batch}.json"
                for batch, points in batches_of(source).items()
                if any(point.name in wanted for point in points)
            ]

    return files


def layout(study):
    """Likewise for the settings that say which point lies where."""

    def settings(wildcards):
        axes, points = design_of(study.format(**wildcards))
        return dict(points=[point.name for point in points], axes=axes)

    return settings


def experiment_settings(wildcards):
    name = experiment_named[wildcards.experiment]
    remarks = remarks_on(design_of(f"experiment-{wildcards.experiment}"))
    described = dict(name=name, measure=cfg.experiments[name].measure, remarks=remarks)
    return layout("experiment-{experiment}")(wildcards) | described


def experiment_figure_settings(wildcards):
    experiment = cfg.experiments[experiment_named[wildcards.experiment]]
    return dict(labels=experiment.labels, against=experiment.against)
