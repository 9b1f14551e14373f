"""Each stage's time and memory, from the receipts and Snakemake's benchmark files."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from attractorlab.caching.results_folder import ResultsFolder


def job_timings(results: Path, files: Iterable[str]) -> pd.DataFrame:
    """The jobs that led to these files, and have a benchmark file. Memory may be missing."""
    rows = []
    for job, receipt in ResultsFolder(results).jobs_behind(files).items():
        path = results / f"benchmarks/{job}.tsv"
        if path.exists() and path.stat().st_size:
            measured = pd.read_csv(path, sep="\t", na_values="-")
            seconds, peak = measured.s.max(), measured.max_rss.max()
            rows.append((job, receipt.rule, seconds, peak, receipt.finished))
    return pd.DataFrame(rows, columns=["job", "rule", "seconds", "peak_mb", "finished"])


def wall_seconds(jobs: pd.DataFrame) -> float:
    """The time during which any job ran."""
    jobs = jobs.assign(began=jobs.finished - jobs.seconds).sort_values("began")
    busy_until = jobs.finished.cummax().shift().fillna(0)
    return float((jobs.finished - jobs.began.clip(lower=busy_until)).clip(lower=0).sum())


def stage_timings(jobs: pd.DataFrame, words: Mapping[str, str]) -> pd.DataFrame:
    """One row a rule, the slowest first. ``words`` says what each rule does."""
    stages = jobs.groupby("rule").agg(
        jobs=("job", "size"), seconds=("seconds", "sum"), peak_mb=("peak_mb", "max")
    )
    stages["words"] = [words.get(rule, rule) for rule in stages.index]
    return stages.sort_values("seconds", ascending=False)
