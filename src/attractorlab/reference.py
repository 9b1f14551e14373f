"""Writes config.yaml, and the manual's tables of keys, from the settings models.

After changing a model, run ``python -m attractorlab.reference`` in the repository.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel

from attractorlab.checks.settings import model_in
from attractorlab.config.schema import Config

_YAML_HEAD = """\
# Every parameter of both papers, at the papers' scale. Edit and run again: only what a change
# touches is recomputed. A key that is left out keeps the value that it has here.
"""


def _tidy(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _tidy(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_tidy(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _inline(value: Any, width: int = 10**6) -> str:
    return yaml.safe_dump(
        [_tidy(value)], default_flow_style=True, sort_keys=False, width=width
    ).strip()[1:-1]


def _fields(settings: BaseModel) -> Iterator[tuple[str, str, Any, Any]]:
    plain = settings.model_dump(mode="json")
    for name, field in type(settings).model_fields.items():
        yield name, _sentence(field.description), getattr(settings, name), plain[name]


def _sentence(description: str | None) -> str:
    text = (description or "").removesuffix(".")
    first = text.split()[0]
    is_word = first.isalpha() and first.isascii() and (len(first) > 1 or first == "a")
    return text[0].upper() + text[1:] if is_word else text


def _yaml_lines(settings: BaseModel, indent: str = "") -> Iterator[str]:
    for name, description, value, plain in _fields(settings):
        if isinstance(value, BaseModel):
            yield from [""] * (not indent)
            yield f"{indent}{name}:  # {description}"
            yield from _yaml_lines(value, indent + "  ")
        elif name == "flows":
            yield f"{indent}{name}:  # {description}"
            for system, flow in value.items():
                yield f"{indent}  {system}: {_inline(flow.model_dump(exclude_defaults=True))}"
        elif len(line := f"{indent}{name}: {_inline(plain)}  # {description}") <= 110:
            yield line
        else:
            yield f"{indent}# {description}"
            yield f"{indent}{name}: " + _inline(plain, 80).replace("\n", "\n" + indent)


def _table_rows(settings: BaseModel, prefix: str = "") -> Iterator[str]:
    for name, description, value, plain in _fields(settings):
        if isinstance(value, BaseModel):
            yield from _table_rows(value, f"{prefix}{name}.")
        elif name == "flows":
            yield f"| `{prefix}{name}` | Sprott's 19 | {description} |"
        else:
            long = isinstance(plain, list) and len(plain) > 12
            shown = (
                f"[{_inline(plain[:2])[1:-1]}, …, {_inline(plain[-1])}]" if long else _inline(plain)
            )
            yield f"| `{prefix}{name}` | `{shown}` | {description} |"
        if isinstance(value, dict) and (
            model := model_in(type(settings).model_fields[name].annotation)
        ):
            for key, field in model.model_fields.items():
                default = "required" if field.is_required() else f"`{_inline(field.default)}`"
                yield f"| `{prefix}{name}.NAME.{key}` | {default} | {field.description} |"


def config_text() -> str:
    return _YAML_HEAD + "\n" + "\n".join(_yaml_lines(Config())) + "\n"


def reference_tables() -> str:
    header = "| key | default | meaning |\n| --- | --- | --- |"
    sections = [(n, d, v) for n, d, v, _ in _fields(Config()) if isinstance(v, BaseModel)]
    inside = tuple(f"| `{name}." for name, _, _ in sections)
    general = [row for row in _table_rows(Config()) if not row.startswith(inside)]
    lines = [header, *general]
    for name, description, settings in sections:
        lines += [f"\n## `{name}`\n\n{description}.\n", header, *_table_rows(settings)]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path("config.yaml").write_text(config_text(), encoding="utf-8")
