# Carroll 2018: reservoirs, fingerprints, and the sweeps of P_E.

from functools import cache

from attractorlab.identification.settings import PAPER_METHODS, Setup

reservoir, sweeps = cfg.reservoir, cfg.identification
full_length = cfg.signals.section_length
setup = Setup(
    dynamics=reservoir.dynamics,
    readout=reservoir.readout,
    comparison=sweeps.comparison,
    seed=cfg.seed,
)


def fit_seconds(sections, length=full_length, nodes=reservoir.nodes):
    """The time to fingerprint sections with cubic nodes."""
    return sections * length * (0.15 + 1.4 * (nodes / 100) ** 2) * 1e-6


def fit_mb(nodes=reservoir.nodes):
    """The peak memory of a job that fingerprints every section."""
    return 500 + 30 * signal_samples / 1e6 + 350e-6 * nodes**2 + 70e-6 * section_count * nodes


selecting = plan.rule(
    "select_network", "cache/networks/{part}.nc", "reservoir.selection:select_network"
)


@cache
def selected_network(nodes):
    return selecting.job(
        f"M{nodes}",
        nodes=nodes,
        flow=cfg.signals.flows[reservoir.selection.flow],
        sampling=cfg.signals.sampling,
        length=full_length,
        selection=reservoir.selection,
        # Selection has its own λ and substeps, so a change to these does not repeat it.
        dynamics=reservoir.dynamics.model_dump(
            exclude={"time_constant", "substeps", "sigmoid_gain"}
        ),
        readout=reservoir.readout,
        seed=cfg.seed,
        mem_mb=600 + 200e-6 * nodes**2,
        seconds=2 + 2.5 * fit_seconds(reservoir.selection.candidates, nodes=nodes),
    )


fitting = dict(
    signals=signals,
    network=selected_network(reservoir.nodes),
    readout=reservoir.readout,
    normalise=sweeps.comparison.normalise,
)
time_constants = plan.rule(
    "time_constants",
    "identification/training_error.nc",
    "identification.tuning:sweep_time_constant",
).job(
    **fitting,
    dynamics=reservoir.dynamics.model_dump(exclude={"time_constant", "sigmoid_gain"}),
    tuning=reservoir.tuning,
    seed=cfg.seed,
    mem_mb=fit_mb(),
    seconds=2
    + fit_seconds(
        len(sources) * (reservoir.tuning.sections + 2) * len(reservoir.tuning.time_constants)
    ),
)
coefficients_mb = 8e-6 * section_count * reservoir.nodes * (reservoir.readout.max_delay + 1)
coefficients = plan.rule(
    "coefficients",
    "identification/coefficients.nc",
    "identification.delay_sweeps:extract_coefficients",
).job(
    **fitting,
    dynamics=reservoir.dynamics,
    mem_mb=fit_mb() + 2.5 * coefficients_mb,
    seconds=2 + fit_seconds(section_count),
)

score_seconds = 3e-8 * section_count**2
pe = {}
pe["delay"] = plan.rule(
    "pe_delay", "identification/pe_delay.nc", "identification.delay_sweeps:sweep_delay"
).job(
    coefficients=coefficients,
    delays=sweeps.delays,
    distance=sweeps.comparison.distance,
    seed=cfg.seed,
    mem_mb=400 + 2 * coefficients_mb,
    seconds=2 + score_seconds * len(sweeps.delays),
)
pe["added_delay"] = plan.rule(
    "pe_added_delay",
    "identification/pe_added_delay.nc",
    "identification.delay_sweeps:sweep_added_delay",
).job(
    coefficients=coefficients,
    statistics=statistics,
    added_delays=sweeps.added_delays,
    comparison=sweeps.comparison,
    seed=cfg.seed,
    mem_mb=400 + 2 * coefficients_mb,
    seconds=2 + 2 * score_seconds * len(sweeps.added_delays),
)

scoring = plan.rule("score", "cache/scores/{part}.nc", "identification.methods:score_methods")
density_mb = 20e-6 * section_count * 2**sweeps.comparison.density.depth


@cache
def scored(length, nodes, noise):
    """One point. The sweeps over N, M and noise cross at one, whose fingerprints exist already."""
    varied_length = nodes == reservoir.nodes and noise == 0
    methods = PAPER_METHODS if varied_length else ["cubic", "control"] if noise else ["cubic"]
    known = varied_length and length == full_length
    return scoring.job(
        f"N{length}-M{nodes}-noise{noise}",
        signals=signals,
        statistics=statistics,
        network=selected_network(nodes),
        setup=setup,
        methods=methods,
        length=length,
        noise=noise,
        coefficients=coefficients if known else None,
        mem_mb=fit_mb(nodes) + varied_length * density_mb,
        seconds=3
        + (1.3 * varied_length or 1) * fit_seconds(section_count, length, nodes)
        + 30 * varied_length * score_seconds,
    )


for dimension, values, methods in (
    ("length", sweeps.lengths, PAPER_METHODS),
    ("nodes", sweeps.nodes, ["cubic"]),
    ("noise", sweeps.noise, ["cubic", "control"]),
):
    centre = dict(length=full_length, nodes=reservoir.nodes, noise=0.0)
    pe[dimension] = plan.rule(
        f"pe_{dimension}", f"identification/pe_{dimension}.nc", "identification.gather:gather"
    ).job(
        points=[scored(*(centre | {dimension: value}).values()) for value in values],
        dimension=dimension,
        values=values,
        methods=methods,
    )
