"""The whole run at the papers' scale, on two cores and on one, and where its time goes."""

import heapq
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from attractorlab.report.timings import job_timings, stage_timings
from benchmarks.compare import Row
from benchmarks.startup import limit_row, wall_time

REPO = Path(__file__).parents[1]


def run(folder, cores):
    return wall_time(
        sys.executable, "-m", "snakemake", "--cores", str(cores), "--directory", folder, cwd=REPO
    )


def finished_jobs(results):
    """Each job's measured time and memory, and the jobs that it waits for."""
    keys = {
        str(p.relative_to(results / ".keys").with_suffix("")): p.read_text()
        for p in (results / ".keys").rglob("*.json")
    }
    made = {name: json.loads(key)["outputs"][0] for name, key in keys.items()}
    needs = {
        name: {o for o in keys if o != name and f'"{made[o]}"' in key} for name, key in keys.items()
    }
    return job_timings(results / "benchmarks", keys).set_index("job", drop=False), needs


def estimated_wall_time(seconds, needs, cores, overhead):
    """Simulate a scheduler that starts the longest ready job whenever a core is free."""
    waiting, running, done, now = sorted(needs, key=seconds.get, reverse=True), [], set(), 0.0
    while waiting or running:
        for job in [job for job in waiting if needs[job] <= done][: cores - len(running)]:
            waiting.remove(job)
            heapq.heappush(running, (now + seconds[job] + overhead, job))
        now, job = heapq.heappop(running)
        done.add(job)
    return now


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as two, tempfile.TemporaryDirectory() as one:
        parallel = run(two, 2)
        yield limit_row("make paper, two cores", parallel, 600)
        yield limit_row("a run with nothing to do", min(run(two, 2) for _ in range(3)), 3)
        jobs, needs = finished_jobs(Path(two, "results"))
        Path(two, "results/figures/li_nara/fig11.png").unlink()
        yield limit_row("one figure redrawn, and the report", run(two, 2), 10)
        peak = jobs.peak_mb.max()
        yield Row("largest job", "", f"{peak:.0f} MB", "", "", "2,000 MB", peak <= 2000)
        for stage in stage_timings(jobs.reset_index(drop=True)).head(8).itertuples():
            yield Row(
                f"stage {stage.Index}, {stage.jobs} jobs",
                "",
                f"{stage.seconds:.0f} s",
                "",
                f"{stage.seconds / jobs.seconds.sum():.0%}",
                "",
                True,
            )
        for cores in (16, 128):
            estimate = estimated_wall_time(jobs.seconds.to_dict(), needs, cores, overhead=5)
            yield Row(
                f"estimate for {cores} cores, 5 s more a job",
                "",
                f"{estimate:.0f} s",
                "",
                "",
                "",
                True,
            )
        serial = run(one, 1)
        yield Row(
            "make paper, two cores",
            "one core",
            f"{parallel:.0f} s",
            f"{serial:.0f} s",
            f"{serial / parallel:.2f}×",
            "1.8×",
            serial >= 1.8 * parallel,
        )
