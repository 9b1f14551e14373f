"""Keys, which name all that is cached: a stage's code and libraries, its settings and their files.

A stage is a library function, written ``package.module:function``. Its settings name a data file
by a ``Path``, and code by a ``UserFunction``.
"""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from attractorlab.caching.codehash import behaviour_hash, module_file
from attractorlab.caching.identity import library_versions, present_digest
from attractorlab.caching.user_code import FunctionName
from attractorlab.checks.errors import InputError

# What the running job's key names, with the digests. A job's settings have passed through JSON,
# where a path is mere text, so the keys that it makes in turn know them by this.
named_by_job: dict[str, str] = {}


def digest(value: Any) -> str:
    """The SHA-256 of anything that JSON can hold, settings included."""
    return hashlib.sha256(json.dumps(value, default=to_jsonable_python).encode()).hexdigest()


def safe_name(text: object) -> str:
    """Users' text as part of a file name: unchanged if plain, or else cleaned and kept distinct."""
    cleaned = re.sub(r"[^A-Za-z0-9_.-]+", "_", str(text)).lstrip(".-")[:60]
    if cleaned and cleaned == str(text):
        return cleaned
    return f"{cleaned}-{hashlib.sha256(ascii(str(text)).encode()).hexdigest()[:8]}"


@cache
def stage_hash(stage: str) -> str:
    """The hash of all of our code that a job of this stage runs."""
    modules = (stage.partition(":")[0], "caching.stage")
    files = [module_file(f"attractorlab.{module}") for module in modules]
    if None in files:
        raise InputError(f"{stage}: attractorlab has no such module")
    return behaviour_hash(*filter(None, files))


def content_digest(path: Path) -> str:
    """Of a data file's bytes, or of a Python file's code with all that it imports."""
    try:
        return behaviour_hash(path) if path.suffix == ".py" else present_digest(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except SyntaxError as error:
        raise InputError(f"{error.filename or path}, line {error.lineno}: {error.msg}") from None


def texts_and_paths(settings: Any) -> Iterator[str | Path]:
    if isinstance(settings, str | Path):
        yield settings
    elif isinstance(settings, BaseModel | Mapping):
        yield from texts_and_paths(list(dict(settings).values()))
    elif isinstance(settings, list | tuple):
        for item in settings:
            yield from texts_and_paths(item)


def named_files(settings: Any) -> dict[str, str]:
    """A digest of each file and each function that the settings name, at any depth."""
    digests: dict[str, str] = {}
    for value in texts_and_paths(settings):
        if (name := str(value)) in digests:
            continue
        if name in named_by_job:
            digests[name] = named_by_job[name]
        elif isinstance(value, FunctionName):
            digests[name] = content_digest(value.source)
        elif isinstance(value, Path):
            digests[name] = content_digest(value)
    return digests


def make_key(stage: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """All that decides what a stage returns, apart from the datasets that it is given."""
    return {
        "function": stage,
        "code_hash": stage_hash(stage),
        "libraries": library_versions(),
        "settings": to_jsonable_python(settings),
        "files": named_files(settings),
    }
