"""Hashes of a file's code together with all the code that it imports, found without running it.

Imports are followed through attractorlab, through the folder of a user's file, and along
PYTHONPATH. Installed libraries are not followed. ``opened_files`` notes any others as they load.
"""

import ast
import hashlib
import json
import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from attractorlab.caching.cachedir import cache_root

_PACKAGE = "attractorlab"
_PACKAGE_FOLDER = Path(__file__).parents[1]


# From a module's name to its file


@cache
def _library_folders() -> tuple[Path, ...]:
    folders = [sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]
    return tuple(Path(folder).resolve() for folder in folders)


@cache
def is_ours(path: Path) -> bool:
    """Whether the file is part of attractorlab."""
    return path.is_relative_to(_PACKAGE_FOLDER)


def is_library(path: Path) -> bool:
    """Whether the file or folder belongs to Python or to an installed distribution."""
    return any(map(path.resolve().is_relative_to, _library_folders()))


def _file_in(folder: Path, module: str) -> Path | None:
    stem = folder.joinpath(*module.split("."))
    return next(filter(Path.is_file, (stem / "__init__.py", Path(f"{stem}.py"))), None)


@cache
def _our_file(module: str) -> Path | None:
    return _file_in(_PACKAGE_FOLDER.parent, module)


def module_file(module: str, folders: Iterable[Path] = ()) -> Path | None:
    """The source of one of our modules, or of a module in the first of ``folders`` to hold it."""
    if module.partition(".")[0] == _PACKAGE:
        return _our_file(module)
    return next(filter(None, (_file_in(folder, module) for folder in folders)), None)


# What one file does and imports


class _Summary(NamedTuple):
    syntax_digest: str
    # How many dots lead each import, and the module. ``a.*`` stands for any module in ``a``.
    imports: list[tuple[int, str]]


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


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    # Far quicker than ast.walk, which also visits every expression.
    yield node
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        for inner in getattr(node, field, []):
            yield from _statements(inner)


def _dynamic_imports(tree: ast.Module) -> Iterator[tuple[int, str]]:
    """What ``import_module("a.b")`` names, and what ``import_module(f"a.{b}")`` could name.

    A name that begins with anything else, such as ``__name__``, could be any module beside this.
    """
    for call in ast.walk(tree):
        if not (isinstance(call, ast.Call) and ast.unparse(call.func).endswith("import_module")):
            continue
        match call.args:
            case [ast.Constant(value=str(module)), *_]:
                yield 0, module
            case [ast.JoinedStr(values=[ast.Constant(value=str(prefix)), *_]), *_]:
                # A stage is loaded from anywhere in attractorlab, and its key names it.
                if (package := prefix.rpartition(".")[0]) not in ("", _PACKAGE):
                    yield 0, f"{package}.*"
            case [ast.JoinedStr(), *_]:
                yield 1, "*"


def _parsed(path: Path, source: bytes) -> _Summary:
    tree = ast.parse(source, str(path))
    imports = list(_dynamic_imports(tree)) if b"import_module" in source else []
    for node in _statements(tree):
        if isinstance(node, ast.Import):
            imports += [(0, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = f"{node.module}." if node.module else ""
            imports += [(node.level, package + alias.name) for alias in node.names]
    return _Summary(hashlib.sha256(ascii(_outline(tree)).encode()).hexdigest(), imports)


@cache
def _our_source(path: Path) -> bytes:
    return path.read_bytes()


def _source(path: Path) -> bytes:
    """Our own files are read once, as Python reads them. A user's may be edited meanwhile."""
    return _our_source(path) if is_ours(path) else path.read_bytes()


@cache
def _summary(path: Path, source: bytes) -> _Summary:
    """Kept on disk, since parsing the package would add a second to every run and every batch."""
    name = hashlib.sha256(_our_source(Path(__file__)) + source).hexdigest()[:32]
    stored = cache_root() / _PACKAGE / "syntax" / f"{name}.json"
    with suppress(OSError, ValueError, TypeError):  # it is missing, or was cut short
        return _Summary(*json.loads(stored.read_bytes()))
    summary = _parsed(path, source)
    with suppress(OSError):
        stored.parent.mkdir(parents=True, exist_ok=True)
        stored.write_text(json.dumps(summary))
    return summary


# From a file to all that it comes to import


def _files_of_import(module: str, folders: Sequence[Path]) -> Iterator[Path | None]:
    """The module's file, after those of the packages above it."""
    parts = module.split(".")
    for end, part in enumerate(parts):
        if part != "*":
            yield module_file(".".join(parts[: end + 1]), folders)
        elif package := module_file(".".join([*parts[:end], "__init__"]), folders):
            yield from sorted(package.parent.glob("*.py"))


@cache
def _imported_files(path: Path, source: bytes, folders: tuple[Path, ...]) -> list[Path]:
    files: list[Path | None] = []
    for dots, module in _summary(path, source).imports:
        if dots:
            package = path.absolute().parents[dots - 1]
            files += [module_file("__init__", [package]), *_files_of_import(module, [package])]
        else:
            files += _files_of_import(module, folders)
    # Our top __init__ leads to every public name, and we ourselves take only __version__ from it.
    skipped = _PACKAGE_FOLDER / "__init__.py" if is_ours(path) else None
    return [file for file in dict.fromkeys(files) if file and file != skipped]


def _import_folders(path: Path) -> tuple[Path, ...]:
    """Where a user's file finds modules: beside it, above its package, and on PYTHONPATH."""
    above_package = next(p for p in path.absolute().parents if not (p / "__init__.py").exists())
    # Not sys.path, to which Snakemake and users add: each process must find the same files.
    on_path = map(Path, filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
    folders = (path.absolute().parent, above_package, *on_path)
    return tuple(folder for folder in folders if not is_library(folder))


def reached_files(files: Iterable[Path]) -> list[Path]:
    """The files and all that they come to import, in the order in which they are met."""
    reached = list(files)
    folders = tuple(f for path in reached if not is_ours(path) for f in _import_folders(path))
    seen = set(reached)
    for path in reached:
        for imported in _imported_files(path, _source(path), () if is_ours(path) else folders):
            if imported not in seen:
                seen.add(imported)
                reached.append(imported)
    return reached


def _users_files(path: Path) -> list[Path]:
    return [file for file in reached_files([path]) if not is_ours(file)]


def imported_libraries(path: Path) -> frozenset[str]:
    """The top modules that a user's code imports from outside itself, Python and attractorlab."""
    imports = (
        pair for file in _users_files(path) for pair in _summary(file, _source(file)).imports
    )
    tops = {module.partition(".")[0] for dots, module in imports if not dots}
    tops -= {_PACKAGE, *sys.stdlib_module_names}
    return frozenset(top for top in tops if not module_file(top, _import_folders(path)))


def literal_texts(path: Path) -> set[str]:
    """Every string that is written out in a user's code."""
    nodes = (node for file in _users_files(path) for node in ast.walk(ast.parse(_source(file))))
    return {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}


# The hashes


def _joined(digests: Iterable[str]) -> str:
    return hashlib.sha256("".join(digests).encode()).hexdigest()[:20]


@cache
def code_hash(*files: Path) -> str:
    """A hash that changes with the text of the files, or of any module that they import."""
    return _joined(hashlib.sha256(_source(path)).hexdigest() for path in reached_files(files))


def behaviour_hash(*files: Path) -> str:
    """Like ``code_hash``, but blind to comments, docstrings and layout."""
    return _joined(_summary(path, _source(path)).syntax_digest for path in reached_files(files))
