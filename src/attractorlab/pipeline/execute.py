"""Running one job from its key: read its inputs, call its function, write its outputs."""

import json
from importlib import import_module
from pathlib import Path
from typing import Any

import xarray as xr
from pydantic import ConfigDict, validate_call

from attractorlab.caching import store
from attractorlab.checks.errors import InputError
from attractorlab.pipeline.plan import function_hash
from attractorlab.pipeline.receipts import RECEIPT_SUFFIX, Receipt, file_digest, text_digest

_AGAIN = "changed after this run began; run it again"


def _resolve(value: Any, results: Path) -> Any:
    """An argument, with the references in it replaced by what they stand for."""
    match value:
        case {"$dataset": name, "digest": digest}:
            dataset = store.load(results / name, lazily_above=2**26)
            if dataset.attrs.get("key_digest") != digest:
                raise InputError(f"{results / name} {_AGAIN}")
            return dataset
        case {"$files": names}:
            return [results / name for name in names]
        case {"$path": name, "digest": digest}:
            if file_digest(Path(name)) != digest:
                raise InputError(f"{name} {_AGAIN}")
            return Path(name)
        case dict():
            return {name: _resolve(item, results) for name, item in value.items()}
        case list():
            return [_resolve(item, results) for item in value]
    return value


def _write(made: Any, path: Path, provenance: dict[str, Any]) -> None:
    if isinstance(made, xr.Dataset):
        store.save(made.assign_attrs(provenance), path)
    elif path.suffix in (".png", ".pdf"):
        made.save(
            path,
            provenance["note"],
            json.dumps(provenance | {"versions": store.library_versions()}),
        )
    else:
        with store.replacing(path) as draft:
            if path.suffix == ".csv":
                made.to_csv(draft, index=False, float_format="%.6g")
            else:
                draft.write_text(made if isinstance(made, str) else made.caption, encoding="utf-8")


def execute(key_file: Path, results: Path) -> None:
    text = key_file.read_text()
    key = json.loads(text)
    if function_hash(key["function"]) != key["code_hash"]:
        raise InputError(f"the code of {key['function']} {_AGAIN}")
    module, name = key["function"].split(":")
    function = getattr(import_module(f"attractorlab.{module}"), name)
    checked = validate_call(config=ConfigDict(arbitrary_types_allowed=True))(function)
    made = checked(**_resolve(key["arguments"], results))
    provenance = {field: key[field] for field in ("function", "code_hash", "seed", "note")}
    provenance |= {"settings": json.dumps(key["arguments"]), "key_digest": text_digest(text)}
    for output in key["outputs"]:
        _write(made, results / output, provenance)
    written = {output: file_digest(results / output) for output in key["outputs"]}
    Receipt(text_digest(text), written).write(key_file.with_suffix(RECEIPT_SUFFIX))
