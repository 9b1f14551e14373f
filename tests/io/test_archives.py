"""Files as public archives, simulators and instruments write them."""

import h5py
import numpy as np
import pandas as pd
import pytest

import attractorlab as al
from tests.io.files import X, assert_read, write, write_rows

HOURS = pd.date_range("2023-03-20", periods=200, freq="h")


@pytest.mark.parametrize(
    ("head", "row"),
    [
        ("# STN,date,a,b\n", "260,{d},{a},{b}"),
        ("GPS week,date,a,b\n", "2254,{d},{a},{b}"),
        ("site_no\tdatetime\ta\tb\n15s\t20d\t14n\t14n\n", "01646500\t{d}\t{a}\t{b}"),
        ("DATE TIME DOY a b |\n", "{d} {d:%j} {a} {b}"),
        ("time,a,b\n", "{d:%Y%m%d %H%M},{a},{b}"),
        ("time,a,b\n", "{d:%Y%m%d:%H%M},{a},{b}"),
    ],
)
def test_stations_and_dates_are_no_signals(tmp_path, head, row):
    run = al.read_recording(write_rows(tmp_path / "a.txt", head, row, d=HOURS))
    assert_read(run, 1 / 3600)
    assert list(run.channel) == ["a", "b"]
    assert run.date[0] == HOURS[0]


@pytest.mark.parametrize("ending", [":00", ":00:00"])
def test_24_o_clock_closes_its_day(tmp_path, ending):
    row = "{d:%Y-%m-%d},{h:02}" + ending + ",{a},{b}"
    path = write_rows(tmp_path / "a.csv", "date,time,a,b\n", row, d=HOURS, h=HOURS.hour + 1)
    run = al.read_recording(path)
    assert_read(run, 1 / 3600)
    np.testing.assert_array_equal(run.date, HOURS + pd.Timedelta("1h"))


def test_the_option_named_for_unread_dates_works(tmp_path):
    path = write_rows(tmp_path / "a.csv", "time,a,b\n", "{d:%Y-%j %H:%M},{a},{b}", d=HOURS)
    with pytest.raises(al.InputError, match="option time to none"):
        al.read_recording(path)
    run = al.read_recording(path, time="none", rate=2)
    assert_read(run, 2)
    assert "left out 'time'" in run.attrs["reading"]


@pytest.mark.parametrize("code", [-9999, -99.9, 999])
def test_a_code_for_no_value_must_be_settled(tmp_path, code):
    values = X.copy()
    values[50, 1] = code
    path = write(tmp_path / "a.csv", "a,b", values)
    with pytest.raises(al.InputError, match=f"option missing to {code} "):
        al.read_recording(path)
    with pytest.raises(al.InputError, match="may mean no value"):
        al.read_recording(path, missing="offline")
    assert_read(al.read_recording(path, missing=code), None, np.delete(X, 50, 0))
    assert_read(al.read_recording(path, missing="none"), None, values)


def test_so_must_one_in_a_set_of_series(tmp_path):
    rows = np.column_stack([[1, 2, 1], np.resize(X, (3, 40))])
    rows[1, 7] = -999
    np.savetxt(path := tmp_path / "Set_TRAIN.tsv", rows, "%.4g", "\t")
    with pytest.raises(al.InputError, match="option missing to -999 "):
        al.read_recording(path)
    assert np.isnan(al.read_recording(path, missing=-999)).sum() == 1


@pytest.mark.parametrize("form", ["{:.4e}", "{!r}", "{:.3f}"])
def test_a_number_that_was_cut_short_is_a_gap_and_a_whole_one_is_not(tmp_path, form):
    values = (X * (1 if "f" in form else 1e-6)).tolist()
    text = "a,b\n" + "\n".join(",".join(map(form.format, row)) for row in values)
    (path := tmp_path / "a.csv").write_text(text)
    whole = al.read_recording(path)
    assert (len(whole), whole.missing) == (len(X), 0)
    path.write_text(text[: text.rindex(".") + 2])
    cut = al.read_recording(path)
    np.testing.assert_array_equal(cut, whole[:-1])
    assert cut.missing == 1


def test_nines_among_their_like_are_values(tmp_path):
    values = np.minimum(X * 10 + 90, 99.9).round(1)
    assert_read(al.read_recording(write(tmp_path / "a.csv", "a,b", values)), None, values)


def test_a_row_that_counts_the_samples_is_not_one(tmp_path):
    path = write_rows(tmp_path / "a.txt", "sec\ta\tb\n\t200\t200\n", "{t}\t{a}\t{b}")
    with pytest.raises(al.InputError, match=r"line 2: .* option skip"):
        al.read_recording(path)
    assert_read(al.read_recording(path, header=1, skip=2), 250)


@pytest.mark.parametrize(("unit", "rate"), [("ps", None), ("s", 250)])
def test_a_unit_in_a_title_rules_out_seconds(tmp_path, unit, rate):
    path = write_rows(tmp_path / "a.dat", f'@ xaxis label "Time ({unit})"\n', "{t} {a} {b}")
    assert_read(al.read_recording(path), rate)


def test_days_in_steps_of_two_minutes_are_not_seconds(tmp_path):
    path = write(tmp_path / "a.csv", "TIME,a,b", 1325.3 + np.arange(200) / 720, X)
    assert_read(al.read_recording(path), None)


def test_hdf5_attributes_give_the_scale_and_the_unit_of_the_rate(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["x"] = 4 * X
        file["x"].attrs.update(conversion=0.25, sample_rate=2.5, sample_rate_units="kHz")
    assert_read(al.read_recording(tmp_path / "a.h5"), 2500)
