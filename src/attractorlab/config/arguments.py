"""What the stages of P_E take from a config, in the papers' sweeps and in experiments alike."""

from typing import Any

from attractorlab.config.schema import Config
from attractorlab.identification.settings import Setup


def network_arguments(config: Config) -> dict[str, Any]:
    """Of the stage that selects a network."""
    reservoir, signals = config.reservoir, config.signals
    # Selection has its own λ and substeps, so a change to these does not repeat it.
    unused = {"time_constant", "substeps", "sigmoid_gain"}
    return {
        "nodes": reservoir.nodes,
        "flow": signals.flows[reservoir.selection.flow],
        "sampling": signals.sampling,
        "length": signals.section_length,
        "selection": reservoir.selection,
        "dynamics": reservoir.dynamics.model_dump(exclude=unused),
        "readout": reservoir.readout,
        "seed": config.seed,
    }


def score_arguments(config: Config) -> dict[str, Any]:
    """Of ``score_methods``, apart from its datasets and its methods."""
    setup = Setup(
        dynamics=config.reservoir.dynamics,
        readout=config.reservoir.readout,
        comparison=config.identification.comparison,
        seed=config.seed,
    )
    return {"setup": setup, "length": config.signals.section_length, "noise": config.signals.noise}
