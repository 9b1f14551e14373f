"""Each feature through each interface, from the start of its process to the end, on two cores.

Kernels come from the disk's cache, but for the rows on the first call after an install.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from shlex import quote
from textwrap import dedent

from benchmarks.compare import Row
from benchmarks.feature_calls import COMMANDS, PYTHON, SIZES, WORKFLOW
from benchmarks.processes import cost_of

REPO = Path(__file__).parents[1]
COMPILING = ("command: fit", "command: changes", "Python: chase and draw_chase")


def measured(command, folder, **variables):
    variables["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    variables |= {"PYTHONPATH": str(REPO), "OMP_NUM_THREADS": "2"}
    return cost_of(command, shell=True, cwd=folder, env=os.environ | variables)


def commands_for(size, folder):
    """Each feature's name and shell command."""
    for name, words in COMMANDS.items():
        yield f"command: {name}", f"attractorlab {words}"
    for name, code in PYTHON.items():
        with suppress(KeyError):
            script = f"import attractorlab as al; {code.format(**size)}"
            yield f"Python: {name}", f"python -c {quote(script)}"
    snakemake = f"snakemake --snakefile {quote(str(REPO))}/Snakefile --cores 2"
    for number, (name, (target, changes)) in enumerate(WORKFLOW.items()):
        with suppress(KeyError):
            changes = dedent(changes).format(examples=REPO / "examples", **size)
            overlay = f"results: results_{number}\n{changes}"
            (folder / f"{number}.yaml").write_text(overlay)
            yield f"workflow: {name}", f"{snakemake} {target} --configfile {number}.yaml"
            last = f"results_{number}"
    yield "command: diff", f"attractorlab diff {last} {last}"


def _row(work, size, cost):
    return Row(work, size, f"{cost.wall:.1f} s, {cost.peak_mb:.0f} MB", "", "", "", True)


def rows() -> Iterator[Row]:
    for name, size in SIZES.items():
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            measured(f"python -m benchmarks.feature_inputs {name}", folder)
            for work, command in commands_for(size, folder):
                if name == "small" and work in COMPILING:
                    first = measured(command, folder, NUMBA_CACHE_DIR=str(folder / work))
                    yield _row(work, "small, after an install", first)
                    measured(command, folder)
                yield _row(work, name, measured(command, folder))
