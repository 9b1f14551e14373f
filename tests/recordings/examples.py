"""Labelled signals for the classifier's tests."""

from functools import cache

import numpy as np
from scipy.signal import lfilter

import attractorlab as al

SYSTEMS = ("B", "F", "J", "N")


@cache
def signal(system):
    return al.sprott(system, 40_000)


def sections(first, count, length=500, systems=SYSTEMS):
    """``count`` sections of each system from number ``first`` on, and their labels."""
    X = [signal(s)[: (first + count) * length].reshape(-1, length)[first:] for s in systems]
    return np.vstack(X), np.repeat(systems, count)


def coloured_noise(seed, memory, length):
    return lfilter([1], [1, -memory], np.random.default_rng(seed).normal(size=length))


def machines(count):
    """Six recordings of each machine, which hums at a pitch of its own."""
    pitches = np.random.default_rng(0).permutation(np.linspace(0.3, 2.8, count))
    groups = np.tile(np.arange(count), 6)
    hums = 2 * np.sin(np.outer(pitches[groups], np.arange(400)))
    return hums + [coloured_noise(seed, 0, 400) for seed in range(len(groups))], groups
