"""Running one job: read its inputs, call its stage, and write its outputs and its receipt."""

import glob
import json
import os
import shutil
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import xarray as xr
from pydantic import ConfigDict, validate_call

from attractorlab.caching import store
from attractorlab.caching.keys import named_files, stage_hash
from attractorlab.caching.receipts import Receipt, receipt_path
from attractorlab.checks.errors import InputError
from attractorlab.checks.spreadsheet import spreadsheet_text

_LAZY_BYTES = 2**26
_CHANGED = "changed after this run began; run it again"


@cache
def converting(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, with arguments from JSON converted to the types that it declares."""
    return validate_call(config=ConfigDict(arbitrary_types_allowed=True))(function)


def stage_function(stage: str) -> Callable[..., Any]:
    """The function named by ``package.module:function``, converting its arguments."""
    module, name = stage.split(":")
    return converting(getattr(import_module(f"attractorlab.{module}"), name))


def _read(files: Path | list[Path]) -> Any:
    if isinstance(files, list):
        return [_read(path) for path in files]
    return store.load(files, lazily_above=_LAZY_BYTES) if files.suffix == ".nc" else files


def _write(made: Any, path: Path, provenance: dict[str, Any]) -> None:
    if isinstance(made, xr.Dataset):
        store.write_netcdf(made.assign_attrs(provenance), path)
    elif path.suffix in (".png", ".pdf"):
        described = json.dumps(provenance | {"versions": store.library_versions()})
        made.save(path, provenance["note"], described)
    elif path.suffix == ".csv":
        table = made.table if hasattr(made, "caption") else made
        safe = table.rename(columns=spreadsheet_text).map(spreadsheet_text)
        safe.to_csv(path, index=False, float_format="%.6g")
    else:
        path.write_text(made if isinstance(made, str) else made.caption, encoding="utf-8")


def _refuse_later_edits(key: Mapping[str, Any], written: float) -> None:
    ours = [module for name, module in sys.modules.items() if name.startswith("attractorlab.")]
    # Hashing is slow, so it waits for a reason to doubt.
    edited = any(Path(str(module.__file__)).stat().st_mtime > written for module in ours)
    if edited and stage_hash(key["function"]) != key["code_hash"]:
        raise InputError(f"the code of {key['function']} {_CHANGED}")
    for name, found in named_files(list(map(Path, key["files"]))).items():
        if found != key["files"][name]:
            raise InputError(f"{name} {_CHANGED}")


def run_stage(key_file: Path, inputs: Mapping[str, Path | list[Path]], outputs: list[Path]) -> None:
    """Call the key's stage with its settings and the ``inputs``, and save what it returns.

    netCDF inputs arrive as datasets, and others as paths. A stage that returns a dict has an
    entry for each output, under the file's name without its suffix.
    """
    job = json.loads(key_file.read_bytes())
    key, results = job["key"], Path(job["results"])
    function = stage_function(key["function"])
    _refuse_later_edits(key, key_file.stat().st_mtime)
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
        receipt.write(receipt_path(results, job["name"]))
