"""One run at a time in a results folder."""

import atexit
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from filelock import Timeout

from attractorlab.caching.locks import locked
from attractorlab.caching.receipts import RECEIPTS
from attractorlab.checks.errors import InputError


# Cached, since Snakemake reads a module again for each ``use rule`` of the importing workflow.
@cache
def occupy(results: Path, is_local: bool) -> bool:
    """Hold the folder until the process ends. True if a local run was killed in it.

    A local run's jobs end with it, so what it had locked is free again. A cluster's jobs go on.
    """
    held = ExitStack()
    try:
        held.enter_context(locked(results / RECEIPTS / "lock", timeout=0))
    except Timeout:
        raise InputError(f"another run is at work in {results}; wait for it, or stop it") from None
    atexit.register(held.close)
    running = results / RECEIPTS / "running-locally"
    was_killed = running.exists()
    running.unlink(missing_ok=True)
    if is_local:
        running.touch()
        held.callback(running.unlink, missing_ok=True)
    return was_killed
