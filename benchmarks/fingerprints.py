"""Fingerprints against batched NumPy with the SVD, and against ReservoirPy."""

from collections.abc import Iterator

import numpy as np
from reservoirpy.nodes import Reservoir, Ridge
from scipy.special import expit

import attractorlab as al
from benchmarks.compare import Row, best_time, speed_row
from tests.reservoir import oracle

SECTIONS, POINTS, DELAY, ROWS = 64, 6000, 4, slice(1000, 5988)


def batched_numpy(reservoir, sections):
    """The oracle's work with α and the step folded into the matrix, and no temporary arrays."""
    signals, half = oracle.normalised(sections), 0.35 / 2
    matrix = np.ascontiguousarray(half * (reservoir.A.T - 3 * np.eye(reservoir.nodes)))
    states = np.empty((len(signals), POINTS, reservoir.nodes))
    R, point, cubic, forcing, k, total = np.zeros((6, len(signals), reservoir.nodes))
    for time, sample in enumerate(signals.T):
        np.multiply(sample[:, None], half * reservoir.W, out=forcing)
        for _ in range(2):
            for stage in range(4):
                at = point if stage else R
                np.multiply(at, -half, out=cubic)
                cubic += half
                cubic *= at
                cubic *= at
                np.matmul(at, matrix, out=k)
                k += cubic
                k += forcing
                if stage == 2:
                    k += k
                np.add(total if stage else 0, k, out=total)
                if stage == 1:
                    total += k
                if stage < 3:
                    np.add(R, k, out=point)
            total /= 3
            R += total
        states[:, time] = R
    return np.array(
        [oracle.readout(run, s, [DELAY])[0] for run, s in zip(states, signals, strict=True)]
    )


def with_reservoirpy(reservoir, signals, activation):
    """The fitted values of each section."""
    fitted = []
    for signal in signals[:, :, None]:
        states = Reservoir(
            W=reservoir.A, Win=reservoir.W[:, None], bias=0.0, activation=activation()
        ).run(signal)
        readout = Ridge(ridge=1e-10).fit(states[ROWS], signal[DELAY:][ROWS])
        fitted.append((states, readout))
    return fitted


def equation_14():
    """ReservoirPy's activation sees only the drive, so this one remembers the state."""
    state = 0.0

    def activation(drive):
        nonlocal state
        state = 0.35 * (expit(state) + drive)
        return state

    return activation


def matrix_product_rate():
    """GFLOP/s of this core in float64."""
    square = np.random.default_rng(0).random((1000, 1000))
    return 2 / best_time(lambda: square @ square, 8)[0]


def rows() -> Iterator[Row]:
    sections = al.sprott("B", SECTIONS * POINTS).reshape(SECTIONS, POINTS)
    cubic, each = al.Reservoir.random(), 1000 / SECTIONS
    # In turns, since a shared machine has slow spells that outlast several repeats.
    ours = theirs = np.inf
    for _ in range(3):
        our_turn, found = best_time(lambda: al.coefficients(cubic, sections, [DELAY]).values, 6)
        their_turn, expected = best_time(lambda: batched_numpy(cubic, sections), 1)
        ours, theirs = min(ours, our_turn), min(theirs, their_turn)
    assert (
        np.linalg.norm(found - expected, axis=2) < 1e-6 * np.linalg.norm(expected, axis=2)
    ).all()
    yield speed_row(
        "fingerprints, cubic nodes", "batched NumPy and SVD", ours * each, theirs * each, 8, "ms"
    )

    # Eight sparse products a sample with their nodes' arithmetic, and a QR of 102 columns.
    drive = ROWS.stop * 8 * (2 * np.count_nonzero(cubic.A) + 10 * cubic.nodes)
    fit = 2 * (ROWS.stop - ROWS.start) * (cubic.nodes + 2) ** 2
    rate, limit = SECTIONS * (drive + fit) / ours / 1e9, matrix_product_rate()
    yield Row(
        "the same, in GFLOP/s",
        "a 1,000² matrix product",
        f"{rate:.0f}",
        f"{limit:.0f}",
        f"{rate / limit:.0%}",
        "50%",
        rate > limit / 2,
    )

    sigmoid, signals = al.Reservoir.random(node="sigmoid"), oracle.normalised(sections[:8])
    ours, found = best_time(lambda: al.coefficients(sigmoid, sections, [DELAY]).values, 5)
    exact, fitted = best_time(lambda: with_reservoirpy(sigmoid, signals, equation_14), 2)
    states, readout = fitted[0]
    np.testing.assert_allclose(states, sigmoid.run(signals[0]), atol=1e-12)
    # Its normal equations lose the coefficients, but not the fitted values.
    predicted = states[ROWS] @ found[0, 0, :-1] + found[0, 0, -1]
    assert np.std(readout.run(states[ROWS])[:, 0] - predicted) < 0.01
    own, _ = best_time(lambda: with_reservoirpy(sigmoid, signals, lambda: "tanh"), 2)
    theirs = 1000 * min(exact, own) / len(signals)
    yield speed_row("fingerprints, sigmoid nodes", "ReservoirPy", ours * each, theirs, 12, "ms")
