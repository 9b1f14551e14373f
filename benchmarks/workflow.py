"""Whole runs with no kernel compiled yet, beside an earlier version's, and where their time goes.

ATTRACTORLAB_RELEASED names a checkout of that version, with its own .venv.
"""

import json
import os
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import pandas as pd

from benchmarks.compare import Row, speed_row
from benchmarks.processes import cost_of
from benchmarks.startup import limit_row

REPO = Path(__file__).parents[1]


def fresh_clone(folder):
    """Of the last commit, installed as a user would: the tests' libraries slow each job's start."""
    cost_of("git", "clone", REPO, folder)
    cost_of("make", ".venv/installed", cwd=folder)
    return folder


def run(checkout, folder, *overlays):
    """The cost of what `make` runs, on two cores."""
    words = [checkout / ".venv/bin/python", "-m", "snakemake", "--cores", "2"]
    words += ["--directory", folder, *(["--configfile", *overlays] if overlays else [])]
    caches = {"NUMBA_CACHE_DIR": str(folder / "kernels"), "PYTHONDONTWRITEBYTECODE": ""}
    return cost_of(*words, cwd=checkout, env=os.environ | caches)


def measured_jobs(results):
    """Each job's time and memory, and the jobs whose files it read."""
    receipts = {
        str(path.relative_to(results / ".keys")).removesuffix(".done"): path
        for path in (results / ".keys").rglob("*.done")
    }
    maker = {
        name: job
        for job, path in receipts.items()
        for name in json.loads(path.read_text())["outputs"]
    }
    rows = []
    for job, path in receipts.items():
        needs = {maker[name] for name in json.loads(path.read_text())["inputs"] if name in maker}
        measured = pd.read_csv(results / f"benchmarks/{job}.tsv", sep="\t", na_values="-")
        rows.append((job, job.partition("/")[0], measured.s[0], measured.max_rss[0], needs))
    return pd.DataFrame(rows, columns=["job", "rule", "seconds", "peak_mb", "needs"]).set_index(
        "job"
    )


def longest_chain(jobs):
    @cache
    def finished_at(job):
        return jobs.seconds[job] + max(map(finished_at, jobs.needs[job]), default=0)

    return max(map(finished_at, jobs.index))


def timed(checkout, folder):
    quick = run(checkout, folder / "quick", checkout / "workflow/configs/quick.yaml")
    paper = run(checkout, folder)
    jobs = measured_jobs(folder / "results")
    return jobs, {
        "make quick": quick.wall,
        "make paper": paper.wall,
        "make paper, CPU time": paper.cpu,
        "its longest chain of jobs": longest_chain(jobs),
    }


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        clone, theirs = fresh_clone(Path(folder, "clone")), Path(folder, "theirs")
        # ATTRACTORLAB_KEEP names a new folder in which to keep our results.
        ours = Path(os.environ.get("ATTRACTORLAB_KEEP", f"{folder}/ours"))
        jobs, times = timed(clone, ours)
        if released := os.environ.get("ATTRACTORLAB_RELEASED"):
            for work, seconds in timed(Path(released), theirs)[1].items():
                yield speed_row(work, "the earlier version", times[work], seconds, 1 / 1.1, "s")
        else:
            yield from (Row(work, "", f"{s:.3g} s", "", "", "", True) for work, s in times.items())
        yield limit_row("a run with nothing to do", min(run(clone, ours).wall for _ in range(3)), 3)
        command = clone / ".venv/bin/attractorlab"
        for words in (["verify", "results"], ["diff", "results", "results"]):
            seconds = cost_of(command, *words, cwd=ours).wall
            yield Row(f"attractorlab {words[0]}", "", f"{seconds:.3g} s", "", "", "", True)
    peak = jobs.peak_mb.max()
    yield Row("largest job", "", f"{peak:.0f} MB", "", "", "2,000 MB", peak <= 2000)
    for rule, seconds in jobs.groupby("rule").seconds.sum().nlargest(8).items():
        share = f"{seconds / jobs.seconds.sum():.0%}"
        yield Row(f"rule {rule}", "", f"{seconds:.0f} s", "", share, "", True)
