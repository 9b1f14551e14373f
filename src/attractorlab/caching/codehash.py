"""A hash of a module's source and of all the project's modules that it imports."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_PACKAGE = "attractorlab"
_ROOT = Path(__file__).parents[1]


def source_file(module: str) -> Path | None:
    """The file of one of the project's modules, found without importing it."""
    package, *parts = module.split(".")
    if package != _PACKAGE or not parts:
        return None
    stem = _ROOT.joinpath(*parts)
    return next((p for p in (stem.with_suffix(".py"), stem / "__init__.py") if p.is_file()), None)


def _imported_names(block: list[ast.AST]) -> Iterator[str]:
    # Imports are statements, so skipping expressions misses none and is far quicker than ast.walk.
    for node in block:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield f"{node.module}"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        for field in ("body", "orelse", "finalbody", "handlers", "cases"):
            yield from _imported_names(getattr(node, field, []))


@cache
def _read(path: Path) -> tuple[str, frozenset[Path]]:
    source = path.read_bytes()
    imported = map(source_file, _imported_names([ast.parse(source, str(path))]))
    return hashlib.sha256(source).hexdigest(), frozenset(filter(None, imported))


@cache
def code_hash(*files: Path) -> str:
    """Changes with the files, and with any project module that they import, however indirectly."""
    reached, waiting = set(files), list(files)
    while waiting:
        new = _read(waiting.pop())[1] - reached
        reached |= new
        waiting += new
    return hashlib.sha256("".join(sorted(_read(p)[0] for p in reached)).encode()).hexdigest()[:20]
