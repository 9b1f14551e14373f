import numpy as np
import pytest
import xarray as xr
from scipy.stats import binomtest

from attractorlab.statistics.intervals import (
    Estimate,
    clopper_pearson,
    resampled_mean,
    wilson,
    with_interval,
)


@pytest.mark.parametrize("successes", [0, 1, 7, 20])
def test_shares_get_the_intervals_that_scipy_gives(successes):
    test = binomtest(successes, 20)
    np.testing.assert_allclose(wilson(successes / 20, 20), test.proportion_ci(method="wilson"))
    np.testing.assert_allclose(clopper_pearson(successes, 20)[1:], test.proportion_ci())


def test_a_resampled_mean_has_the_normal_interval():
    values = xr.DataArray(np.random.default_rng(0).normal(size=(2, 400)), dims=("cell", "trial"))
    found = with_interval("x", "x", resampled_mean(values, "trial", 0))
    np.testing.assert_allclose(found.x, values.mean("trial"))
    np.testing.assert_allclose(found.x_high - found.x_low, 3.92 * values.std("trial") / 20, 0.1)


def test_networks_that_differ_widen_the_interval_however_they_are_laid_out():
    random = np.random.default_rng(1)
    networks = random.normal(size=(30, 1))
    grid = xr.DataArray(networks + 0.1 * random.normal(size=(30, 9)), dims=("network", "trial"))
    flat = xr.DataArray(grid.values.ravel(), {"network": ("trial", np.arange(270) // 9)}, "trial")
    nested = Estimate.of(resampled_mean(grid, "trial", 0, within="network"))
    assert nested == Estimate.of(resampled_mean(flat, "trial", 0, within="network"))
    assert nested.high - nested.low == pytest.approx(3.92 * networks.std() / 30**0.5, rel=0.1)


@pytest.mark.parametrize(("shape", "within"), [((1, 1), None), ((1, 50), "network")])
def test_one_trial_or_one_network_gives_no_interval(shape, within):
    values = xr.DataArray(np.ones(shape), dims=("network", "trial"))
    resampled = resampled_mean(values, "trial", 0, within).squeeze()
    assert Estimate.of(resampled) == (1, -np.inf, np.inf)
