"""Deciding what is out of date by content, and telling Snakemake through file times.

Snakemake goes by times and by its own records, and a copied folder, a touched file or a deleted
``.snakemake`` upsets both. So before each run every job's receipt is checked against its key.
A job that is out of date gets a receipt older than its key, which Snakemake must rebuild. One that
is current gets outputs no older than its inputs, which Snakemake leaves alone.
"""

import os
import shutil
import time
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from attractorlab.pipeline.plan import CACHE, Job
from attractorlab.pipeline.receipts import KEY_SUFFIX, KEYS, RECEIPT_SUFFIX, Receipt

BENCHMARKS, LOGS, OUTDATED = "benchmarks", "logs", "outdated"
_SECOND = 10**9
_STALE_TIME, _KEY_TIME = 10**9 * _SECOND, (10**9 + 60) * _SECOND  # both in 2001


def _write_key(job: Job, results: Path) -> None:
    path = results / KEYS / f"{job.name}{KEY_SUFFIX}"
    if not path.exists() or path.read_bytes() != job.key.encode():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(job.key.encode())
    if path.stat().st_mtime_ns != _KEY_TIME:
        os.utime(path, ns=(_KEY_TIME, _KEY_TIME))


def refresh(jobs: Iterable[Job], results: Path) -> None:
    """Write the jobs' keys, and set the times that make Snakemake rerun just the stale ones."""
    now = time.time_ns()

    @cache
    def settle(job: Job) -> int:
        """The time that the outputs of the job's consumers must not precede."""
        _write_key(job, results)
        earliest = max([_KEY_TIME, *map(settle, job.needs)])
        receipt = results / KEYS / f"{job.name}{RECEIPT_SUFFIX}"
        if not Receipt.read(receipt).vouches_for(job.digest, results):
            receipt.touch()
            os.utime(receipt, ns=(_STALE_TIME, _STALE_TIME))
            return earliest
        made = [
            receipt,
            results / BENCHMARKS / f"{job.name}.tsv",
            *(results / o for o in job.outputs),
        ]
        present = list(filter(Path.exists, made))
        for path in present:
            if not earliest <= path.stat().st_mtime_ns <= now:
                os.utime(path, ns=(now, now))
        return max(path.stat().st_mtime_ns for path in present)

    for job in jobs:
        settle(job)


def set_aside_leftovers(planned: Iterable[Job], wanted: Iterable[Job], results: Path) -> list[str]:
    """Move results that this config neither makes nor agrees with to ``outdated/``, and list them.

    The results of a study that is merely switched off stay, for as long as they are current.
    """
    jobs, remade = {job.name: job for job in planned}, {o for job in wanted for o in job.outputs}
    moved = []
    for path in sorted((results / KEYS).rglob(f"*{RECEIPT_SUFFIX}")):
        receipt, job = (
            Receipt.read(path),
            jobs.get(str(path.relative_to(results / KEYS).with_suffix(""))),
        )
        left = [o for o in receipt.outputs if o not in remade and not o.startswith(CACHE)]
        if left and not (job and job.digest == receipt.key_digest):
            for name in filter(lambda name: (results / name).exists(), left):
                os.renames(results / name, results / OUTDATED / name)
                moved.append(name)
    return moved


def remove_drafts(results: Path) -> None:
    """Remove what killed jobs were writing."""
    for folder in list(results.rglob(".writing-*")):
        shutil.rmtree(folder, ignore_errors=True)
