"""What a command costs in a process of its own."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


class Cost(NamedTuple):
    wall: float
    cpu: float  # seconds, with those of its children
    peak_mb: float  # of its largest process, and never less than the caller's


def cost_of(*words, **options) -> Cost:
    """``options`` are Popen's. A command that fails is an error."""
    with tempfile.TemporaryFile("w+") as printed:
        start = time.perf_counter()
        process = subprocess.Popen(words, stdout=printed, stderr=printed, **options)
        _, status, used = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        if process.returncode:
            printed.seek(0)
            raise RuntimeError(f"{words[:3]} failed: {printed.read()[-2000:]}")
    peak_mb = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Cost(wall, used.ru_utime + used.ru_stime, peak_mb)
