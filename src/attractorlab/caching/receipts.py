"""Receipts: the key that a finished job ran under, and exactly what it read and wrote."""

import json
import os
import time
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from attractorlab.caching.keys import digest, file_digest

RECEIPTS, SUFFIX = ".keys", ".done"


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
        self.inputs = {os.path.relpath(path, results): file_digest(path) for path in inputs}
        for path, content in outputs.items():
            name = os.path.relpath(path, results)
            self.outputs[name] = file_digest(content)
            self.shapes[name] = (content.stat().st_size, opening(content))
        self.finished = time.time()

    def write(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(asdict(self), indent=1))
