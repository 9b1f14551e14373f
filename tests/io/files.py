"""Signals and files for the readers' tests."""

import numpy as np

X = np.random.default_rng(0).normal(size=(200, 2)).round(4)
T = np.arange(200) / 250


def write(path, header, *columns, above=""):
    np.savetxt(path, np.column_stack(columns), "%.15g", ",", header=above + header, comments="")
    return path


def write_rows(path, head, row, **columns):
    """``row`` is formatted with n, t, a, b and each of the further columns."""
    cells = {"n": range(200), "t": T, "a": X[:, 0], "b": X[:, 1], **columns}
    rows = (
        row.format(**dict(zip(cells, one, strict=True)))
        for one in zip(*cells.values(), strict=True)
    )
    path.write_text(head + "\n".join(rows) + "\n")
    return path


def assert_read(recording, rate, values=X, within=1e-6):
    np.testing.assert_array_equal(recording, values)
    assert (rate is None) == ("rate" not in recording.attrs)
    np.testing.assert_allclose(recording.attrs.get("rate", 0), rate or 0, within)
