"""How long the package and its command take to start."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.compare import Row
from benchmarks.processes import cost_of


def limit_row(work, seconds, limit):
    return Row(work, "", f"{seconds:.3g} s", "", "", f"{limit:g} s", seconds <= limit)


def rows() -> Iterator[Row]:
    for work, words in {
        "import attractorlab": (sys.executable, "-c", "import attractorlab"),
        "attractorlab --help": (Path(sys.executable).with_name("attractorlab"), "--help"),
    }.items():
        yield limit_row(work, min(cost_of(*words).wall for _ in range(3)), 0.3)
