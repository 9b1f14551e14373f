"""Hashes of a module's code and of all the project's modules that it imports."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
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


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    # Far quicker than ast.walk, which also visits every expression.
    yield node
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        for inner in getattr(node, field, []):
            yield from _statements(inner)


@cache
def _tree(path: Path) -> ast.Module:
    return ast.parse(path.read_bytes(), str(path))


@cache
def _imports(path: Path) -> frozenset[Path]:
    names = []
    for node in _statements(_tree(path)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
    return frozenset(filter(None, map(source_file, names)))


def _reached(files: Iterable[Path]) -> set[Path]:
    reached = set(files)
    waiting = list(reached)
    while waiting:
        new = _imports(waiting.pop()) - reached
        reached |= new
        waiting += new
    return reached


def _outline(node: object) -> object:
    """The syntax without positions or docstrings, and the same under every supported Python."""
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.AST):
        parts = [(name, _outline(value)) for name in node._fields if (value := getattr(node, name))]
        return type(node).__name__, [(name, part) for name, part in parts if part]
    if isinstance(node, list):
        # A constant that stands as a statement is a docstring.
        return [
            _outline(item)
            for item in node
            if not (isinstance(item, ast.Expr) and isinstance(item.value, ast.Constant))
        ]
    return node


@cache
def _behaviour(path: Path) -> bytes:
    return ascii(_outline(_tree(path))).encode()


def _joined(contents: Iterable[bytes]) -> str:
    digests = sorted(hashlib.sha256(content).digest() for content in contents)
    return hashlib.sha256(b"".join(digests)).hexdigest()[:20]


@cache
def code_hash(*files: Path) -> str:
    """Changes with the text of the files, or of any project module that they come to import."""
    return _joined(path.read_bytes() for path in _reached(files))


@cache
def behaviour_hash(*files: Path) -> str:
    """Like ``code_hash``, but slower, and blind to comments, docstrings and layout."""
    return _joined(map(_behaviour, _reached(files)))
