"""Which columns are a recording's channels and times: the user's choice first, then their roles."""

from typing import NamedTuple

from attractorlab.checks.channels import find_channels, fitting, is_unnamed, listed, named, unnamed
from attractorlab.checks.errors import InputError
from attractorlab.io.contents import Contents, column_name
from attractorlab.io.roles import Role, find_roles
from attractorlab.io.settings import NONE, ReadingSettings


class Choice(NamedTuple):
    roles: dict[str, Role]
    signals: dict[str, str]  # each channel's name, and its column's
    time: list[str]  # the columns that the user gave
    key: str | None


def _given(source: str, option: str, wanted: list[str], present: list[str]) -> list[str]:
    if wanted == [NONE]:
        return []
    found = [fitting(name, present) for name in wanted]
    for name, some in zip(wanted, found, strict=True):
        if len(some) != 1:
            raise InputError(f"{source}: {option} must be one of {listed(present)}, not {name!r}")
    return [present[some[0]] for some in found]


def choose(source: str, contents: Contents, reading: ReadingSettings) -> Choice:
    present, roles = list(contents.columns), find_roles(contents)
    time = _given(source, "time", reading.time or [], present)
    key = next(iter(_given(source, "key", [reading.key] if reading.key else [], present)), None)
    if words := [name for name in time if roles[name] is Role.WORDS]:
        raise InputError(f"{source}: {words[0]!r} holds words, or times in a form that is not read")
    unclear = [name for name, role in roles.items() if role is Role.UNCLEAR and name != key]
    if unclear and not (reading.time or reading.channels):
        clock = next((repr(n) for n, r in roles.items() if r in (Role.TIME, Role.EVEN_TIME)), NONE)
        raise InputError(
            f"{source}: {column_name(unclear[0])} moves steadily, so it may be a time or a signal. "
            f"Set the option time to {present.index(unclear[0]) + 1} (with time_unit) if it is a "
            f"time, or to several columns that add up to one; to {clock} if it is a signal; or "
            "choose the signals with the option channels"
        )
    for name, role in roles.items():
        if name in time or name == key:
            roles[name] = Role.TIME if name in time else Role.LABEL
        elif role is Role.UNCLEAR or (role is Role.EVEN_TIME and reading.time):
            roles[name] = Role.SIGNAL
    # Unnamed channels are numbered without the times, as in a file that has none.
    columns = [name for name, role in roles.items() if role is Role.SIGNAL]
    signals = {unnamed(n) if is_unnamed(name) else name: name for n, name in enumerate(columns, 1)}
    if reading.channels and key is None:
        signals = _chosen(source, contents, signals, reading.channels)
        roles |= dict.fromkeys(signals.values(), Role.SIGNAL)
    if not signals:
        kinds = ", ".join(f"{name!r}: {role}" for name, role in list(roles.items())[:8])
        raise InputError(f"{source}: has no signal ({kinds})")
    return Choice(roles, signals, time, key)


def _in_each_series(wanted: str, columns: list[str]) -> str:
    """In a set, a position means that channel of every series."""
    number = wanted.removeprefix("column ")
    if not number.isdecimal():
        return wanted
    return "series *" if number == "1" and "." not in columns[0] else f"series *.{number}"


def _chosen(
    source: str, contents: Contents, signals: dict[str, str], wanted: list[str]
) -> dict[str, str]:
    """Patterns and positions go by the signals. Its name also chooses a column that is left out."""
    known = list(signals)
    others = [
        name
        for name, values in contents.columns.items()
        if name not in known and not is_unnamed(name) and values.dtype.kind in "fiub"
    ]
    chosen: dict[str, str] = {}
    if contents.labels:
        wanted = [_in_each_series(name, known) for name in wanted]
    for name in wanted:
        spare = [others[at] for at in named(name, others)]
        if spare and (name in spare or not fitting(name, known)):
            chosen |= {one: one for one in spare}
        else:
            chosen |= {known[at]: signals[known[at]] for at in find_channels(source, [name], known)}
    return chosen
