"""The files that a user's function opens by itself: its data, and the libraries it imports.

No key can name them beforehand. So they are noted as they are opened, as a compiler notes the
headers that it includes, and what was cached holds only while they stay the same. A C library
such as HDF5 opens files unseen, so any that the code or the settings spell out count as opened.
"""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cache
from importlib.metadata import files, packages_distributions
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from attractorlab.caching.cachedir import cache_root
from attractorlab.caching.codehash import (
    imported_libraries,
    is_library,
    is_ours,
    literal_texts,
    reached_files,
)
from attractorlab.caching.identity import LIBRARIES, present_digest

_SYSTEM_FOLDERS = ("/dev", "/etc", "/proc", "/sys", "/usr/lib", "/usr/share", "/System")

# Of each file read so far in this process, named from the folder of the run if it lies inside.
digests: dict[str, str] = {}
# Folders whose files are accounted for in another way.
ignored_folders: list[Path] = []
# Those in the running job's settings, of which any may be a file's name.
texts_in_settings: set[str] = set()
_written: set[str] = set()
# For each function that is running, the code that its key covers.
_running: list[set[Path]] = []
_is_hashing = False


def are_unchanged(recorded: Mapping[str, str]) -> bool:
    """Whether each file still has the digest that was noted."""
    try:
        return all(present_digest(Path(name)) == digest for name, digest in recorded.items())
    except OSError:
        return False


def _is_the_users(path: Path) -> bool:
    kernels = os.environ.get("NUMBA_CACHE_DIR") or cache_root()
    others = [*_SYSTEM_FOLDERS, cache_root(), kernels, *ignored_folders]
    return not (is_ours(path) or any(map(path.is_relative_to, others)) or is_library(path))


def _name_of(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _note(file: Any, flags: int) -> None:
    path = Path(os.path.abspath(os.fsdecode(file)))  # noqa: PTH100 (links must stay links)
    if path.suffix == ".pyc":
        path = Path(source_from_cache(path))
    if any(path in code for code in _running) or not _is_the_users(path):
        return
    name = _name_of(path)
    if flags & (os.O_WRONLY | os.O_RDWR):
        _written.add(name)  # its own log or cache, which would never be up to date
        digests.pop(name, None)
    elif name not in _written and path.is_file():
        digests[name] = present_digest(path)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    global _is_hashing
    if event == "open" and _running and not _is_hashing and not isinstance(arguments[0], int):
        _is_hashing = True
        try:
            with suppress(OSError, ValueError):  # the function's own open will say what is wrong
                _note(arguments[0], arguments[2])
        finally:
            _is_hashing = False


@cache
def _listen() -> None:
    sys.addaudithook(_audit)


@cache
def _metadata_files(modules: frozenset[str]) -> list[Path]:
    """Of the installed libraries that provide the modules. An upgrade replaces these files."""
    providers = packages_distributions() if modules else {}  # which is slow
    names = {name for module in modules for name in providers.get(module, [])} - {*LIBRARIES}
    installed = (file for name in names for file in files(name) or [])
    return [Path(file.locate()) for file in installed if file.name in ("METADATA", "PKG-INFO")]


def _named_files(texts: set[str], beside: Path) -> dict[Path, int]:
    """The files that the texts name, alone or as folder and file, with their last change.

    Names count from the run's folder, or from that of the code. Unlike ``Path``, ``os.path`` takes
    any text as a name.
    """
    named = {base / text for text in {*texts, ""} for base in (Path(), beside)}
    paths = {folder / text for folder in filter(os.path.isdir, named) for text in texts}
    return {path: path.stat().st_mtime_ns for path in filter(os.path.isfile, paths)}


def watcher(source: Path) -> Callable[[], AbstractContextManager[None]]:
    """Makes the context in which to run code from ``source``, so that what it opens is noted."""
    if is_ours(source) or source.suffix != ".py":
        return nullcontext
    _listen()
    code = {Path(os.path.abspath(path)) for path in reached_files([source])}  # noqa: PTH100
    libraries = _metadata_files(imported_libraries(source).difference(LIBRARIES))
    digests.update({_name_of(path): present_digest(path) for path in libraries})
    texts = literal_texts(source) | texts_in_settings

    @contextmanager
    def watching() -> Iterator[None]:
        before = _named_files(texts, source.parent)
        _running.append(code)
        try:
            yield
        finally:
            _running.pop()
        for path, changed in _named_files(texts, source.parent).items():
            _note(path, os.O_RDONLY if before.get(path) == changed else os.O_RDWR)

    return watching
