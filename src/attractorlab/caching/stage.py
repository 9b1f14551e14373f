"""Running a stage: as a job, which leaves outputs and a receipt, or inside one, from a cache."""

import glob
import json
import os
import shutil
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import xarray as xr
from pydantic import ConfigDict, validate_call

from attractorlab.caching import opened_files, store
from attractorlab.caching.keys import (
    content_digest,
    digest,
    make_key,
    named_by_job,
    stage_hash,
    texts_and_paths,
)
from attractorlab.caching.results_folder import Receipt, locked, receipt_path
from attractorlab.caching.user_code import FunctionName
from attractorlab.checks.errors import InputError
from attractorlab.checks.text import spreadsheet_text

_LAZY_BYTES = 2**26
_CHANGED = "changed after this run began; run it again"

# The key file of the job that this process runs, if it runs one.
_job: dict[str, Any] = {}


def is_forced() -> bool:
    """Whether the user forced the running job, with --force, --forcerun or --forceall."""
    return bool(_job.get("forced_by"))


@cache
def converting(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, with arguments from JSON converted to the types that it declares."""
    return validate_call(config=ConfigDict(arbitrary_types_allowed=True))(function)


def stage_function(stage: str) -> Callable[..., Any]:
    """The function named by ``package.module:function``, converting its arguments."""
    module, name = stage.split(":")
    return converting(getattr(import_module(f"attractorlab.{module}"), name))


# Inside a job


@cache
def _scratch_folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="attractorlab-points-")


def _cache_folder() -> Path:
    """Among the job's results or, outside the workflow, a folder that ends with the process."""
    return Path(_job["results"], "cache/points") if _job else Path(_scratch_folder().name)


def cached_stage(
    stage: str,
    settings: Mapping[str, Any],
    inputs: Mapping[str, xr.Dataset] | None = None,
) -> xr.Dataset:
    """What the stage returns for these arguments, computed only if the cache does not have it.

    The result is named by the stage's key and by the content of the ``inputs``, which are datasets
    as they were loaded from files or returned from here. One process computes it while any other
    waits. A forced job computes it again, but only once in a run.
    """
    inputs = inputs or {}
    sources = {name: content_digest(Path(data.encoding["source"])) for name, data in inputs.items()}
    name = digest([make_key(stage, settings), sources])[:20]
    path = Path(_cache_folder(), stage.rpartition(":")[2], f"{name}.nc")
    conditions = path.with_suffix(".json")
    with locked(path.with_suffix(".lock")):
        with suppress(OSError, ValueError):  # it is missing or damaged
            forced_by, opened = json.loads(conditions.read_bytes())
            is_fresh = not is_forced() or forced_by == _job["forced_by"]
            if is_fresh and opened_files.are_unchanged(opened):
                opened_files.digests.update(opened)
                return store.load(path)
        conditions.unlink(missing_ok=True)
        store.save(stage_function(stage)(**settings, **inputs), path)
        conditions.write_text(json.dumps([_job.get("forced_by"), opened_files.digests]))
    return store.load(path)


# A whole job


def _read(files: Path | list[Path]) -> Any:
    if isinstance(files, list):
        return [_read(path) for path in files]
    return store.load(files, lazily_above=_LAZY_BYTES) if files.suffix == ".nc" else files


def _write(made: Any, path: Path, provenance: dict[str, Any]) -> None:
    if isinstance(made, xr.Dataset):
        store.write_netcdf(made.assign_attrs(provenance), path)
    elif path.suffix in (".png", ".pdf"):
        described = json.dumps(provenance | {"versions": store.versions_in_words()})
        made.save(path, provenance["note"], described)
    elif path.suffix == ".csv":
        table = made.table if hasattr(made, "caption") else made
        safe = table.rename(columns=spreadsheet_text).map(spreadsheet_text)
        safe.to_csv(path, index=False, float_format="%.6g")
    else:
        path.write_text(made if isinstance(made, str) else made.caption, encoding="utf-8")


def _refuse_later_edits(key: Mapping[str, Any]) -> None:
    """Results must not be filed under the key of code or data that they did not come from."""
    if stage_hash(key["function"]) != key["code_hash"]:
        raise InputError(f"the code of {key['function']} {_CHANGED}")
    for name, recorded in key["files"].items():
        function = FunctionName(name)
        is_function = function.place and function.name.isidentifier() and not Path(name).exists()
        if content_digest(function.source if is_function else Path(name)) != recorded:
            raise InputError(f"{name} {_CHANGED}")


def run_stage(key_file: Path, inputs: Mapping[str, Path | list[Path]], outputs: list[Path]) -> None:
    """Call the key's stage with its settings and the ``inputs``, and save what it returns.

    netCDF inputs arrive as datasets, and others as paths. A stage that returns a dict has an
    entry for each output, under the file's name without its suffix.
    """
    job = json.loads(key_file.read_bytes())
    key, results = job["key"], Path(job["results"])
    _job.update(job)
    named_by_job.update(key["files"])
    opened_files.ignored_folders.append(results.absolute() / "cache")
    opened_files.texts_in_settings.update(map(str, texts_and_paths(key["settings"])))
    function = stage_function(key["function"])
    _refuse_later_edits(key)
    made = function(**key["settings"], **{name: _read(files) for name, files in inputs.items()})

    provenance = {field: key[field] for field in ("function", "code_hash", "seed", "note")}
    read = [p for files in inputs.values() for p in (files if isinstance(files, list) else [files])]
    named = {"inputs": [os.path.relpath(path, results) for path in read]} if read else {}
    provenance["settings"] = json.dumps(key["settings"] | named)
    with ExitStack() as finishing:
        drafts = {}
        for path in outputs:
            for abandoned in path.parent.glob(f"{glob.escape(store.draft_prefix(path))}*"):
                shutil.rmtree(abandoned, ignore_errors=True)
            drafts[path] = finishing.enter_context(store.replacing(path))
            _write(made[path.stem] if isinstance(made, dict) else made, drafts[path], provenance)
        # The receipt comes first, so that a kill leaves no output that we would not know as ours.
        receipt = Receipt.of(job)
        receipt.record(results, read, drafts)
        receipt.opened = opened_files.digests
        receipt.write(receipt_path(results, job["name"]))
