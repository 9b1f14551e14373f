"""Keys: all that decides a job's outputs, apart from the files of other jobs."""

import hashlib
import json
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from attractorlab.caching.codehash import behaviour_hash, source_file
from attractorlab.checks.errors import InputError


def digest(value: Any) -> str:
    """Of anything that JSON can hold, settings included."""
    return hashlib.sha256(json.dumps(value, default=to_jsonable_python).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def safe_name(text: object) -> str:
    """Users' text as part of a file name: unchanged if plain, or else cleaned and kept distinct."""
    cleaned = re.sub(r"[^A-Za-z0-9_.-]+", "_", str(text)).lstrip(".-")[:60]
    if cleaned and cleaned == str(text):
        return cleaned
    return f"{cleaned}-{hashlib.sha256(ascii(str(text)).encode()).hexdigest()[:8]}"


def stage_hash(stage: str) -> str:
    """The hash of all the code that a job runs, given ``package.module:function``."""
    modules = (stage.partition(":")[0], "caching.stage")
    files = [source_file(f"attractorlab.{module}") for module in modules]
    if None in files:
        raise InputError(f"{stage}: attractorlab has no such module")
    return behaviour_hash(*files)


@cache
def _content(path: Path) -> str:
    try:
        return behaviour_hash(path) if path.suffix == ".py" else file_digest(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except SyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}") from None


def named_files(settings: Any) -> dict[str, str]:
    """A digest of each file that the settings name by a ``Path``, at any depth."""
    if isinstance(settings, Path):
        return {str(settings): _content(settings)}
    if isinstance(settings, BaseModel | Mapping):
        settings = list(dict(settings).values())
    if isinstance(settings, list | tuple):
        return {name: found for item in settings for name, found in named_files(item).items()}
    return {}


def make_key(stage: str, settings: Mapping[str, Any], seed: int, note: str) -> dict[str, Any]:
    """``seed`` and ``note`` are recorded in every output."""
    return {
        "function": stage,
        "code_hash": stage_hash(stage),
        "seed": seed,
        "note": note,
        "settings": to_jsonable_python(settings),
        "files": named_files(settings),
    }
