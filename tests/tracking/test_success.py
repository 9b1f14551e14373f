import hashlib
from functools import partial

import numpy as np
import pytest

from attractorlab.checks.errors import InputError
from attractorlab.statistics.randomness import stream
from attractorlab.tracking import controller, state_graph
from attractorlab.tracking.chaotic_search import ChaoticSearch
from attractorlab.tracking.network import CycleNetwork
from attractorlab.tracking.packing import unpack
from attractorlab.tracking.settings import TRAJECTORIES, ChaseSettings, GridSettings
from attractorlab.tracking.success import success_rate
from attractorlab.tracking.targets import target_paths
from tests.tracking import oracle
from tests.tracking.runs import capture_times

GRID = GridSettings(connectivities=[3, 30, 55], step_lengths=[0.07, 0.5, 1])
RULES = ChaseSettings(trials=20)


@pytest.fixture(scope="module")
def times(network):
    return capture_times(network, TRAJECTORIES, GRID, RULES, 0)


def assert_as_oracle(network, targets, connectivity, speeds, rules, sparse_at=None, sense=None):
    grid = GridSettings(connectivities=[connectivity], step_lengths=speeds)
    ours = capture_times(network, targets, grid, rules, 3).values.reshape(-1, rules.trials)
    sparse = oracle.masked_weights(network, connectivity)
    expected = oracle.capture_times(
        network,
        sparse_at or (lambda _: sparse),
        unpack(network.random_states(rules.trials, 3, "start"), network.neurons),
        np.concatenate(target_paths(targets, speeds, rules)),
        rules.capture_radius,
        sense,
    )
    assert len(np.unique(expected)) > 5
    assert (ours == expected).all()


@pytest.mark.parametrize("connectivity", [1, 16, 51])
def test_capture_times_equal_the_oracles(network, connectivity):
    assert_as_oracle(network, TRAJECTORIES, connectivity, [0.05, 0.7], ChaseSettings(trials=5))


@pytest.mark.parametrize(("neurons", "connectivity"), [(64, 12), (200, 20), (200, 150), (1000, 40)])
def test_other_sizes_equal_the_oracle(neurons, connectivity):
    rules = ChaseSettings(trials=6, steps=120, start_distance=8, capture_radius=1.5)
    network = CycleNetwork.random(neurons, seed=1)
    assert_as_oracle(network, TRAJECTORIES, connectivity, [0.1, 0.3], rules)


def test_a_target_faster_than_the_object_is_not_given_up_too_soon(network):
    shuttle = {"shuttle": [(3, 1), (-3, -1), (-300, -1)], "there": [(400, 0), (-9, 0)]}
    assert_as_oracle(network, shuttle, 30, [7.0, 13.0], ChaseSettings(trials=30, steps=90))


def test_redrawn_wiring_equals_the_oracle(network):
    redrawn, rules = CycleNetwork.random(redraw_inputs=True), ChaseSettings(trials=10, steps=150)
    picks = redrawn.wiring.choices[stream(0, "wiring").integers(64, size=rules.steps)]
    assert len({pick.tobytes() for pick in picks}) > 40
    at = lambda time: oracle.masked_weights(network, 30, picks[time - 1])  # noqa: E731
    assert_as_oracle(redrawn, ["circle", "LT3"], 30, [0.1], rules, at)


@pytest.mark.checksum
def test_capture_times_are_the_same_on_any_machine(times):
    digest = hashlib.sha256(times.values.astype("<i2").tobytes()).hexdigest()
    assert digest[:16] == "6b8426b31aac8ecc"


def test_a_cell_does_not_depend_on_what_else_is_asked(network, times):
    cell = GridSettings(connectivities=[30], step_lengths=[0.5])
    alone = capture_times(network, ["LT5"], cell, ChaseSettings(trials=7), 0)
    assert alone.any()
    assert alone.equals(times.sel({name: alone[name] for name in alone.dims}))


@pytest.mark.parametrize("at_once", [16, 50])
def test_results_do_not_depend_on_batches_or_the_graphs_size(network, monkeypatch, at_once):
    run = partial(capture_times, network, ["circle"], GRID, ChaseSettings(trials=20, steps=150), 0)
    expected = run()
    monkeypatch.setattr(controller, "AT_ONCE", at_once)
    monkeypatch.setattr(state_graph, "AT_ONCE", at_once)
    assert run(partial(ChaoticSearch, graph_bytes=0)).equals(expected)


def test_threads_change_nothing(network, times, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert capture_times(network, TRAJECTORIES, GRID, RULES, 0).equals(times)


def test_success_rate_is_the_share_captured_in_the_order_asked(network, times):
    asked = {"trajectory": ["LT2", "circle"], "connectivity": [55, 3], "step_length": [1, 0.07]}
    rate = success_rate(network, *map(np.array, asked.values()), trials=20, seed=0)
    assert rate.dims == tuple(asked)
    assert rate.equals((times.sel(asked) > 0).mean("trial"))
    assert all("long_name" in rate[name].attrs for name in rate.coords)


def test_a_single_value_stands_for_a_list(network):
    assert success_rate(network, "circle", 16, 0.1, trials=3).shape == (1, 1, 1)


@pytest.mark.parametrize("delay", [1, 7])
def test_a_delayed_sensor_equals_the_oracle(network, delay, monkeypatch):
    monkeypatch.setattr(controller, "AT_ONCE", 16)
    rules, history = ChaseSettings(trials=6, steps=200, sensor={"delay": delay}), {}

    def late(time, target, trial, signs):
        history[time] = np.zeros((6, 6, 2))
        history[time][target, trial] = signs
        return history[max(time - delay, 0)][target, trial]

    assert_as_oracle(network, ["circle", "LT3", "LT4"], 30, [0.05, 0.2], rules, sense=late)


def test_a_worse_sensor_captures_less(network):
    rates = [
        success_rate(network, "circle", 30, 0.2, trials=60, wrong_quadrant=chance).item()
        for chance in (0, 0.4, 1)
    ]
    assert rates == sorted(rates, reverse=True)
    assert rates[0] > rates[2] + 0.5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"trajectories": ["LT9"]}, "among circle, LT1.*not 'LT9'"),
        ({"trajectories": []}, "trajectories must be one or more"),
        ({"connectivities": [400]}, "from 1 to 399, not 400"),
        ({"connectivities": [2.5]}, "connectivities.*2.5"),
        ({"step_lengths": [np.nan]}, "step_lengths.*nan"),
        ({"trials": 0}, "trials.*not 0"),
        ({"wrong_quadrant": -0.1}, "wrong_quadrant"),
        ({"delay": 0.5}, "delay"),
        ({"seed": -1}, "seed"),
        ({"capture_radius": 20}, "below start_distance"),
    ],
)
def test_bad_arguments_are_refused(network, arguments, message):
    with pytest.raises(InputError, match=message):
        success_rate(network, **arguments)
