import tracemalloc
from itertools import chain

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import resample_poly

import attractorlab as al
from attractorlab.io.recording import Recording
from attractorlab.recordings.timeline import follow
from tests.recordings.examples import coloured_noise, sections, signal

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def timed(values, rate=100):
    return xr.DataArray(values, dims="time", attrs={"rate": rate})


def run_of(*parts):
    return np.hstack([signal(system)[30_000 : 30_000 + length] for system, length in parts])


def by_sample(stretches):
    assert stretches["start"].tolist() == [0, *stretches["stop"][:-1]]
    return np.repeat(stretches["label"].to_numpy(), stretches["stop"] - stretches["start"])


@pytest.fixture(scope="module")
def detector():
    return al.NoveltyDetector(0.02).fit([timed(x) for x in sections(0, 60, 400, ("F",))[0]])


@pytest.fixture(scope="module")
def classifier():
    return al.FingerprintClassifier().fit(*sections(0, 10, systems=("B", "F", "J")))


def test_the_answers_are_the_same_bits_on_any_number_of_cores(detector, classifier, monkeypatch):
    run, answers = timed(np.tile(run_of(("F", 9000), ("J", 3001)), 4)), []
    for cores in ("1", "3"):
        monkeypatch.setenv("OMP_NUM_THREADS", cores)
        tables = [al.timeline(model, run) for model in (detector, classifier)]
        answers.append(
            [*map(repr, (t.values.tolist() for t in tables)), *al.anomaly_score(detector, run)]
        )
    assert answers[0] == answers[1]


def test_a_detector_places_a_fault(detector):
    stretches = al.timeline(detector, timed(run_of(("F", 3050), ("J", 2000), ("F", 2001))))
    assert list(stretches) == ["start", "stop", "label", "score", "start_s", "stop_s", "reason"]
    assert stretches["label"].tolist() == ["normal", "novel", "normal"]
    assert stretches["stop"].tolist() == pytest.approx([3050, 5050, 7051], abs=100)
    assert len(by_sample(stretches)) == 7051
    assert np.sign(stretches["score"]).tolist() == [1, -1, 1]
    assert stretches["stop_s"].tolist() == pytest.approx(stretches["stop"] / 100)


def test_a_classifier_labels_what_it_knows_and_not_a_stranger(classifier):
    stretches = al.timeline(classifier, run_of(*((system, 3000) for system in "BJNF")))
    assert np.mean(by_sample(stretches) == np.repeat(["B", "J", "unknown", "F"], 3000)) > 0.93
    assert stretches["label"].tolist() == ["B", "J", "unknown", "F"]
    assert stretches["probability"].isna().tolist() == (stretches["label"] == "unknown").tolist()


def test_a_taught_lorenz_flow_is_never_unknown_though_it_strays_and_one_at_another_rho_is():
    def lorenz(rho, points):
        equations = {"x": "10*(y - x)", "y": f"x*({rho} - z) - y", "z": "x*y - 8/3*z"}
        return al.simulate(equations, [1, 1, 1], points, keep_every=10)

    taught, run = np.split(lorenz(28, 110_000), [10_000])
    X = np.vstack([taught.reshape(10, -1), sections(0, 10, 1000, ("B", "F"))[0]])
    model = al.FingerprintClassifier().fit(X, np.repeat(["Lorenz", "B", "F"], 10))
    assert al.timeline(model, run)["label"].tolist() == ["Lorenz"]
    assert not model.is_mixed([run])[0]
    assert np.mean(by_sample(al.timeline(model, lorenz(45, 10_000))) == "unknown") > 0.95
    model.brief_excess_ = 0.0  # as in a model of an earlier format
    assert "unknown" in al.timeline(model, run)["label"].tolist()


def test_a_class_named_unknown_is_told_from_the_verdict():
    model = al.FingerprintClassifier(8).fit(
        sections(0, 4, 1000, "BF")[0], [*"BBBB"] + ["unknown"] * 4
    )
    labels = al.timeline(model, run_of(("F", 4000), ("Q", 4000)))["label"]
    assert labels.tolist() == ["unknown (class)", "unknown"]


def test_an_alarm_must_last_the_least_duration(detector, classifier):
    run = timed(run_of(("F", 2000), ("N", 600), ("F", 2000), ("N", 2000), ("F", 1000)))
    for model, calm, alarm in ((detector, "normal", "novel"), (classifier, "F", "unknown")):
        stretches = al.timeline(model, run)
        assert stretches["label"].tolist() == [calm, alarm, calm, alarm, calm]
        assert (stretches["reason"] != "").tolist() == (stretches["label"] == alarm).tolist()
        lasting = al.timeline(model, run, least_duration=10).query("label == @alarm")
        assert lasting.values[:, :2].tolist() == stretches.values[3:4, :2].tolist()
    with pytest.raises(al.InputError, match="least duration"):
        al.timeline(detector, run, least_duration=-1)


def test_labels_keep_their_type():
    X, y = sections(0, 5, systems=("B", "J"))
    model = al.FingerprintClassifier().fit(X, (y == "J") * 7)
    assert al.timeline(model, run_of(("J", 2000)))["label"].tolist() == [7]


@settings(max_examples=8)
@given(st.lists(st.integers(1, 1500), max_size=6), st.sampled_from([100, 250]))
def test_how_the_samples_arrive_makes_no_difference(detector, classifier, cuts, rate):
    values = run_of(("F", 900), ("J", 601))[None]
    values[:, 300:310] = np.nan
    for model in (detector, classifier):
        tables = [
            pd.DataFrame(chain(*follow(model, [Recording("run", x, ["x"], rate) for x in blocks])))
            for blocks in ([values], np.split(values, sorted(cuts), axis=1))
        ]
        pd.testing.assert_frame_equal(*tables, check_exact=True)


def test_verdicts_come_before_the_end_and_memory_stays_level(detector):
    sent = []

    def blocks():
        while True:
            sent.append(2000)
            yield Recording("run", coloured_noise(len(sent), 0.5, 2000)[None], ["x"])

    following, held = follow(detector, blocks()), []
    tracemalloc.start()
    for _ in range(30):
        assert next(following)[-1].stop >= sum(sent) - 400
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] - held[9] < 20 * 2000 * 8 / 4  # a quarter of what came in meanwhile


def test_a_faster_recording_is_converted_and_counted_in_its_own_samples(detector):
    run = run_of(("F", 3000), ("J", 2000))
    noisy = al.NoveltyDetector(0.02).fit(
        [
            timed(x)
            for x in (signal("F")[:24_000] + coloured_noise(0, 0.5, 24_000) / 20).reshape(60, -1)
        ]
    )
    fast = resample_poly(run + coloured_noise(1, 0.5, 5000) / 20, 5, 2)
    stretches = al.timeline(noisy, timed(fast, 250))
    assert stretches["label"].tolist() == ["normal", "novel"]
    assert stretches["stop"].tolist() == pytest.approx([7500, 12_500], abs=300)
    with pytest.raises(al.InputError, match="50 Hz"):
        al.timeline(detector, timed(run, 50))


def test_a_short_gap_is_judged_across_and_a_long_one_is_missing(detector):
    run = run_of(("F", 6000), ("J", 2000))
    run[:7], run[1000:1030], run[3000:4000] = np.nan, np.nan, np.nan
    stretches = al.timeline(detector, run)
    assert stretches["label"].tolist() == ["normal", "missing", "normal", "novel"]
    assert stretches["stop"].tolist() == pytest.approx([3000, 4000, 6000, 8000], abs=100)


def test_gaps_that_reading_closed_are_no_fault_and_samples_index_the_array(detector, tmp_path):
    run = run_of(("F", 6000), ("J", 2000))
    run[1000:1030], run[3000:3500] = np.nan, np.nan
    pd.DataFrame({"time": np.arange(8000) / 100, "x": run}).to_csv(tmp_path / "a.csv", index=False)
    stretches = al.timeline(detector, al.read_recording(tmp_path / "a.csv"))
    assert stretches["label"].tolist() == ["normal", "novel"]
    assert stretches["stop"].tolist() == [pytest.approx(5470, abs=100), 7470]
    assert stretches["stop_s"].tolist() == pytest.approx([60, 80], abs=1)


def test_a_stuck_sensor_is_novel_or_unknown(detector, classifier):
    run = np.hstack([run_of(("F", 2000)), np.full(2000, 0.5)])
    assert set(by_sample(al.timeline(detector, run))[2300:]) == {"novel"}
    assert set(by_sample(al.timeline(classifier, run))[2300:]) == {"unknown"}


def test_channels_are_matched_by_name():
    frame = pd.DataFrame({"a": signal("F")[:20_000], "b": signal("J")[:20_000], "spare": 0})
    model = al.NoveltyDetector().fit([frame[["a", "b"]][:16_000]])
    new = frame[16_000:]
    expected = al.timeline(model, new[["a", "b"]].to_numpy().T)
    pd.testing.assert_frame_equal(al.timeline(model, new[["spare", "b", "a"]]), expected)
    with pytest.raises(al.InputError, match="no channel 'b'"):
        al.timeline(model, new[["a", "spare"]])
    with pytest.raises(al.InputError, match=r"\(channel, time\), not \(4000, 2\)"):
        al.timeline(model, new[["a", "b"]].to_numpy())


def test_a_recording_shorter_than_a_window_gets_shorter_ones(detector, classifier):
    for model, label in ((detector, "novel"), (classifier, "J")):
        assert by_sample(al.timeline(model, run_of(("J", 150)))).tolist() == [label] * 150
        with pytest.raises(al.InputError, match="has 20 samples"):
            al.timeline(model, run_of(("J", 20)))


def test_a_shorter_window_places_a_fault_better(detector):
    stretches = al.timeline(detector, run_of(("F", 1050), ("J", 500)), window=120)
    assert stretches["start"].iloc[-1] == pytest.approx(1050, abs=25)
    with pytest.raises(al.InputError, match="window"):
        al.timeline(detector, run_of(("F", 1000)), window=3)
