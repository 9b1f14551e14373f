# Before and after a run. A workflow that imports this one has its own.

import csv
from collections import Counter

import psutil
from snakemake.utils import available_cpu_count

from attractorlab.caching.results_folder import OUTDATED, ResultsFolder

# A bare `snakemake` takes every core. A profile cannot say so without capping a cluster too.
limits = workflow.resource_settings
if not is_imported and limits.cores is None and limits.nodes is None:
    limits.cores = available_cpu_count()
    workflow.register_resource("_cores", limits.cores)


def keep_within_memory(jobs):
    """Run jobs side by side only while they fit, and refuse one that never could."""
    room = limits.resources.get("mem_mb").value or psutil.virtual_memory().total // 10**6
    largest = max(jobs, key=lambda job: job.resources.get("peak_mb", 0))
    if (needed := largest.resources.get("peak_mb", 0)) > room:
        raise InputError(
            f"this config needs about {needed / 1000:,.1f} GB of memory for the job "
            f"{largest.name}, and there are {room / 1000:,.1f} GB: make it smaller, or use a cluster"
        )
    workflow.register_resource("mem_mb", room)


def closing_lines():
    """After a whole run: set aside what an earlier config made, and count the verdicts."""
    folder = ResultsFolder(cfg.results)
    if workflow.touch or not folder.is_ours("report.html"):
        return
    if "report.html" in (stale := folder.out_of_date(present_key_digest)):
        return
    if moved := folder.set_aside(stale):
        yield f"Moved {moved} files of an earlier config to {cfg.results / OUTDATED}."
    if (claims := cfg.results / "claims.csv").exists():
        rows = csv.DictReader(claims.read_text(encoding="utf-8").splitlines())
        count = Counter(row["verdict"] for row in rows)
        yield (
            f"{count.total()} claims: {count['holds']} hold, {count['fails']} fail, "
            f"{count['depends']} depend on a reading, {count['inconclusive']} inconclusive."
            + (f" {cfg.note}." if cfg.note else "")
        )
    yield f"Report: {cfg.results.absolute() / 'report.html'}"


onstart:
    waiting = list(workflow.dag.needrun_jobs())
    if workflow.local_exec:
        with plain_errors():
            keep_within_memory(waiting)
        # The default limit on starts never binds here, but its timer delays the exit by a second.
        starts = workflow.scheduler.job_rate_limiter
        if starts and (starts.max_jobs, starts.timespan) == (100, 1):
            workflow.scheduler.job_rate_limiter = None
    seconds = {job.jobid: job.resources.get("seconds", 1) for job in waiting}
    logger.info(
        f"About {sum(seconds.values()):,.0f} s of work for one core.",
        extra=dict(expected_seconds=seconds),
    )


onsuccess:
    for line in closing_lines():
        logger.info(line, extra=dict(is_closing=True))
