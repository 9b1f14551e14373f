"""The reservoir and its readout in plain NumPy, straight from Carroll's equations."""

import numpy as np


def states(A, W, signals, node="cubic", time_constant=7.0, substeps=2):
    """(signal, time, node) for signals (signal, time)."""
    R = np.zeros((len(signals), len(W)))
    out = np.empty((*signals.shape, len(W)))
    h = 0.1 / substeps * time_constant
    transposed = np.ascontiguousarray(A.T)

    def rate(R, forcing):
        return R * (-3 + R * (1 - R)) + R @ transposed + forcing

    for t, sample in enumerate(signals.T):
        forcing = sample[:, None] * W
        if node == "sigmoid":
            R = 0.35 * (1 / (1 + np.exp(-R)) + R @ transposed + forcing)
        else:
            for _ in range(substeps):
                k1 = rate(R, forcing)
                k2 = rate(R + h / 2 * k1, forcing)
                k3 = rate(R + h / 2 * k2, forcing)
                k4 = rate(R + h * k3, forcing)
                R = R + h / 6 * (k1 + 2 * (k2 + k3) + k4)
        out[:, t] = R
    return out


def iterated(A, W, signal, update):
    """(time, node) for nodes that are the map ``update(r, u)``."""
    r, out = np.zeros(len(W)), []
    for sample in signal:
        r = update(r, A @ r + W * sample)
        out.append(r)
    return np.array(out)


def relative_error(found, expected):
    return (np.linalg.norm(found - expected, axis=-1) / np.linalg.norm(expected, axis=-1)).max()


def normalised(sections):
    return (sections - sections.mean(axis=1, keepdims=True)) / sections.std(axis=1, keepdims=True)


def readout(R, signal, delays, transient=1000, max_delay=12, ridge=1e-5):
    """Coefficients (delay, coefficient) by the SVD of Eqs. 5 to 7, and the errors of Eq. 9."""
    rows = np.arange(transient, len(signal) - max_delay)
    xi = np.column_stack([R[rows], np.ones(len(rows))])
    targets = signal[rows[:, None] + np.array(delays)]
    U, S, Vt = np.linalg.svd(xi, full_matrices=False)
    C = Vt.T @ ((S / (S**2 + ridge**2))[:, None] * (U.T @ targets))
    return C.T, np.linalg.norm(xi @ C - targets, axis=0) / np.linalg.norm(targets, axis=0)


def coefficients(A, W, sections, delays, node="cubic", **fit):
    signals = normalised(sections)
    driven = states(A, W, signals, node)
    return np.array([readout(R, s, delays, **fit)[0] for R, s in zip(driven, signals, strict=True)])
