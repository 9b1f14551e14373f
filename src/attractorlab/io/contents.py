"""What each format's reader returns, and the limits that all share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from attractorlab.checks.channels import is_unnamed
from attractorlab.checks.errors import InputError
from attractorlab.checks.series import LEAST_LENGTH
from attractorlab.io.units import StatedRate

MOST_VALUES = 2 * 10**8


class TooShortError(InputError):
    """The file has too few numbers, or none."""


@dataclass
class Contents:
    """Columns of equal length: numbers, dates (datetime64), times (timedelta64), or words."""

    columns: dict[str, NDArray[Any]]
    rates: list[StatedRate] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)  # each with the reason
    clocks: set[str] = field(default_factory=set)  # columns that the format defines as times
    only_signals: bool = False  # the format defines all other columns as signals
    full_scale: float | None = None  # of sound
    labels: list[str] | None = None  # of the columns, where each is a series of a set


def column_name(name: str) -> str:
    """For messages. Unnamed channels are numbered without the times, and columns with them."""
    return f"the file's {name}" if is_unnamed(name) else repr(name)


def refuse_too_many(source: object, values: int) -> None:
    if values > MOST_VALUES:
        raise InputError(f"{source}: holds {values:,} values; the most is {MOST_VALUES:,}")


def refuse_too_large(source: object, unpacked: int) -> None:
    """For formats that are loaded whole, before their values can be counted."""
    if unpacked > 8 * MOST_VALUES:
        raise InputError(f"{source}: holds {unpacked:,} bytes; the most is {8 * MOST_VALUES:,}")


def too_short(source: object, cause: str) -> TooShortError:
    return TooShortError(f"{source}: {cause}; a recording needs at least {LEAST_LENGTH} samples")


def needs_extra(source: object, what: str, extra: str) -> InputError:
    return InputError(
        f"{source}: reading {what} needs another library. In attractorlab's folder, run: "
        f'pip install ".[{extra}]"'
    )


@contextmanager
def parsing(source: object, kind: str) -> Iterator[None]:
    """The libraries raise errors of every type on a damaged file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = str(error) or type(error).__name__
        if "HDF error" in cause or "lock" in cause or "already open" in cause:
            cause = "it is damaged, or another program has it open for writing"
        raise InputError(f"{source}: is not a readable {kind} file ({cause})") from error
