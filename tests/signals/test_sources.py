"""Which signals a config asks for, and the datasets made of them."""

import numpy as np
import pandas as pd
import pytest

import attractorlab as al
from attractorlab.caching.identity import file_digest
from attractorlab.caching.keys import named_files
from attractorlab.config.loading import merged
from attractorlab.signals import stages
from attractorlab.signals.settings import SignalSettings, ready_for_overlay
from attractorlab.signals.signal_statistics import statistics
from attractorlab.signals.sprott_flows import SMALL_START


def overlaid(overlay):
    base = SignalSettings().model_dump(exclude_none=True)
    return SignalSettings(**merged(ready_for_overlay(base, overlay), overlay))


def readings(settings):
    return {s.reading: s.flow.start for s in settings.sources.values() if s.system == "A"}


def test_all_start_alike_and_chaotic_a_is_the_second_reading():
    assert all(flow.start == SMALL_START for flow in SignalSettings().flows.values())
    assert readings(SignalSettings()) == {"default": SMALL_START, "chaotic A": [0, 5, 0]}
    assert readings(SignalSettings(other_starts={})) == {"default": SMALL_START}
    assert readings(overlaid({"flows": {"A": {"start": [0, 5, 0]}}})) == {"default": [0, 5, 0]}
    np.testing.assert_array_equal(al.sprott("A", 9), al.sprott("A", 9, start=[0.05] * 3))


def test_the_released_starts_keep_their_meaning():
    released = overlaid({"flows": {"A": {"start": [0, 5, 0]}}, "other_starts": {"A": SMALL_START}})
    assert readings(released) == {"default": [0, 5, 0], "A from (0.05, 0.05, 0.05)": SMALL_START}


def test_a_redefined_flow_takes_its_own_order_of_variables():
    turned = {"y": "-x+y*z", "z": "1-y*y", "x": "y"}
    settings = overlaid({"flows": {"A": {"equations": turned, "start": [1, 2, 3]}}})
    flow = settings.flows["A"]
    assert dict(zip(flow.equations, flow.start, strict=True)) == {"y": 1, "z": 2, "x": 3}
    assert settings.other_starts == {"A": [5, 0, 0]}

    smaller = overlaid({"flows": {"A": {"equations": {"y": "x", "x": "-y"}, "start": [1, 0]}}})
    assert (list(smaller.flows["A"].equations), smaller.other_starts) == (["y", "x"], {})

    one_changed = overlaid({"flows": {"B": {"equations": {"z": "2-x*y"}}}}).flows["B"]
    assert list(one_changed.equations.values()) == ["y*z", "x-y", "2-x*y"]


@pytest.fixture
def recorded(tmp_path):
    table = pd.DataFrame({"time": np.arange(3000) / 50, "a": al.sprott("C", 3000)})
    table["b"] = al.sprott("Q", 3000)
    table.loc[500:504, "b"] = np.nan
    table.to_csv(tmp_path / "pump.csv", index=False)
    return tmp_path / "pump.csv", table


def generated(sections=3, **keys):
    settings = SignalSettings(**keys)
    return settings, stages.generate(settings.sources, settings.sampling, sections, 400)


def test_files_stand_beside_equations_in_every_stage(recorded):
    path, table = recorded
    files = {"a": {"path": path, "channel": "a", "keep_every": 2}}
    files["b"] = {"path": path, "channel": "b"}
    settings, signals = generated(files=files, systems=["a", "B", "b"])
    np.testing.assert_allclose(signals.x[0].values.ravel(), table.a[:2400:2])
    np.testing.assert_array_equal(signals.x[1].values.ravel(), al.sprott("B", 1200))
    np.testing.assert_allclose(signals.x[2].values.ravel(), table.b[np.r_[:400, 505:1305]])
    assert signals.is_sprott.values.tolist() == [0, 1, 0]
    exponents = stages.lyapunov(settings.sources, settings.sampling, 2000, 2, 0).exponent
    assert exponents.isnull().values.tolist() == [True, False, True]
    found = statistics(signals, settings.statistics.model_copy(update={"stretches": 2}), 0)
    assert found.section_crossing.sel(signal="b").values.tolist() == [3, 3, 3]


def test_the_key_of_the_signals_follows_a_files_content_and_the_seed_of_noise(recorded):
    settings = SignalSettings(files={"p": recorded[0]})
    assert named_files(settings.generation(0)) == {str(recorded[0]): file_digest(recorded[0])}
    assert settings.generation(1) == settings.generation(2)
    noisy = overlaid({"flows": {"B": {"dynamical_noise": 0.01}}})
    assert noisy.generation(1) != noisy.generation(2)


def test_auto_thins_an_oversampled_noisy_file(tmp_path):
    time = np.arange(100_000)
    noise = 0.1 * np.random.default_rng(0).standard_normal(len(time))
    np.save(tmp_path / "x.npy", x := np.sin(time * np.arccos(0.85) / 40) + noise)
    files = {"x": {"path": tmp_path / "x.npy", "keep_every": "auto"}}
    np.testing.assert_array_equal(
        generated(files=files, systems=["x", "B"])[1].x[0, 0], x[::40][:400]
    )


def test_a_pause_parts_sections_but_rounded_times_do_not(tmp_path):
    x, time = al.sprott("C", 1400), np.arange(1400) * 0.013
    time[500:] += 1
    pd.DataFrame({"time": time.round(2), "x": x}).to_csv(tmp_path / "x.csv", sep="|", index=False)
    files = {"x": {"path": tmp_path / "x.csv", "separator": "|"}}
    found = generated(files=files, systems=["x", "B"])[1].x[0].values.ravel()
    np.testing.assert_allclose(found, x[np.r_[:400, 500:1300]])


def test_files_are_not_told_apart_by_their_rates_unless_that_is_asked_for(tmp_path):
    x = al.sprott("C", 2400)

    def files(rate, **options):
        for name, hertz in {"a": 100, "b": rate}.items():
            table = pd.DataFrame({"time (s)": np.arange(len(x)) / hertz, "x": x})
            table.to_csv(tmp_path / f"{name}.csv", index=False)
        named = {"a": tmp_path / "a.csv", "b": {"path": tmp_path / "b.csv", **options}}
        return generated(files=named, systems=["a", "b"])[1].x.values.reshape(2, -1)

    with pytest.raises(al.InputError, match="a is at 100 Hz and b at 200 Hz"):
        files(200)
    np.testing.assert_allclose(files(200, keep_every=2), [x[:1200], x[::2]])
    np.testing.assert_allclose(files(100), [x[:1200], x[:1200]])


def test_a_file_that_will_not_do_is_refused_by_name(recorded):
    with pytest.raises(al.InputError, match=r"files.p: .*pump.csv has several channels.* a, b"):
        generated(files={"p": recorded[0]}, systems=["p", "B"])
    with pytest.raises(al.InputError, match="3,000 samples, which make 7 of the 8 sections"):
        generated(8, files={"p": {"path": recorded[0], "channel": "a"}}, systems=["p", "B"])
