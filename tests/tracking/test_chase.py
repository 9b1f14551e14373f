import numpy as np
import pytest

from attractorlab.checks.errors import InputError
from attractorlab.tracking.chase import chase
from attractorlab.tracking.network import DIRECTIONS
from attractorlab.tracking.settings import ChaseSettings, GridSettings
from tests.tracking.runs import capture_times

CELL = GridSettings(connectivities=[30], step_lengths=[0.2])


def true_quadrants(run):
    signs = np.where(run["target"] - run["position"] >= -1e-9, 1, -1)
    return (signs[:, None] == DIRECTIONS).all(axis=2).argmax(axis=1) + 1


@pytest.mark.parametrize("sensor", [{}, {"wrong_quadrant": 0.1, "delay": 2}])
def test_a_chase_is_a_trial_of_the_grid_and_follows_the_rule(network, sensor):
    times = capture_times(network, ["circle"], CELL, ChaseSettings(trials=4, sensor=sensor), 5)
    assert times.any()
    for trial, time in enumerate(times.values.ravel()):
        run = chase(
            network, "circle", connectivity=30, step_length=0.2, seed=5, trial=trial, **sensor
        )
        assert run["capture_time"] == time
        assert run.sizes["time"] == (time or 600) + 1
        headings = np.sign(run["position"].diff("time").values)
        matched = (headings == DIRECTIONS[run["quadrant"].values[1:] - 1]).all(axis=1)
        assert (run["recalling"].values[2:] == matched[:-1]).all()
        gap = np.hypot(*(run["target"] - run["position"]).values[-1])
        assert gap <= 2 + np.sqrt(2) + 0.2 or not time


def test_a_miss_runs_to_the_last_step(network):
    run = chase(network, "LT2", step_length=3, steps=90)
    assert (run["capture_time"], run.sizes["time"]) == (0, 91)
    assert (run["quadrant"] == true_quadrants(run)).all()


@pytest.mark.parametrize("chance", [0.2, 0.75, 0.9, 1])
def test_readings_are_wrong_as_often_as_asked_and_evenly(network, chance):
    run = chase(network, [(9e4, 9e4), (9e4, 8e4)], steps=3000, wrong_quadrant=chance)
    shares = np.bincount(run["quadrant"], minlength=5)[1:] / run.sizes["time"]
    assert shares == pytest.approx([1 - chance, *[chance / 3] * 3], abs=0.03)


def test_readings_arrive_late(network):
    run = chase(network, "circle", step_length=0.9, capture_radius=0.01, steps=200, delay=5)
    true = true_quadrants(run)
    assert len(set(true)) == 4
    assert run["quadrant"].values.tolist() == [true[0]] * 5 + true[:-5].tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"trajectory": "square"}, "among circle, LT1.*not 'square'"),
        ({"trajectory": [1, 2]}, r"shape \(point, 2\)"),
        ({"trajectory": [(5, 5), (6,)]}, r"shape \(point, 2\)"),
        ({"connectivity": 400}, "from 1 to 399, not 400"),
        ({"step_length": 0}, "step_length"),
        ({"trial": -1}, "trial must be"),
        ({"wrong_quadrant": 2}, "wrong_quadrant"),
    ],
)
def test_bad_arguments_are_refused(network, arguments, message):
    with pytest.raises(InputError, match=message):
        chase(network, **arguments)
