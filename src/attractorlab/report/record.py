"""run.json, the record of a run: its config, and the code and the machine that ran it."""

import json
import platform
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil

from attractorlab import __version__
from attractorlab.caching.identity import library_versions
from attractorlab.checks.errors import InputError
from attractorlab.config.project import project_folder
from attractorlab.config.schema import Config

RECORD = "run.json"
_PAPERS_KEYS = ("seed", "signals.", "reservoir.", "identification.", "tracking.")
# These add results, or share out the work, and leave the papers' numbers as they are.
_NO_DEPARTURES = ("tracking.targets", "tracking.connectivities_per_job")
_ABSENT = "not set"


def _commit() -> str | None:
    """The checkout's commit, ending in -dirty if it was edited. An installed package has none."""
    if (project_folder() / ".git").exists():
        describe = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        with suppress(OSError, subprocess.CalledProcessError):
            return subprocess.check_output(
                describe, cwd=project_folder(), text=True, stderr=subprocess.DEVNULL
            ).strip()
    return None


def run_record(config: Config) -> dict[str, Any]:
    """On a cluster, the CPU is that of the machine that runs Snakemake."""
    from llvmlite.binding import get_host_cpu_name  # a run with nothing to do need not load LLVM

    return {
        "program": "attractorlab",
        "version": __version__,
        "commit": _commit(),
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "cpu": f"{platform.machine()} {get_host_cpu_name()}, {psutil.cpu_count()} cores",
        "system": platform.system(),
        "libraries": {"python": platform.python_version()}
        | library_versions()
        | {"snakemake": version("snakemake")},
        "config": config.model_dump(mode="json"),
    }


def read_record(results: Path) -> dict[str, Any]:
    """The record, or an empty one for a folder that has none."""
    path = results / RECORD
    if not path.exists():
        return {}
    with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
        record = json.loads(path.read_bytes())
        if record["program"] == "attractorlab" and isinstance(record["config"], dict):
            return dict(record)
    raise InputError(f"{path} is not the record of a run, as attractorlab writes it")


def write_record(config: Config) -> None:
    """Replace an earlier run's record, but no other file of that name."""
    try:
        read_record(config.results)
    except InputError as error:
        raise InputError(f"{error}. It is left alone: move it, or choose other `results`") from None
    draft = config.results / f".attractorlab-draft-{RECORD}"
    draft.write_text(json.dumps(run_record(config), indent=1) + "\n")
    draft.replace(config.results / RECORD)


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _shown(value: Any) -> str:
    text = value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)
    if isinstance(value, list) and len(text) > 45:
        return f"{len(value)} values from {_shown(value[0])} to {_shown(value[-1])}"
    return text


def changed_settings(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, str]:
    """Each dotted key whose values differ, with the two values in words."""
    ours, theirs = dict(_flattened(first)), dict(_flattened(second))
    pairs = {key: (ours.get(key, _ABSENT), theirs.get(key, _ABSENT)) for key in ours | theirs}
    return {key: f"{_shown(a)} against {_shown(b)}" for key, (a, b) in pairs.items() if a != b}


def departures(config: Mapping[str, Any]) -> list[str]:
    """How a run's config differs from the default one, in all that decides the papers' results."""
    changes = changed_settings(config, Config().model_dump(mode="json"))
    return [
        f"{key}: {values} by default"
        for key, values in changes.items()
        if key.startswith(_PAPERS_KEYS) and not key.startswith(_NO_DEPARTURES)
    ]
