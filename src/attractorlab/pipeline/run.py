"""One run of the workflow, as the Snakefile sees it."""

import fcntl
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import IO, Any

import psutil

from attractorlab.checks.errors import InputError
from attractorlab.config.schema import Config
from attractorlab.pipeline import freshness
from attractorlab.pipeline.messages import failure_lines, verdict_line
from attractorlab.pipeline.plan import BRIEF, Job, Plan, Rule
from attractorlab.pipeline.receipts import KEY_SUFFIX, KEYS, RECEIPT_SUFFIX, Receipt


@contextmanager
def plain_errors() -> Iterator[None]:
    """End on bad input with its message alone. Snakemake adds a traceback to any exception."""
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"attractorlab: {error}")


def _lock(path: Path) -> IO[str]:
    """Held until the process ends, however it ends, so it never needs removing by hand."""
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("a")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        folder = path.parent.parent.resolve()
        raise InputError(f"another run is at work in {folder}; wait for it, or stop it") from None
    return file


class Run:
    def __init__(self, config: Config, plan: Plan) -> None:
        # Absolute, since Snakemake returns to the first working folder before the closing lines.
        self.config, self.plan, self.results = config, plan, config.results.absolute()
        self.rules = plan.wanted(dict(config.studies))
        self.jobs = [job for rule in self.rules for job in rule.jobs.values()]
        self._published = [o for job in self.jobs if job.is_published for o in job.outputs]
        self.began, self.failed = time.time(), False
        self._locks: list[IO[str]] = []

    @property
    def targets(self) -> list[str]:
        return list(map(self.path, self._published))

    def path(self, *parts: str) -> str:
        return str(self.config.results.joinpath(*parts))

    def side_file(self, rule: Rule, folder: str, suffix: str) -> str:
        """The pattern of a file that each job of the rule has."""
        return self.path(folder, rule.name + ("/{part}" if rule.is_split else "") + suffix)

    def key(self, rule: Rule) -> str:
        return self.side_file(rule, KEYS, KEY_SUFFIX)

    def outputs(self, rule: Rule) -> list[str]:
        return [*map(self.path, rule.outputs), self.side_file(rule, KEYS, RECEIPT_SUFFIX)]

    def job(self, rule: Rule, wildcards: Any) -> Job:
        return rule.jobs[wildcards.get("part", "")]

    def inputs(self, job: Job) -> list[str]:
        return [self.path(output) for needed in job.needs for output in needed.outputs]

    def is_small(self, rule: Rule) -> bool:
        """Whether its jobs only gather, judge or draw, so that a scheduler would cost more."""
        return all(job.seconds <= BRIEF and job.mem_mb < 1000 for job in rule.jobs.values())

    @cached_property
    def priorities(self) -> dict[Job, int]:
        """The seconds from a job's start to the run's end, so that long chains start first."""
        consumers: dict[Job, list[Job]] = {job: [] for job in self.jobs}
        for job in self.jobs:
            for needed in job.needs:
                consumers[needed].append(job)

        @cache
        def remaining(job: Job) -> float:
            return job.seconds + max(map(remaining, consumers[job]), default=0)

        return {job: round(remaining(job)) for job in self.jobs}

    def prepare(self) -> None:
        """Take the folder, and mark what is out of date."""
        self._locks = [
            _lock(Path(".snakemake", "attractorlab.lock")),
            _lock(self.results / KEYS / "lock"),
        ]
        freshness.refresh(self.jobs, self.results)

    def check_memory(self, limit_mb: int | None) -> int:
        """Refuse a job that cannot fit in ``limit_mb`` or in this machine, and return that room."""
        room = limit_mb or psutil.virtual_memory().total // 10**6
        largest = max(self.jobs, key=lambda job: job.mem_mb)
        if largest.mem_mb > room:
            raise InputError(
                f"this config needs about {largest.mem_mb / 1000:,.1f} GB of memory for the job "
                f"{largest.name}, and there are {room / 1000:,.1f} GB: make it smaller, or use a "
                "cluster"
            )
        return room

    def start(self) -> None:
        freshness.remove_drafts(self.results)

    def finish(self) -> None:
        """Tidy up and print the closing lines: why jobs failed, or the verdicts and the report."""
        unfinished = [job for job in self.jobs if not self._is_done(job)]
        if self.failed:
            logs = (self.results / freshness.LOGS / f"{job.name}.log" for job in unfinished)
            fresh = (log for log in logs if log.exists() and log.stat().st_mtime >= self.began)
            print("", *failure_lines(fresh), sep="\n", file=sys.stderr)
        elif not unfinished and all((self.results / name).exists() for name in self._published):
            if moved := freshness.set_aside_leftovers(self.plan, self.jobs, self.results):
                print(
                    f"Moved {len(moved)} files of an earlier config to "
                    f"{self.results / freshness.OUTDATED}."
                )
            print(verdict_line(self.results / "claims.csv", self.config.note))
            print(f"Report: {self.results / 'report.html'}")

    def _is_done(self, job: Job) -> bool:
        receipt = Receipt.read(self.results / KEYS / f"{job.name}{RECEIPT_SUFFIX}")
        return receipt.key_digest == job.digest
