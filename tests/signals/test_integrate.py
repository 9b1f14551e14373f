import hashlib
import os
import signal
import threading

import numpy as np
import pytest
from pydantic import ValidationError

import attractorlab as al
from attractorlab.identification.equations import flow_signal
from attractorlab.signals.flow import Flow, Sampling
from attractorlab.signals.integrate import integrate
from attractorlab.signals.kernels import stepper
from attractorlab.signals.lyapunov import lyapunov_exponents
from attractorlab.signals.sprott_flows import CHAOTIC_START_OF_A, SMALL_START, SPROTT

CHAOTIC = SPROTT | {"A": SPROTT["A"].model_copy(update={"start": CHAOTIC_START_OF_A})}
FROM_THE_START = Sampling(lead_in=0)
# Sprott (1994), Phys. Rev. E 50, R647, table I.
PUBLISHED = [0.014, 0.210, 0.163, 0.103, 0.078, 0.117, 0.034, 0.117, 0.012, 0.076]
PUBLISHED += [0.038, 0.061, 0.044, 0.076, 0.049, 0.087, 0.109, 0.062, 0.188]


def test_a_signal_is_that_of_the_equations_to_the_last_bit():
    expected = flow_signal(lambda t, x, y, z: (-y, x + z, x * z + 3 * y * y), SMALL_START, 200)
    np.testing.assert_array_equal(integrate({"D": SPROTT["D"]}, 200, FROM_THE_START)[0], expected)


def test_functions_parameters_time_and_many_variables():
    flow = Flow(
        equations={
            "a": "b",
            "b": "-k*b - sin(a) + cos(pi*t) + c^2 - d",
            "c": "-abs(a)**1.5 * c",
            "d": "sign(a) * min(e, exp(-a)) - d",
        },
        parameters={"k": 0.3},
        start=[1, 0, 0.5, 0],
    )

    def rates(t, a, b, c, d):
        force = -0.3 * b - np.sin(a) + np.cos(np.pi * t) + c * c - d
        return b, force, -(abs(a) ** 1.5) * c, np.sign(a) * min(np.e, np.exp(-a)) - d

    found = integrate({"mine": flow}, 20, FROM_THE_START)[0]
    np.testing.assert_allclose(found, flow_signal(rates, flow.start, 20), rtol=0, atol=1e-12)


def test_rk4_converges_at_fourth_order():
    circle = Flow(equations={"x": "-y", "y": "x"}, start=[1, 0])
    errors = [
        np.abs(
            integrate({"o": circle}, 20, Sampling(step=1 / n, keep_every=n, lead_in=0))
            - np.cos(np.arange(1, 21))
        ).max()
        for n in (8, 16, 32)
    ]
    np.testing.assert_allclose(np.log2(errors[:-1]) - np.log2(errors[1:]), 4, atol=0.1)


@pytest.mark.checksum
def test_sprott_signals_are_the_same_on_every_cpu():
    signals = integrate(CHAOTIC, 6000)
    assert hashlib.sha256(signals.astype("<f8").tobytes()).hexdigest()[:16] == "8d4f0945a9933495"
    np.testing.assert_array_equal(al.sprott("Q", 100), signals[16, :100])


def test_lyapunov_exponents_are_the_published_ones():
    found = lyapunov_exponents(CHAOTIC | {"torus": SPROTT["A"]}, Sampling(), 60_000, 1)[:, 0]
    np.testing.assert_allclose(found[:-1], PUBLISHED, rtol=0.03, atol=0.004)
    assert abs(found[-1]) < 0.001


@pytest.mark.parametrize(
    ("equations", "message"),
    [
        ({"x": "x*x", "y": "0"}, "diverges"),
        ({"x": "1", "y": "0"}, "diverges"),
        ({"x": "0.002*x - y", "y": "x"}, "diverges"),
        ({"x": "log(x - 2)", "y": "0"}, "diverges"),
        ({"x": "3 - x", "y": "0"}, "settles to a point"),
        ({"x": "-0.005*x - y", "y": "x"}, "settles to a point"),
        ({"x": "0", "y": "0"}, "settles to a point"),
    ],
)
def test_a_flow_with_no_lasting_motion_is_refused_by_name(equations, message):
    with pytest.raises(al.InputError, match=f"flow mine {message}"):
        integrate({"B": SPROTT["B"], "mine": Flow(equations=equations, start=[1, 0])}, 3000)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("__import__('os').getpid()", "not arithmetic"),
        ("x.real", "not arithmetic"),
        ("2x", "write products with"),
        ("x + w", "w is not a variable"),
        ("sine(x)", "sine is not one of the functions"),
        ("sin(x, x)", "takes 1"),
        ("-" * 5000 + "x", "at most 600"),
    ],
)
def test_an_equation_is_only_ever_arithmetic(text, message):
    with pytest.raises(ValidationError, match=f"equations.x: .*{message}"):
        Flow(equations={"x": text}, start=[0])


def test_simulate_takes_the_keys_of_a_flow():
    np.testing.assert_array_equal(
        al.simulate(SPROTT["B"].equations, np.array(SMALL_START), 50), al.sprott("B", 50)
    )
    keys = {"parameters": {"k": 2}, "observe": "3*x", "step": 0.001, "keep_every": 10}
    decay = al.simulate({"x": "-k*x"}, [1], 2000, lead_in=0, **keys)
    np.testing.assert_allclose(decay, 3 * np.exp(-0.02 * np.arange(1, 2001)))
    noisy = [al.simulate({"x": "-x"}, [0], 9, dynamical_noise=1, seed=s)[0] for s in (1, 1, 2)]
    assert noisy[0] == noisy[1] != noisy[2]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, r"flow of \(x\) settles"),
        ({"equations": {"x": "x*x"}, "lead_in": 0}, "diverges"),
        ({"equations": {"x": "k*x"}}, "equations.x: k is not a variable"),
        ({"start": [1, 2]}, "start needs one value for each of x"),
        ({"stepp": 1}, "Did you mean step"),
        ({"points": 0.5}, "points must be a whole number"),
    ],
)
def test_simulate_names_what_is_wrong(keys, message):
    with pytest.raises(al.InputError, match=message):
        al.simulate(**{"equations": {"x": "-x"}, "start": [1], "points": 10} | keys)


@pytest.mark.parametrize("work", [14, 50, 100, 1000])
def test_short_calls_change_no_bit(monkeypatch, work):
    def run():
        return al.simulate({"x": "-x(t - 0.3)"}, [1], 40, lead_in=0, dynamical_noise=0.1)

    expected = run()
    monkeypatch.setattr(stepper, "_WORK_A_CALL", work)
    np.testing.assert_array_equal(run(), expected)


@pytest.mark.parametrize("threads", ["1", "2"])
def test_ctrl_c_ends_a_run_that_would_take_days(monkeypatch, threads):
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    integrate(SPROTT, 1)  # so that it is compiled
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        integrate(SPROTT, 1, Sampling(keep_every=10**10))
