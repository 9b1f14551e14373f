"""Random streams keyed by what they are for, never by the order of work."""

import hashlib

import numpy as np

from attractorlab.checks.errors import InputError


def stream(seed: int, *purpose: str | int) -> np.random.Generator:
    """The generator for one purpose, such as ``stream(seed, "noise", system, section)``."""
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"seed must be a whole number, 0 or more, not {seed!r}")
    digest = hashlib.sha256("\0".join(map(str, purpose)).encode()).digest()
    key = np.frombuffer(digest[:16], "<u4").tolist()
    return np.random.default_rng(np.random.SeedSequence(int(seed), spawn_key=key))
