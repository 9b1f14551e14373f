"""Every section's coefficients at every delay, and P_E over the delay (Carroll's Figs. 5 and 7)."""

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from attractorlab.identification.experiment import Sections, fingerprints
from attractorlab.identification.gather import DELAY_RULES, published, stacked
from attractorlab.identification.scores import score_features
from attractorlab.identification.settings import ComparisonSettings
from attractorlab.reservoir.model import Reservoir
from attractorlab.reservoir.settings import NodeSettings, ReadoutSettings


def extract_coefficients(
    signals: xr.Dataset,
    network: xr.Dataset,
    dynamics: NodeSettings,
    readout: ReadoutSettings,
    normalise: bool,
) -> xr.Dataset:
    reservoir = Reservoir(network.A, network.W, **dynamics.options("cubic"))
    sections = Sections(signals, signals.sizes["time"], 0, normalise, 0)
    delays = np.arange(readout.max_delay + 1)
    found = fingerprints(
        reservoir, sections, np.tile(delays, (signals.sizes["signal"], 1)), readout
    )
    dimensions = ("signal", "section", "delay", "coefficient")
    return xr.Dataset(
        {
            "coefficients": (
                dimensions,
                found,
                {"long_name": "readout coefficient, the constant last"},
            )
        },
        {"delay": ("delay", delays, {"long_name": "delay τ of the target (samples)"})},
    ).assign_coords(signals.coords)


def target_delays(
    statistics: xr.Dataset, common: int, added: int, max_delay: int
) -> NDArray[np.intp]:
    """(signal, delay rule): τi + τ_add, kept within the delays that are fitted."""
    own = statistics.own_delay.values
    return np.clip(np.column_stack([own, np.full_like(own, common)]) + added, 0, max_delay)


def at_delays(coefficients: xr.Dataset, delays: NDArray[np.intp]) -> NDArray[np.float64]:
    """(signal, section, delay rule, coefficient), given ``delays`` (signal, delay rule)."""
    return np.take_along_axis(coefficients.coefficients.values, delays[:, None, :, None], axis=2)


def score_delay_rules(
    found: NDArray[np.float64], distance: str, labelled: xr.Dataset, seed: int
) -> xr.Dataset:
    scores = [
        score_features(found[:, :, rule], distance, labelled, seed)
        for rule in range(len(DELAY_RULES))
    ]
    return stacked(scores, "delay_rule", DELAY_RULES)


def sweep_delay(
    coefficients: xr.Dataset, delays: list[int], distance: str, seed: int
) -> xr.Dataset:
    found = coefficients.coefficients.values
    scores = [score_features(found[:, :, delay], distance, coefficients, seed) for delay in delays]
    return published(stacked(scores, "delay", delays))


def sweep_added_delay(
    coefficients: xr.Dataset,
    statistics: xr.Dataset,
    added_delays: list[int],
    comparison: ComparisonSettings,
    seed: int,
) -> xr.Dataset:
    scores = []
    for added in added_delays:
        delays = target_delays(
            statistics, comparison.common_delay, added, int(coefficients.delay.max())
        )
        scores.append(
            score_delay_rules(
                at_delays(coefficients, delays), comparison.distance, coefficients, seed
            )
        )
    return published(stacked(scores, "added_delay", added_delays))
