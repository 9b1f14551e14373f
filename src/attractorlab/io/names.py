"""Matching channels by name."""

import re
from collections.abc import Callable, Sequence

from attractorlab.checks.errors import InputError
from attractorlab.io.contents import is_unnamed


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())


def _bare(name: str) -> str:
    """Without the struct that holds it, a unit in brackets, or a serial number (X048_DE_time)."""
    return re.sub(r"^([^\W\d]\w*\.)+(?=\D)|[(\[].*[)\]]|\d{3,}|[\W_]", "", _folded(name))


def is_chosen(variable: str, wanted: Sequence[str]) -> bool:
    """Whether a variable, or a column of it, is among the wanted channels."""
    return any(_bare(variable) in (_bare(w), _bare(re.sub(r" \d+$", "", w))) for w in wanted)


def _find(wanted: str, present: Sequence[str]) -> list[int]:
    def matrix(name: str) -> str:
        return _bare(re.sub(r" \d+$", "", name))

    keys: tuple[Callable[[str], str], ...] = (str, _folded, _bare)
    for key in keys:
        found = [at for at, name in enumerate(present) if key(name) == key(wanted)]
        if len(found) == 1:
            return found
    return [at for at, name in enumerate(present) if matrix(name) == _bare(wanted)]


def find_channels(source: object, wanted: Sequence[str], present: Sequence[str]) -> list[int]:
    """The positions of the wanted channels. A matrix's name stands for all its columns."""
    found = [_find(name, present) for name in wanted]
    positions = [at for some in found for at in some]
    if not all(found) or len(set(positions)) < len(positions):
        missing = [name for name, some in zip(wanted, found, strict=True) if not some] or wanted
        raise InputError(
            f"{source}: has no channel {', '.join(map(repr, missing))}; "
            f"it has {', '.join(map(repr, present[:20]))}"
        )
    return positions


def match_channels(source: object, wanted: Sequence[str], present: Sequence[str]) -> list[int]:
    """The positions of a model's channels: by name, or in order where names cannot matter."""
    nameless = all(map(is_unnamed, wanted)) or all(map(is_unnamed, present))
    if len(wanted) == len(present) and (nameless or len(wanted) == 1):
        return list(range(len(wanted)))
    if nameless:
        raise InputError(
            f"{source}: has {len(present)} channels ({', '.join(present[:20])}) where "
            f"{len(wanted)} are needed ({', '.join(wanted[:20])}). Choose with the option channels"
        )
    positions = find_channels(source, wanted, present)
    if len(positions) > len(wanted):
        raise InputError(f"{source}: several channels match {', '.join(wanted[:20])}")
    return positions
