"""A better identifier beside the paper's methods, all given the same samples."""

import numpy as np
import xarray as xr

from attractorlab.fingerprints.signal_distances import signal_distances
from attractorlab.identification.experiment import Sections
from attractorlab.identification.gather import stacked
from attractorlab.identification.methods import for_every_delay_rule, score_methods
from attractorlab.identification.scores import score
from attractorlab.identification.settings import PAPER_METHODS, Setup


def score_identifiers(
    signals: xr.Dataset,
    statistics: xr.Dataset,
    network: xr.Dataset,
    setup: Setup,
    length: int,
    noise: float,
) -> xr.Dataset:
    papers = score_methods(signals, statistics, network, setup, list(PAPER_METHODS), length, noise)
    sections = Sections(signals, length, noise, setup.comparison.normalise, setup.seed)
    distances = signal_distances(np.vstack([x for _, x in sections.groups()]))
    ours = for_every_delay_rule(score(distances.__getitem__, signals, setup.seed))
    each = [papers.sel({"method": method}, drop=True) for method in PAPER_METHODS]
    return stacked([*each, ours], "method", [*PAPER_METHODS, "signal_distances"])
