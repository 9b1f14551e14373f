"""P_E of each method at one length, noise level and network: a point of Figs. 8 to 10."""

import numpy as np
import xarray as xr

from attractorlab.identification.control import control_features
from attractorlab.identification.delay_sweeps import at_delays, score_delay_rules, target_delays
from attractorlab.identification.density import density_distances
from attractorlab.identification.experiment import Sections, fingerprints
from attractorlab.identification.gather import DELAY_RULES, stacked
from attractorlab.identification.scores import score, score_features
from attractorlab.identification.settings import Setup
from attractorlab.reservoir.model import Reservoir
from attractorlab.signals.sections import normalised


def for_every_delay_rule(scores: xr.Dataset) -> xr.Dataset:
    """The scores of a method that uses no τi."""
    return stacked([scores] * len(DELAY_RULES), "delay_rule", DELAY_RULES)


def score_methods(
    signals: xr.Dataset,
    statistics: xr.Dataset,
    network: xr.Dataset,
    setup: Setup,
    methods: list[str],
    length: int,
    noise: float,
    coefficients: xr.Dataset | None = None,
) -> xr.Dataset:
    """``coefficients``, if given, are the cubic nodes' for these very sections."""
    comparison, seed = setup.comparison, setup.seed
    sections = Sections(signals, length, noise, comparison.normalise, seed)
    delays = target_delays(
        statistics, comparison.common_delay, comparison.added_delay, setup.readout.max_delay
    )

    def score_method(method: str) -> xr.Dataset:
        if method == "control":
            features = np.vstack(
                [control_features(x, comparison.control_lags) for _, x in sections.groups()]
            )
            return for_every_delay_rule(
                score_features(features, comparison.distance, signals, seed)
            )
        if method == "density":
            rows = (row for _, x in sections.groups() for row in normalised(x))
            return for_every_delay_rule(
                score(density_distances(rows, **comparison.density.model_dump()), signals, seed)
            )
        if method == "cubic" and coefficients is not None:
            found = at_delays(coefficients, delays)
        else:
            reservoir = Reservoir(network.A, network.W, **setup.dynamics.options(method))
            found = fingerprints(reservoir, sections, delays, setup.readout)
        return score_delay_rules(found, comparison.distance, signals, seed)

    return stacked([score_method(method) for method in methods], "method", methods)
