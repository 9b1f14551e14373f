"""The last lines that a run prints."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

FAILED = "Failed: "


def failure_lines(logs: Iterable[Path]) -> Iterator[str]:
    """Why each of these unfinished jobs failed, from its log."""
    for log in logs:
        lines = log.read_text(errors="replace").splitlines()
        unsaid = (
            f"{FAILED}a job ended without a reason: it was killed, or ran out of memory or disk"
        )
        yield next((line for line in reversed(lines) if line.startswith(FAILED)), unsaid)
        yield f"  log: {log}"


def verdict_line(claims: Path, note: str) -> str:
    with claims.open(encoding="utf-8", newline="") as file:
        verdicts = Counter(row["verdict"] for row in csv.DictReader(file))
    wording = {
        "holds": "hold",
        "fails": "fail",
        "depends": "depend on a reading",
        "inconclusive": "inconclusive",
    }
    counts = ", ".join(f"{verdicts[verdict]} {words}" for verdict, words in wording.items())
    return f"{verdicts.total()} claims: {counts}." + (f" {note}." if note else "")
