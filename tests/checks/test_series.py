import numpy as np
import pandas as pd
import pytest
import xarray as xr

from attractorlab.checks.errors import InputError
from attractorlab.checks.series import as_list, check_series

X = np.random.default_rng(0).normal(size=(3, 2, 40))  # series, channel, time
FRAMES = [pd.DataFrame(one.T, columns=["a", "b"]) for one in X]


@pytest.mark.parametrize("length", [10, 64, 65, 500])
def test_a_frame_is_time_by_channel(length):
    values = np.random.default_rng(0).normal(size=(length, 7))
    np.testing.assert_array_equal(check_series(pd.DataFrame(values), "x"), values.T)
    np.testing.assert_array_equal(check_series(pd.Series(values[:, 0]), "x"), values.T[:1])


@pytest.mark.parametrize(
    "form",
    [
        X,
        FRAMES,
        [frame.convert_dtypes() for frame in FRAMES],
        pd.concat(FRAMES, keys=["z", "y", "x"]),
        pd.DataFrame({name: [frame[name] for frame in FRAMES] for name in "ab"}),
        xr.DataArray(X.transpose(0, 2, 1), dims=("series", "time", "channel")),
    ],
    ids=["array", "frames", "nullable", "multi-index", "nested", "DataArray"],
)
def test_every_form_of_a_set_gives_the_same_series(form):
    np.testing.assert_array_equal([check_series(one, "x") for one in as_list(form)], X)


def test_a_lone_frame_is_a_set_of_rows_unless_it_shows_otherwise():
    np.testing.assert_array_equal(as_list(pd.DataFrame(X[:, 0])), X[:, 0])
    assert as_list(FRAMES[0], ["b", "a"])[0] is FRAMES[0]
    with pytest.raises(InputError, match=r"pass \[recording\]"):
        as_list(FRAMES[0].set_index(pd.date_range("2024", periods=40)))


def test_a_models_channels_are_matched_as_in_files():
    frame = FRAMES[0].set_axis(["X105_FE_time", "X105_DE_time (g)"], axis=1)
    found = check_series(frame, "x", channels=["X097_DE_time", "X097_FE_time"])
    np.testing.assert_array_equal(found, X[0, ::-1])
    with pytest.raises(InputError, match="x: has no channel 'T102'"):
        check_series(frame.set_axis(["T101", "b"], axis=1), "x", channels=["T102", "b"])


def test_a_frames_times_are_never_a_channel():
    with pytest.raises(InputError, match=r"set_index\('Time'\)"):
        check_series(FRAMES[0].assign(Time=np.arange(40)), "x")


def test_gaps_in_different_channels_add_up():
    values = X[0].copy()
    values[0, 5:10], values[:, :2] = np.nan, np.nan
    assert check_series(values, "x").shape == (2, 38)
    values[1, 20:24] = np.nan
    with pytest.raises(InputError, match="9 of 38 samples are missing"):
        check_series(values, "x")
