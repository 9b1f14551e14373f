import io
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from attractorlab.checks.errors import InputError
from attractorlab.io.recording import read_signals
from attractorlab.io.settings import reading_settings
from attractorlab.io.stream import read_stream, with_outages

X = np.random.default_rng(0).normal(size=(300, 2)).round(3)


class Pipe(io.BufferedIOBase):
    """Gives its pieces one at a time."""

    def __init__(self, pieces):
        self.pieces, self.given = iter(pieces), 0

    def read1(self, size=-1):
        self.given += 1
        return next(self.pieces, b"")


def table(head, row):
    def clock(n):
        return f"23:59:{59 + n / 100:.2f}" if n < 100 else f"00:00:{n / 100 - 1:05.2f}"

    rows = (row.format(n=n, t=n / 100, clock=clock(n), a=a, b=b) for n, (a, b) in enumerate(X))
    return head + "".join(rows)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (table("", "{a}\n"), {"rate": 5}),
        (table("Run 1\r\ntime;µ;b\r\n", "{t};{a};{b}\r\n").replace(".", ","), {}),
        (table("# fs = 1000\ntimer,a,b\n", "{n},{a},{b}\n\n"), {"channels": "b"}),
        (table("", "{clock} -> x:{a},y:{b}\n"), {}),
        (table("a,b\n", "{a},{b}\n").replace(f"{X[200, 0]},", "n/a,"), {}),
    ],
    ids=["bare", "titled", "stated rate", "serial past midnight", "gap"],
)
@pytest.mark.parametrize("size", [37, 10**6])
def test_a_stream_gives_what_the_file_gives(tmp_path, text, options, size):
    (path := tmp_path / "r.txt").write_bytes(data := text.encode())
    whole = read_signals(path, reading := reading_settings(**options))
    pipe = Pipe(data[at : at + size] for at in range(0, len(data), size))
    pieces = list(read_stream(pipe, reading))
    np.testing.assert_array_equal(np.hstack([piece.values for piece in pieces]), whole.values)
    assert {(*piece.channels, piece.rate) for piece in pieces} == {(*whole.channels, whole.rate)}
    if whole.rate:
        times = np.hstack([piece.times(slice(None)) for piece in pieces])
        np.testing.assert_allclose(times, whole.times(slice(None)), atol=1e-6)


@pytest.mark.parametrize("size", [37, 10**6])
def test_a_code_for_no_value_is_a_gap_but_a_value_of_nines_is_not(size):
    values = np.column_stack([X[:, 0], 90 + 4 * X[:, 1]])
    values[[3, 200, 201], 0], values[150, 1] = -999, 99
    data = "".join(f"{a},{b}\n" for a, b in values).encode()

    def read(**options):
        pipe = Pipe(data[at : at + size] for at in range(0, len(data), size))
        pieces = list(read_stream(pipe, reading_settings(**options)))
        return np.hstack([p.values for p in pieces]).T, [n for p in pieces for n in p.notes]

    read_values, notes = read()
    np.testing.assert_array_equal(read_values, np.where(values == -999, np.nan, values))
    assert "-999 is taken as missing" in notes[0]
    np.testing.assert_array_equal(read(missing="none")[0], values)


def test_lines_are_passed_on_as_they_come_and_a_garbled_one_is_a_gap():
    pipe = Pipe([f"{a}\n".encode() for a in X[:100, 0]] + [b"oops\n", b"1\n"])
    pieces = read_stream(pipe, reading_settings())
    count = 0
    while count < 100:
        count += next(pieces).values.shape[1]
        assert pipe.given == count
    garbled, last = pieces
    assert garbled.gaps.tolist() == [True]
    assert "standard input, line 101: 1 garbled line" in garbled.notes[0]
    assert last.values == 1


def test_memory_does_not_grow():
    def peak(count):
        tracemalloc.start()
        pipe = Pipe([table("", "{a},{b}\n").encode() * 10] * count)
        assert sum(p.values.shape[1] for p in read_stream(pipe, reading_settings())) == 3000 * count
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(5) * 1.5 > peak(100)


def followed(lines, size=1, **options):
    """The values, times and notes of a stream that comes in pieces of ``size`` lines."""
    data = [line.encode("latin-1") + b"\n" for line in lines]
    pipe = Pipe(b"".join(data[at : at + size]) for at in range(0, len(data), size))
    pieces = list(read_stream(pipe, reading_settings(**options)))
    times = [piece.seconds for piece in pieces if piece.seconds is not None]
    notes = [note for piece in pieces for note in piece.notes]
    return np.hstack([piece.values for piece in pieces]).T, times and np.hstack(times), notes


def timed(seconds):
    return ["time (s),a,b", *(f"{t:.2f},{a},{b}" for t, (a, b) in zip(seconds, X, strict=True))]


SECONDS = np.arange(300) / 100


@pytest.mark.parametrize("size", [1, 70, 1000])
@pytest.mark.parametrize("row", [20, 209])
@pytest.mark.parametrize(
    "garbled", ["oops", "1,2,3,4,5", "0.2,1.x,3", "\0\xff\xfe", '"', "912.5,1,2", "-7,1,2"]
)
def test_a_garbled_line_costs_one_sample(garbled, row, size):
    lines, expected = timed(SECONDS), X.copy()
    lines[row + 1], expected[row] = garbled, np.nan
    values, seconds, notes = followed(lines, size)
    np.testing.assert_array_equal(values, expected)
    np.testing.assert_allclose(seconds, SECONDS, atol=1e-9)
    assert ["garbled" in note for note in notes] == [True]


@pytest.mark.parametrize("size", [1, 1000])
@pytest.mark.parametrize("row", [30, 200, 299])
def test_an_outage_is_missing_samples_as_in_a_file(tmp_path, row, size):
    lines = timed(SECONDS + 3600 * (np.arange(300) >= row))
    values, seconds, notes = followed(lines, size)
    np.testing.assert_array_equal(values, np.insert(X, [row] * 360_000, np.nan, axis=0))
    np.testing.assert_allclose(seconds, np.arange(360_300) / 100, atol=1e-6)
    assert ["360,000 samples are missing" in note for note in notes] == [True]
    (path := tmp_path / "r.csv").write_text("\n".join(lines))
    pieces = list(with_outages(read_signals(path, reading_settings())))
    np.testing.assert_array_equal(np.hstack([piece.values for piece in pieces]).T, values)
    assert max(piece.values.size for piece in pieces) < 200_000


def test_a_clock_that_is_set_by_years_gives_a_bounded_gap():
    values, seconds, _ = followed(timed(SECONDS + 1.7e9 * (SECONDS >= 2)))
    assert len(values) < 2 * 10**6
    assert seconds[-1] == pytest.approx(1.7e9 + 2.99, abs=1e-3)


@pytest.mark.parametrize("size", [1, 1000])
@pytest.mark.parametrize("row", [40, 200])
def test_a_clock_that_resets_is_noticed_and_carried_on(row, size):
    values, seconds, notes = followed(timed(SECONDS - row / 100 * (np.arange(300) >= row)), size)
    np.testing.assert_array_equal(values, X)
    np.testing.assert_allclose(seconds, SECONDS, atol=1e-9)
    assert ["clock went back" in note for note in notes] == [True]


@pytest.mark.parametrize("size", [1, 1000])
def test_a_rate_that_halves_is_noticed_as_in_a_file(tmp_path, size):
    lines = timed(np.cumsum(np.where(np.arange(300) < 150, 0.01, 0.02)))
    values, _, notes = followed(lines, size)
    np.testing.assert_array_equal(values[:150], X[:150])
    assert np.isnan(values[170:]).all()
    assert ["rate has fallen" in note for note in notes] == [True]
    (path := tmp_path / "r.csv").write_text("\n".join(lines))
    with pytest.raises(InputError, match="rate changes from 100 to 50 Hz"):
        read_signals(path, reading_settings())


@pytest.mark.parametrize(
    "stamps",
    [
        np.arange(6000) / 100 + np.random.default_rng(1).uniform(0, 0.009, 6000),
        np.arange(6000) // 10 / 10,
        np.arange(6000) // 100,
    ],
    ids=["jitter", "packets", "whole seconds"],
)
def test_rough_stamps_are_no_outages(stamps):
    lines = ["time (s),a", *(f"{t:.3f},{np.sin(n):.3f}" for n, t in enumerate(stamps))]
    values, _, notes = followed(lines, 333)
    assert (len(values), np.isnan(values).any(), notes) == (6000, False, [])


def test_an_outage_shows_in_times_with_no_unit():
    lines = ["timer,a", *(f"{8 * (n + 50 * (n >= 200))},{a}" for n, a in enumerate(X[:, 0]))]
    values, seconds, _ = followed(lines)
    assert (np.isnan(values).sum(), seconds) == (50, [])


def test_dates_come_from_a_pipe_as_from_a_file(tmp_path):
    moments = np.datetime64("2024-03-05T23:58") + np.arange(300) * np.timedelta64(1, "s")
    lines = [f"{moment},{a}\n" for moment, a in zip(moments, X[:, 0], strict=True)]
    (path := tmp_path / "r.csv").write_text("".join(lines))
    lines[10], lines[150] = "2024-03-0?,1\n", "2024-13-45T00:00:00,1\n"
    pieces = list(read_stream(Pipe(map(str.encode, lines)), reading_settings()))
    assert pieces[0].start == read_signals(path, reading_settings()).start == moments[0]
    seconds = np.hstack([piece.seconds for piece in pieces])
    np.testing.assert_array_equal(pieces[0].date_at(seconds), moments)
    assert np.flatnonzero(np.hstack([piece.gaps for piece in pieces])).tolist() == [10, 150]


def test_a_closed_standard_input_is_a_plain_error():
    with pytest.raises(InputError, match="standard input: is closed"):
        next(read_stream(None, reading_settings()))


def test_a_small_table_is_read_without_the_large_libraries(tmp_path):
    (tmp_path / "r.csv").write_text(
        table("time;a;b\n", "2024-03-25 {clock};{a};{b}\n")[:3000].rpartition("\n")[0]
    )
    code = """
import sys, pathlib
from attractorlab.io import recording, settings, stream
recording.read_signals(pathlib.Path("r.csv"), settings.reading_settings())
print(*sys.modules)"""
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert not {"pandas", "xarray", "scipy", "numba"} & set(loaded.split())


@pytest.mark.parametrize("step", [1e-300, 1e306])
def test_absurd_times_do_not_end_the_run(step):
    lines = ["time,a", *(f"{n * step},{a}" for n, a in enumerate(X[:100, 0]))]
    np.testing.assert_array_equal(followed(lines, time=1)[0], X[:100, :1])
