import numpy as np
import pytest
from pydantic import ValidationError

import attractorlab as al
from attractorlab.checks.errors import DivergenceError
from attractorlab.identification import equations
from attractorlab.reservoir.settings import NodeSettings
from tests.reservoir.comparing import map_node, relative_error

NETWORK = al.Reservoir.random(23)
A, W = NETWORK.A, NETWORK.W
EACH = np.linspace(0.3, 1, 23)


@pytest.fixture
def signal(sprott_sections):
    return equations.normalised(sprott_sections[:2].reshape(1, -1))[0]


def test_the_cubic_node_is_its_formula(sprott_sections):
    written = al.Reservoir(A, W, rate="-3*r + r^2 - r^3 + u")
    found = al.coefficients(written, sprott_sections[:9], [0, 4]).values
    expected = equations.fingerprint(A, W, sprott_sections[:9], [0, 4])
    assert relative_error(found, expected) < 1e-6


@pytest.mark.parametrize(
    ("options", "update"),
    [
        ({"update": "0.6*r + 0.4*tanh(u + 0.1)"}, lambda r, u: 0.6 * r + 0.4 * np.tanh(u + 0.1)),
        ({"node": "tanh"}, lambda r, u: 0.6 * r + 0.4 * np.tanh(u + 0.1)),
        ({"node": "tanh", "leak": EACH, "bias": 0}, lambda r, u: r + EACH * (np.tanh(u) - r)),
        ({"node": "leaky", "bias": EACH}, lambda r, u: (u + EACH) / (1 + abs(u + EACH))),
        (
            {"update": "k*sin(u + phase) - log(1 + r^2)/4", "phase": EACH, "k": 0.7},
            lambda r, u: 0.7 * np.sin(u + EACH) - np.log(1 + r**2) / 4,
        ),
    ],
)
def test_a_map_follows_its_formula(signal, options, update):
    found = al.Reservoir(A, W, **options).run(signal)
    np.testing.assert_allclose(
        found, equations.respond(A, W, signal, map_node(update)), rtol=0, atol=1e-12
    )


def test_a_rate_converges_to_its_solution_at_fourth_order():
    def error(substeps):
        reservoir = al.Reservoir([[0.5]], [1], rate="u - 2*r", time_constant=3, substeps=substeps)
        return abs(reservoir.run([1] * 5)[-1, 0] - (1 - np.exp(-1.5 * 3 * 0.5)) / 1.5)

    assert error(4) / error(8) == pytest.approx(16, rel=0.1)


@pytest.mark.parametrize("rate", ["u - 30*tanh(r)", "u - 3*tanh(20*r - 6)", "u - 7*r", "u - 100*r"])
def test_a_stiff_rate_gets_the_substeps_that_it_needs(signal, rate):
    states = al.Reservoir(A, W, rate=rate).run(signal)
    converged = al.Reservoir(A, W, rate=rate, substeps=400).run(signal)
    assert np.std(states - converged) < 0.05 * np.std(converged)


@pytest.mark.parametrize(
    "rate", ["u - 4*r", "sin(u) - 2*r", "tanh(u + 0.2) - r", "-3*r + r^2 - r^3 + u", "u + r*r"]
)
def test_another_rate_keeps_the_papers_substeps(rate):
    assert al.Reservoir.random(30, rate=rate).substeps == 2
    assert al.Reservoir.random(30, rate=rate, channels=2).substeps == 2


def test_a_change_to_a_reservoir_is_seen(signal):
    reservoir = al.Reservoir(A, W)
    reservoir.run(signal)
    reservoir.time_constant, reservoir.parameters["beta"] = 5, np.zeros(23)
    expected = al.Reservoir(A, W, time_constant=5, beta=0).run(signal)
    np.testing.assert_array_equal(reservoir.run(signal), expected)


@pytest.mark.parametrize(
    "options", [{"update": "1.1*r + u"}, {"rate": "r^2 + u"}, {"update": "sqrt(u)"}]
)
def test_a_formula_that_blows_up_is_a_divergence(signal, options):
    reservoir = al.Reservoir(A, W, **options)
    with pytest.raises(DivergenceError, match=r"diverged on the signal.*formula.*every r and u"):
        reservoir.run(signal)
    with pytest.raises(DivergenceError, match="diverged on section 0"):
        al.coefficients(reservoir, [signal])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rate": "-r + u", "update": "u"}, "only one of"),
        ({"node": "tanh", "update": "u"}, "only one of"),
        ({"node": "tanh(u)"}, "goes in rate or update"),
        ({"rate": "-x + u"}, r"rate: x is not a variable"),
        ({"update": "__import__('os')"}, "update: "),
        ({"update": ""}, "update: cannot read"),
        ({"update": np.tanh}, "as text"),
        ({"update": "tanh(u)", "leak": 1}, "does not use the parameter leak"),
        ({"update": "u", "u": 1}, "'u' cannot name"),
        ({"update": "k*u", "k": [1, 2]}, "k must be one number or 23"),
    ],
)
def test_a_bad_node_is_named(options, message):
    with pytest.raises(al.InputError, match=message):
        al.Reservoir(A, W, **options)


@pytest.mark.parametrize(
    ("keys", "options"),
    [
        ({"gamma": -2, "leak": 0.5}, {"gamma": -2}),
        ({"node": "tanh", "leak": 0.5, "gamma": -2}, {"node": "tanh", "leak": 0.5}),
        ({"node": "sigmoid", "sigmoid_gain": 0.3}, {"node": "sigmoid", "gain": 0.3}),
        (
            {"rate": "k*r + gamma*r^3 + u", "gamma": -2, "parameters": {"k": -4}},
            {"alpha": -4, "beta": 0, "gamma": -2},
        ),
    ],
)
def test_the_config_describes_the_same_nodes(signal, keys, options):
    found = al.Reservoir(A, W, **NodeSettings(**keys).options()).run(signal)
    np.testing.assert_allclose(found, al.Reservoir(A, W, **options).run(signal), atol=1e-13)


@pytest.mark.parametrize(
    "keys",
    [
        *({"node": node} for node in ("cubic", "sigmoid", "leaky", "tanh")),
        {"rate": "gamma*r + beta*u", "parameters": {"beta": 2}},
    ],
)
def test_the_keys_in_use_are_those_that_change_the_states(signal, keys):
    def states(**changes):
        return al.Reservoir(A, W, **NodeSettings(**keys, **changes).options()).run(signal[:9])

    structure = {"node", "rate", "update", "parameters"}
    changes = dict.fromkeys(NodeSettings.model_fields.keys() - structure, 0.25) | {"substeps": 5}
    felt = {key for key, value in changes.items() if (states(**{key: value}) != states()).any()}
    assert NodeSettings(**keys).used_keys() - structure == felt


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"update": "k*u"}, "k is not a variable"),
        ({"update": "u", "parameters": {"k": 1}}, "does not use the parameter k"),
        ({"parameters": {"k": 1}}, "neither rate nor update"),
        ({"update": "density*u", "parameters": {"density": 1}}, "cannot be named density"),
        ({"rate": "u", "update": "u"}, "only one of"),
    ],
)
def test_the_config_refuses_a_bad_node(keys, message):
    with pytest.raises(ValidationError, match=message):
        NodeSettings(**keys)
