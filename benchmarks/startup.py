"""How long the package and its command take to start."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.compare import Row


def wall_time(*words, **options):
    start = time.perf_counter()
    subprocess.run(words, check=True, capture_output=True, **options)
    return time.perf_counter() - start


def limit_row(work, seconds, limit):
    return Row(work, "", f"{seconds:.3g} s", "", "", f"{limit:g} s", seconds <= limit)


def rows() -> Iterator[Row]:
    for work, words in {
        "import attractorlab": (sys.executable, "-c", "import attractorlab"),
        "attractorlab --help": (Path(sys.executable).with_name("attractorlab"), "--help"),
    }.items():
        yield limit_row(work, min(wall_time(*words) for _ in range(3)), 0.3)
