"""Reading config files, with errors that name the key and what is allowed."""

import difflib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError

from attractorlab.checks.errors import InputError
from attractorlab.config.schema import Config


class _Loader(yaml.CSafeLoader):
    """Refuses a key given twice, of which YAML would silently keep the last."""

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"{key.value} is given twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        content = yaml.load(path.read_bytes(), _Loader) or {}
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        raise InputError(f"{path}, line {line}: {error.problem}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not YAML in UTF-8: {error}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path}: should hold lines of key: value")
    return content


def merged(base: Any, overlay: Any) -> Any:
    """As Snakemake joins config files: mappings merge, and all else is replaced."""
    if not (isinstance(base, Mapping) and isinstance(overlay, Mapping)):
        return overlay
    return {**base, **{key: merged(base.get(key), value) for key, value in overlay.items()}}


def model_in(annotation: Any) -> type[BaseModel] | None:
    """The settings model that a field holds, alone or as the values of a mapping."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(model_in, get_args(annotation))), None)


def _keys_beside(location: tuple[int | str, ...]) -> list[str]:
    model: type[BaseModel] = Config
    steps = iter(location[:-1])
    for step in steps:
        annotation = model.model_fields[str(step)].annotation
        model = model_in(annotation) or model
        if annotation is not model:
            next(steps, None)  # a name of the user's, as of a flow
    return list(model.model_fields)


def _explain(problem: Mapping[str, Any]) -> str:
    location = problem["loc"]
    key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in location)[1:]
    if problem["type"] == "extra_forbidden":
        allowed = _keys_beside(location)
        guess = "".join(
            f" Did you mean {k}?" for k in difflib.get_close_matches(location[-1], allowed, 1)
        )
        return f"{key}: unknown key.{guess} The keys here are {', '.join(allowed)}."
    if problem["type"] == "value_error":
        return f"{key}: {problem['ctx']['error']}".removeprefix(": ")
    if problem["type"] == "missing":
        return f"{key}: is required"
    wanted = (
        "should hold lines of key: value" if problem["type"] == "model_type" else problem["msg"]
    )
    return f"{key}: {wanted.removeprefix('Input ')}, not {problem['input']!r:.60}"


def load_config(
    base: Path, overlays: Iterable[Path] = (), changes: Mapping[str, Any] | None = None
) -> Config:
    """``base`` with each overlay on top in turn, and then the ``changes``."""
    files = [base, *overlays]
    content: dict[str, Any] = {}
    for layer in (*map(read_yaml, files), changes or {}):
        content = merged(content, layer)
    try:
        return Config.model_validate(content)
    except ValidationError as error:
        problems = "".join(f"\n  {_explain(problem)}" for problem in error.errors())
        raise InputError(
            f"the config ({', '.join(map(str, files))}) is not valid:{problems}"
        ) from None
