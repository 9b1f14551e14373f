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
