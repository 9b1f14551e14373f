"""RK4 in plain NumPy."""

import numpy as np


def rk4(rates, start, samples, step=0.01, keep_every=50):
    """The first variable at every sample, for ``rates(t, *variables)``."""
    state, time, kept = np.array(start, float), 0.0, []
    for _ in range(samples):
        for _ in range(keep_every):
            k1 = np.array(rates(time, *state))
            k2 = np.array(rates(time + step / 2, *(state + step / 2 * k1)))
            k3 = np.array(rates(time + step / 2, *(state + step / 2 * k2)))
            k4 = np.array(rates(time + step, *(state + step * k3)))
            state, time = state + step / 6 * (k1 + 2 * k2 + 2 * k3 + k4), time + step
        kept.append(state[0])
    return np.array(kept)
