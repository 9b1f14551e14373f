import io
import tracemalloc

import numpy as np
import pytest

from attractorlab.checks.errors import InputError
from attractorlab.io.recording import read_signals
from attractorlab.io.settings import reading_settings
from attractorlab.io.stream import read_stream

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


def test_lines_are_passed_on_as_they_come_and_a_fault_has_its_line():
    pipe = Pipe([f"{a}\n".encode() for a in X[:100, 0]] + [b"oops\n", b"1\n"])
    pieces = read_stream(pipe, reading_settings())
    count = 0
    while count < 100:
        count += next(pieces).values.shape[1]
        assert pipe.given == count
    with pytest.raises(InputError, match="standard input, line 101: 'oops'"):
        next(pieces)


def test_memory_does_not_grow():
    def peak(count):
        tracemalloc.start()
        pipe = Pipe([table("", "{a},{b}\n").encode() * 10] * count)
        assert sum(p.values.shape[1] for p in read_stream(pipe, reading_settings())) == 3000 * count
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(5) * 1.5 > peak(100)
