"""The results folder: its lock, and the receipts that say what is current and what is ours.

A receipt holds the key that a finished job ran under, and exactly what it read and wrote.
"""

import atexit
import errno
import json
import os
import shutil
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from itertools import count
from pathlib import Path
from typing import Any, Self

from filelock import AcquireReturnProxy, FileLock, SoftFileLock, Timeout

from attractorlab.caching.identity import file_digest, present_digest
from attractorlab.caching.keys import digest
from attractorlab.caching.opened_files import are_unchanged
from attractorlab.checks.errors import InputError

RECEIPTS, SUFFIX = ".keys", ".done"
OUTDATED = "outdated"
_INTERMEDIATES = "cache/"
_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


# Locks


def locked(path: Path, timeout: float = -1) -> AcquireReturnProxy:
    """Take the lock, for use in a ``with`` block. Raises ``filelock.Timeout`` if it stays held."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        return FileLock(path, fallback_to_soft=False).acquire(timeout)
    except OSError as error:
        if error.errno not in _NO_FLOCK:
            raise
    # Some cluster file systems have no flock. A soft lock names its process, and ends with it.
    return SoftFileLock(f"{path}.soft").acquire(timeout)


# Cached, since Snakemake reads a module again for each ``use rule`` of the importing workflow.
@cache
def occupy(results: Path, is_local: bool) -> bool:
    """Hold the folder until the process ends. True if a local run was killed in it.

    A local run's jobs end with it, so what it had locked is free again. A cluster's jobs go on.
    """
    held = ExitStack()
    try:
        held.enter_context(locked(results / RECEIPTS / "lock", timeout=0))
    except Timeout:
        raise InputError(f"another run is at work in {results}; wait for it, or stop it") from None
    atexit.register(held.close)
    running = results / RECEIPTS / "running-locally"
    was_killed = running.exists()
    running.unlink(missing_ok=True)
    if is_local:
        running.touch()
        held.callback(running.unlink, missing_ok=True)
    return was_killed


# Receipts


def receipt_path(results: Path, job: str) -> Path:
    return results / RECEIPTS / f"{job}{SUFFIX}"


def opening(path: Path) -> str:
    """The first bytes of a file, by which it is known again after it was cut short."""
    with path.open("rb") as file:
        return file.read(128).hex()


@dataclass
class Receipt:
    """Files are named relative to the results folder, which can therefore be moved."""

    key_digest: str = ""
    outputs: dict[str, str] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)
    shapes: dict[str, tuple[int, str]] = field(default_factory=dict)  # size and opening
    opened: dict[str, str] = field(default_factory=dict)  # by a user's function; see opened_files
    rule: str = ""
    wildcards: dict[str, str] = field(default_factory=dict)
    finished: float = 0

    @classmethod
    def read(cls, path: Path) -> Self:
        """One that is missing or damaged vouches for nothing."""
        try:
            return cls(**json.loads(path.read_bytes()))
        except (OSError, ValueError, TypeError):
            return cls()

    @classmethod
    def of(cls, job: Mapping[str, Any]) -> Self:
        """For a job as its key file describes it."""
        return cls(digest(job["key"]), rule=job["rule"], wildcards=job["wildcards"])

    def record(self, results: Path, inputs: Iterable[Path], outputs: Mapping[Path, Path]) -> None:
        """``outputs`` maps each output to the file that holds its content now."""
        self.inputs = {
            os.path.relpath(path, results): present_digest(path.absolute()) for path in inputs
        }
        for path, content in outputs.items():
            name = os.path.relpath(path, results)
            self.outputs[name] = file_digest(content)
            self.shapes[name] = (content.stat().st_size, opening(content))
        self.finished = time.time()

    def write(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(asdict(self), indent=1))


class ResultsFolder:
    """A view of the folder at one moment. Files are named relative to it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._digest = cache(lambda name: file_digest(path / name))

    @cached_property
    def receipts(self) -> dict[str, Receipt]:
        """By job, the earliest first."""
        root = self.path / RECEIPTS
        receipts = {
            str(path.relative_to(root)).removesuffix(SUFFIX): Receipt.read(path)
            for path in root.rglob(f"*{SUFFIX}")
        }
        return dict(sorted(receipts.items(), key=lambda item: item[1].finished))

    @cached_property
    def _maker(self) -> dict[str, str]:
        """The job that last wrote each file."""
        return {name: job for job, receipt in self.receipts.items() for name in receipt.outputs}

    def _recorded(self, name: str) -> str | None:
        return self.receipts[self._maker[name]].outputs[name] if name in self._maker else None

    def _content(self, name: str) -> str | None:
        """A file's digest or, for a deleted intermediate, the one that it would have again."""
        return self._digest(name) if (self.path / name).is_file() else self._recorded(name)

    def is_ours(self, name: str) -> bool:
        """Whether the file is there, exactly as one of our jobs wrote it."""
        return (self.path / name).is_file() and self._digest(name) == self._recorded(name)

    def vouches_for(self, job: str, key_digest: str) -> bool:
        """Whether the job ran under that key, and what it read and wrote is still the same."""
        receipt = self.receipts.get(job, Receipt())
        files = receipt.outputs | receipt.inputs
        return (
            receipt.key_digest == key_digest
            and all(self._content(name) == recorded for name, recorded in files.items())
            and are_unchanged(receipt.opened)
        )

    def _is_damaged(self, name: str) -> bool:
        if name not in self._maker or not (self.path / name).is_file():
            return False
        size, began = self.receipts[self._maker[name]].shapes.get(name, (-1, ""))
        path = self.path / name
        return path.stat().st_size <= size and began.startswith(opening(path))

    def make_room(self, job: str, outputs: Iterable[str], logs: Iterable[str]) -> None:
        """Refuse to run a job over someone else's file. A damaged one of ours is copied first."""
        present = [name for name in outputs if os.path.lexists(self.path / name)]
        changed = [name for name in present if not self.is_ours(name)]
        foreign = [name for name in changed if not self._is_damaged(name)]
        if job not in self.receipts:
            foreign += [name for name in logs if os.path.lexists(self.path / name)]
        if foreign:
            raise InputError(
                f"{self.path / foreign[0]} is in the way of a result. It is not a file as this "
                "workflow wrote it, so it is left alone: move it, or choose other `results`"
            )
        for name in changed:
            shutil.copy(self.path / name, self._place_aside(name))
        if job not in self.receipts:
            # An empty receipt says that the job's log is ours, even if the job fails.
            Receipt().write(receipt_path(self.path, job))

    def _place_aside(self, name: str) -> Path:
        wanted = self.path / OUTDATED / name
        names = (wanted.with_stem(f"{wanted.stem}-{n}") if n > 1 else wanted for n in count(1))
        wanted.parent.mkdir(parents=True, exist_ok=True)
        return next(path for path in names if not os.path.lexists(path))

    def jobs_behind(self, names: Iterable[str]) -> dict[str, Receipt]:
        """The jobs that wrote these files, and all those before them."""
        jobs: dict[str, Receipt] = {}
        waiting = list(names)
        while waiting:
            if (job := self._maker.get(waiting.pop())) and job not in jobs:
                jobs[job] = self.receipts[job]
                waiting += jobs[job].inputs
        return jobs

    def out_of_date(self, key_digest: Callable[[Receipt], str | None]) -> set[str]:
        """The files whose jobs, or any job before them, would now be asked something else."""

        @cache
        def is_current(job: str) -> bool:
            receipt = self.receipts[job]
            before = (self._maker[name] for name in receipt.inputs if name in self._maker)
            return self.vouches_for(job, key_digest(receipt) or "none") and all(
                map(is_current, before)
            )

        return {name for name, job in self._maker.items() if not is_current(job)}

    def set_aside(self, names: Iterable[str]) -> int:
        """Move those that are our own published results to ``outdated/``, and count them."""
        moved = [n for n in names if not n.startswith(_INTERMEDIATES) and self.is_ours(n)]
        for name in moved:
            (self.path / name).rename(self._place_aside(name))
        return len(moved)

    def touch_if_copied(self) -> None:
        """Touch results that a copy has left older than their inputs, or dated in the future.

        Without its records Snakemake goes by times alone, and would compute them again.
        """

        def times(names: Iterable[str]) -> dict[str, float]:
            return {n: (self.path / n).stat().st_mtime for n in names if (self.path / n).exists()}

        for job, receipt in self.receipts.items():
            earliest = max(times(receipt.inputs).values(), default=0)
            for name, written in times([*receipt.outputs, f"benchmarks/{job}.tsv"]).items():
                in_order = earliest <= written <= time.time()
                if not in_order and (name not in receipt.outputs or self.is_ours(name)):
                    (self.path / name).touch()
