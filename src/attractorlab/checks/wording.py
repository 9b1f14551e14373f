"""Pydantic's errors in plain words, which name the key and what is allowed."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any, get_args, get_origin

from pydantic import BaseModel, ValidationError


def model_in(annotation: Any) -> type[BaseModel] | None:
    """The settings model that a field holds, alone or as the values of a mapping."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(model_in, get_args(annotation))), None)


def suggestion(wrong: object, right: Iterable[str]) -> str:
    """A question that names the nearest of ``right``, if one is near."""
    return "".join(
        f" Did you mean {x}?" for x in difflib.get_close_matches(f"{wrong}", [*right], 1)
    )


def _keys_beside(location: tuple[int | str, ...], model: type[BaseModel]) -> list[str]:
    steps = iter(location[:-1])
    for step in steps:
        annotation = model.model_fields[str(step)].annotation
        model = model_in(annotation) or model
        if get_origin(annotation) in (dict, list):
            next(steps, None)  # a name of the user's, as of a flow
    return list(model.model_fields)


def _explain(problem: Mapping[str, Any], model: type[BaseModel]) -> str:
    location, kind, given = problem["loc"], problem["type"], problem["input"]
    key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in location)[1:]
    if kind == "extra_forbidden":
        allowed = _keys_beside(location, model)
        guess = suggestion(location[-1], allowed)
        return f"{key}: unknown key.{guess} The keys here are {', '.join(allowed)}."
    if kind == "value_error":
        return f"{key}: {problem['ctx']['error']}".removeprefix(": ")
    if kind == "missing":
        return f"{key}: is required"
    wanted = "should hold lines of key: value" if kind == "model_type" else problem["msg"]
    text = f"{key}: {wanted.removeprefix('Input ')}, not {given!r:.60}"
    if kind == "literal_error" and (guess := suggestion(given, wanted.split("'")[1::2])):
        return f"{text}.{guess}"
    return text


def explained(error: ValidationError, model: type[BaseModel]) -> list[str]:
    """One sentence for each problem that validating ``model`` found."""
    return [_explain(problem, model) for problem in error.errors()]
