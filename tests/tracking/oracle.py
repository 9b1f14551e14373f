"""Li & Nara's network and controller in plain NumPy, with trials batched in matrix products."""

import numpy as np


def masked_weights(network, connectivity, inputs=None):
    """Transposed, in float32, whose sums of these weights are exact."""
    inputs = network.inputs if inputs is None else inputs
    heard = np.zeros(network.weights.shape, bool)
    np.put_along_axis(heard, inputs[:, :connectivity], True, axis=1)
    return np.ascontiguousarray((network.weights * heard).T, np.float32)


def signs(fields):
    return (fields >= 0).astype(np.float32) * 2 - 1


def step(network, states, connectivity):
    return signs(states.astype(np.float32) @ masked_weights(network, connectivity))


def moves(states):
    """Eq. 6, in units of 4/N."""
    parts = states.reshape(len(states), 2, 2, states.shape[1] // 4)
    return np.einsum("kan,kan->ka", parts[:, 0], parts[:, 1])


def capture_times(network, sparse_at, starts, paths, radius, sense=None):
    """(target, trial). ``sparse_at(time)`` gives the masked weights of the chaotic step.

    ``sense(time, target, trial, signs)`` turns the signs of the gaps into those that are read.
    """
    units = network.neurons // 4
    paths = np.rint(paths * units * 2**16) / 2**16
    full = masked_weights(network, network.neurons - 1)
    target, trial = np.divmod(np.arange(len(paths) * len(starts)), len(starts))
    times = np.zeros((len(paths), len(starts)), int)
    states = starts[trial].astype(np.float32)
    move, gap, position = moves(states), paths[target, 0], np.zeros((len(trial), 2))
    under_way = np.ones(len(trial), bool)
    for time in range(1, paths.shape[1]):
        read = np.where(gap >= 0, 1, -1)
        read = sense(time - 1, target, trial, read) if sense else read
        matched = (np.sign(move) == read).all(axis=1)
        recalling, searching = (
            np.flatnonzero(under_way & matched),
            np.flatnonzero(under_way & ~matched),
        )
        order = np.concatenate([recalling, searching])
        if not len(order):
            break
        target, trial, position, gap, states = (
            a[order] for a in (target, trial, position, gap, states)
        )
        fields, split = np.empty_like(states), len(recalling)
        np.matmul(states[:split], full, out=fields[:split])
        np.matmul(states[split:], sparse_at(time), out=fields[split:])
        # Half a weight's unit sends a field of zero to +1.
        states = np.sign(np.add(fields, np.float32(2**-16), out=fields), out=states)
        move = moves(states)
        position = position + move
        before, gap = gap, paths[target, time] - position
        run = gap - before
        length = (run * run).sum(axis=1)
        share = np.clip(-(before * run).sum(axis=1) / np.where(length, length, 1), 0, 1)
        closest = before + share[:, None] * run
        under_way = (closest * closest).sum(axis=1) > (radius * units) ** 2
        times[target[~under_way], trial[~under_way]] = time
    return times
