import numpy as np
import pytest
from scipy import stats

import attractorlab as al
from attractorlab.identification.control import control_features
from attractorlab.identification.delay_sweeps import extract_coefficients, sweep_added_delay
from attractorlab.identification.density import cell_counts, density_distances, log_density
from attractorlab.identification.experiment import Sections
from attractorlab.identification.methods import score_methods
from attractorlab.identification.settings import ComparisonSettings, Setup
from attractorlab.reservoir.settings import NodeSettings, ReadoutSettings
from attractorlab.signals import stages
from attractorlab.signals.settings import SignalSettings

SETTINGS = SignalSettings(systems=["A", "J", "N", "S"])
SETUP = Setup(
    dynamics=NodeSettings(),
    readout=ReadoutSettings(transient=30),
    comparison=ComparisonSettings(),
    seed=0,
)


@pytest.fixture(scope="module")
def inputs():
    signals = stages.generate(SETTINGS.sources, SETTINGS.sampling, 8, 400)
    network = al.Reservoir.random(20).to_dataset()
    return signals, stages.statistics(signals, SETTINGS.statistics, 0), network


def test_a_point_is_eq_12_on_each_systems_own_delay_under_each_reading(inputs):
    signals, statistics, _ = inputs
    found = score_methods(*inputs, SETUP, ["cubic"], 90, 0).resampled.isel(resample=0).squeeze()
    own = statistics.own_delay.values
    for rule, delays in (("own", own + 2), ("common", [6] * 5)):
        pairs = zip(signals.x.values[..., :90], delays, strict=True)
        C = np.array(
            [al.coefficients(al.Reservoir.random(20), x, [d], transient=30)[:, 0] for x, d in pairs]
        )
        expected = [al.error_probability(C[lineup]) for lineup in ([0, 1, 2, 3], [4, 1, 2, 3])]
        assert min(expected) > 0
        np.testing.assert_allclose(found.sel(delay_rule=rule), expected)


def test_known_coefficients_give_the_same_point(inputs):
    signals, statistics, network = inputs
    known = extract_coefficients(signals, network, SETUP.dynamics, SETUP.readout, True)
    afresh = score_methods(*inputs, SETUP, ["cubic"], 400, 0)
    assert afresh.identical(score_methods(*inputs, SETUP, ["cubic"], 400, 0, known))
    swept = sweep_added_delay(known, statistics, [0, 2], SETUP.comparison, 0)
    np.testing.assert_array_equal(swept.resampled.sel(added_delay=2), afresh.resampled[0])


def test_noise_has_its_level_and_depends_on_no_other_length_section_or_system(inputs):
    def noise(signals, length):
        noisy, clean = (
            next(Sections(signals, length, level, True, 0).groups())[1] for level in (0.3, 0)
        )
        return (noisy - clean).reshape(-1, signals.sizes["section"], length)

    everything = noise(inputs[0], 400)
    assert everything.std() == pytest.approx(0.3, rel=0.02)
    np.testing.assert_allclose(
        noise(inputs[0].isel(signal=[2], section=slice(3)), 100),
        everything[2:3, :3, :100],
        atol=1e-12,
    )


def test_the_control_is_autocorrelation_and_skewness():
    x = al.sprott("J", 500)
    unit = stats.zscore(x)
    expected = [*(np.correlate(unit, unit, "full")[500:510] / 500), stats.skew(x)]
    np.testing.assert_allclose(control_features(x[None])[0], expected, atol=1e-12)


def test_cells_are_the_delay_embeddings_histogram():
    x = np.random.default_rng(0).uniform(-4, 4, 500)
    grid = np.histogram2d(x[:-3], x[3:], 4, [(-4, 4)] * 2)[0]
    # Halving alternates between the axes, the first axis first.
    np.testing.assert_array_equal(
        cell_counts(x, 2, 3, 4), grid.reshape(2, 2, 2, 2).transpose(0, 2, 1, 3).ravel()
    )


def test_cells_are_halved_only_where_that_pays():
    np.testing.assert_allclose(np.exp(log_density(np.array([26, 24, 25, 25]))), 0.25)
    right = 0.5 / 101
    np.testing.assert_allclose(
        np.exp(log_density(np.array([52, 48, 0, 0]))), np.repeat([1 - right, right], 2) / 2
    )


def test_density_distance_is_the_symmetrised_divergence():
    sections = [stats.zscore(al.sprott(system, 800)) for system in "BJN"]
    masses = [np.exp(log_density(cell_counts(x, 3, 2, 9))) for x in sections]
    expected = [[stats.entropy(p, q) + stats.entropy(q, p) for q in masses] for p in masses]
    np.testing.assert_allclose(
        density_distances(sections, 3, 2, 9)(np.arange(3)), expected, atol=1e-12
    )
