"""Each stage's time and memory, from Snakemake's benchmark files."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd


def job_timings(benchmarks: Path, jobs: Iterable[str]) -> pd.DataFrame:
    """Seconds and peak MB of those jobs that have a benchmark file. Memory may be missing."""
    rows = []
    for job in jobs:
        path = benchmarks / f"{job}.tsv"
        if path.exists() and path.stat().st_size:
            measured = pd.read_csv(path, sep="\t", na_values="-")
            rows.append((job, job.partition("/")[0], measured.s.max(), measured.max_rss.max()))
    return pd.DataFrame(rows, columns=["job", "stage", "seconds", "peak_mb"])


def stage_timings(jobs: pd.DataFrame) -> pd.DataFrame:
    """One row a stage, the slowest first."""
    stages = jobs.groupby("stage").agg(
        jobs=("job", "size"),
        seconds=("seconds", "sum"),
        longest=("seconds", "max"),
        peak_mb=("peak_mb", "max"),
    )
    return stages.sort_values("seconds", ascending=False)
