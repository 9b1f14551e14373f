import numpy as np
import pytest

from attractorlab.tracking.controller import chase
from attractorlab.tracking.controls import OTHER_SEARCHES, Blind, FreshState
from attractorlab.tracking.packing import unpack
from attractorlab.tracking.samples import Recorded
from attractorlab.tracking.searches import compare
from attractorlab.tracking.settings import ChaseSettings, GridSettings
from attractorlab.tracking.success import capture_times
from tests.tracking import oracle


def recorded(search, network, target, steps=60, trials=20):
    record = Recorded(search(network, 30, trials, 0), trials, steps)
    chase(record, np.full((1, steps + 1, 2), target, float), 0.01, trials)
    return np.diff(record.position, axis=1), record.recalling[:, 1:]


def test_going_straight_takes_the_time_that_geometry_gives(network):
    search = OTHER_SEARCHES["straight at the quadrant"](network, 1, 1, 0)
    paths = np.array([[(-10, 10)] * 31, [(40, 40)] * 31], float)
    assert chase(search, paths, 2, 1).tolist() == [[9], [0]]


def test_a_target_that_passes_within_one_step_is_captured(network):
    search = OTHER_SEARCHES["chance: standing still"](network, 1, 1, 0)
    paths = np.array([[(-30, y), (-10, y), (10, y)] for y in (2, 2.01)], float)
    assert chase(search, paths, 2, 1).tolist() == [[2], [0]]


@pytest.mark.parametrize(
    ("name", "deviation"),
    [("walk, small steps", 0.1), ("walk, uniform steps", 3**-0.5), ("random diagonal", 1)],
)
def test_walks_keep_a_matching_move_and_draw_steps_of_their_size(network, name, deviation):
    moves, kept = recorded(OTHER_SEARCHES[name], network, (3.333, -2.222), 300)
    assert moves[:, 1:][kept[:, 1:]] == pytest.approx(moves[:, :-1][kept[:, 1:]])
    assert np.nanstd(moves[~kept]) == pytest.approx(deviation, rel=0.07)


def test_a_fresh_state_replaces_the_chaotic_step(network):
    moves, kept = recorded(FreshState, network, (9, 9))
    states = unpack(network.random_states(20, 0, "start"), 400).astype(np.float32)
    for time in range(1, 9):
        fresh = unpack(network.random_states(20, 0, "fresh", time), 400)
        states = np.where(kept[:, time - 1, None], oracle.step(network, states, 399), fresh)
        assert 100 * moves[:, time - 1] == pytest.approx(oracle.moves(states))


def test_the_blind_network_ignores_the_target(network):
    one, other = (recorded(Blind, network, target)[0][:, :20] for target in ((9, 9), (-9, 5)))
    assert np.array_equal(one, other)


@pytest.mark.parametrize("search", [*OTHER_SEARCHES.values(), Blind])
def test_a_trial_does_not_depend_on_the_others(network, search):
    def run(targets, trials):
        rules = ChaseSettings(trials=trials, steps=80, start_distance=3)
        grid = GridSettings(connectivities=[30], step_lengths=[0.05])
        return capture_times(network, targets, grid, rules, 0, search).values

    assert (run(["circle", "LT4"], 12)[1:, ..., :5] == run(["LT4"], 5)).all()


def test_the_comparison_summarises_its_capture_times(network):
    rules = ChaseSettings(trials=15, steps=200)
    found = compare(network.to_dataset(), ["circle", "LT1", "LT2"], [30], [0.1, 0.5], rules, 0)
    assert found.sizes["search"] == 8
    assert all("long_name" in found[name].attrs for name in found.variables)
    lines = found.sel(family="lines", search="random diagonal", trajectory=["LT1", "LT2"])
    times = lines["capture_time"].values
    assert lines["success_rate_low"] < lines["success_rate"] < lines["success_rate_high"]
    assert lines["success_rate"] == pytest.approx((times > 0).mean())
    assert lines["mean_capture_time"] == pytest.approx(times[times > 0].mean())
    assert (found["success_rate"].sel(search="chance: standing still") == 0).all()
