"""A few short signals and a small network, for the tests of all that is made from them."""

from functools import cache

import attractorlab as al
from attractorlab.identification.settings import ComparisonSettings, Setup
from attractorlab.reservoir.settings import NodeSettings, ReadoutSettings
from attractorlab.signals import stages
from attractorlab.signals.settings import SignalSettings
from attractorlab.signals.signal_statistics import statistics

SETTINGS = SignalSettings(systems=["A", "J", "N", "S"])
SETUP = Setup(
    dynamics=NodeSettings(),
    readout=ReadoutSettings(transient=30),
    comparison=ComparisonSettings(),
    seed=0,
)


@cache
def small_inputs():
    signals = stages.generate(SETTINGS.sources, SETTINGS.sampling, 8, 400)
    return (
        signals,
        statistics(signals, SETTINGS.statistics, 0),
        al.Reservoir.random(20).to_dataset(),
    )
