"""Receipts: which key a finished job ran under, and exactly what it wrote."""

import hashlib
import json
from pathlib import Path
from typing import NamedTuple

KEYS = ".keys"
KEY_SUFFIX, RECEIPT_SUFFIX = ".json", ".done"


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


class Receipt(NamedTuple):
    key_digest: str
    outputs: dict[str, str]  # each output's path under the results, and its content's digest

    @classmethod
    def read(cls, path: Path) -> "Receipt":
        """One that is missing or damaged vouches for nothing."""
        try:
            return cls(**json.loads(path.read_bytes()))
        except (OSError, ValueError, TypeError):
            return cls("", {})

    def write(self, path: Path) -> None:
        path.write_text(json.dumps(self._asdict(), indent=1))

    def vouches_for(self, key_digest: str, results: Path) -> bool:
        """Whether the job ran under that key, and its remaining outputs are as it left them."""
        present = {
            results / name: digest
            for name, digest in self.outputs.items()
            if (results / name).exists()
        }
        return key_digest == self.key_digest and all(
            file_digest(p) == d for p, d in present.items()
        )
