"""Redefining a flow in an overlay, where a plain merge would keep the old order of variables."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any


def _mapping(settings: Any, key: str) -> Any:
    """What is malformed passes for empty here, and is refused when the config is validated."""
    value = settings.get(key) if isinstance(settings, Mapping) else None
    return value if isinstance(value, Mapping) else {}


def _reordered(start: Any, old: list[str], new: list[str]) -> list[Any] | None:
    if set(old) != set(new) or not isinstance(start, list) or len(start) != len(old):
        return None
    return [start[old.index(variable)] for variable in new]


def ready_for_overlay(base: Any, overlay: Any) -> Any:
    """The ``signals`` section ``base``, less what the section ``overlay`` redefines.

    A flow is redefined by equations for all its variables, or by equations with a start of their
    length. Starts that it inherits then follow their variables, or are dropped with them. Fewer
    equations change only themselves.
    """
    base = deepcopy(base)
    flows, other_starts = _mapping(base, "flows"), _mapping(base, "other_starts")
    for name, given in _mapping(overlay, "flows").items():
        old, new = list(_mapping(flows.get(name), "equations")), list(_mapping(given, "equations"))
        if not (old and new):
            continue
        has_start = isinstance(given.get("start"), list) and len(given["start"]) == len(new)
        if not has_start and set(old) - set(new):
            continue
        # A copy, since a YAML anchor may share this mapping with another flow.
        flow = flows[name] = {**flows[name], "equations": {}}
        for starts, key in ((flow, "start"), (other_starts, name)):
            if start := _reordered(starts.pop(key, None), old, new):
                starts[key] = start
    return base
