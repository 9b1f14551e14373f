import numpy as np
import pytest

from attractorlab.checks.errors import InputError
from attractorlab.recordings.changes.block_moments import block_edges
from attractorlab.recordings.changes.search import find_changes
from attractorlab.recordings.changes.step_test import best_step
from attractorlab.signals.sprott import sprott
from benchmarks.stepped_runs import STEADY, TUNED_ON, stepped_run


def noise(samples, seed=0):
    return np.random.default_rng(seed).standard_normal(samples)


@pytest.mark.parametrize("steps", [[], [25_000, 45_000, 75_000]])
def test_steps_of_one_percent_are_placed(steps):
    run = stepped_run(TUNED_ON["Lorenz, ρ"], steps, np.random.default_rng(0))
    assert find_changes(run).tolist() == pytest.approx(steps, abs=1000)


def test_few_steady_signals_raise_an_alarm():
    random = np.random.default_rng(0)
    runs = [make(random, 2000) for make in 2 * list(STEADY.values())]
    assert sum(len(find_changes(run)) > 0 for run in runs) <= 1


def test_the_chance_of_a_step_at_one_place_is_calibrated():
    # With 32 blocks there is one place to try, and the best of two sizes is taken.
    random = np.random.default_rng(0)
    chances = np.exp([best_step(random.standard_normal((32, 3))).chance for _ in range(400)])
    assert 0.03 < np.mean(chances < 0.1) < 0.2


@pytest.fixture(scope="module")
def switched():
    return np.concatenate([sprott("J", 1500), -sprott("J", 2500)[1000:]])


def test_scale_offset_gaps_spikes_and_other_channels_do_not_hide_a_change(switched):
    (found,) = find_changes(switched)
    assert abs(found - 1500) < 50
    spoilt = switched.copy()
    spoilt[300:340], spoilt[2222] = np.nan, 1000 * switched.std()
    beside = np.vstack([noise(3000), switched, np.ones(3000)])
    for signal in (1e-12 * switched, 1e9 + switched, spoilt, beside, beside.T):
        assert find_changes(signal).tolist() == pytest.approx([found], abs=50)


def test_a_change_among_long_blocks_is_looked_at_closer():
    signal = noise(600_000)
    signal[345_678:] *= 5
    assert np.abs(block_edges(len(signal)) - 345_678).min() > 20
    assert find_changes(signal).tolist() == pytest.approx([345_678], abs=20)


@pytest.mark.parametrize(
    ("signal", "message"),
    [
        (noise(50), "has 50 samples"),
        ([], "has 0 samples"),
        (np.ones(1000), "constant"),
        (np.zeros((2, 2, 400)), "shape"),
        (["a"] * 400, "real numbers"),
    ],
)
def test_bad_signals_are_refused(signal, message):
    with pytest.raises(InputError, match=message):
        find_changes(signal)
