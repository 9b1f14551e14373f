"""Results go to standard output, as a table or as CSV. All else goes to standard error."""

import csv
import re
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from rich import box
from rich.console import Console
from rich.progress import track
from rich.status import Status
from rich.table import Column, Table
from rich.text import Text

from attractorlab.checks.errors import InputError

if TYPE_CHECKING:
    from attractorlab.figures.style import Plate

Item = TypeVar("Item")
Result = TypeVar("Result")
Cell = str | int | float | None
_SUMMARIES = 3


def _printable(text: object) -> str:
    """With control codes spelt out, so that a file cannot drive the terminal."""
    unsafe = r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]"
    return re.sub(unsafe, lambda code: ascii(code[0])[1:-1], str(text))


def note(message: object) -> None:
    print(_printable(message), file=sys.stderr)


def complain(error: InputError) -> None:
    note(f"attractorlab: {error}")


def _shown(cell: Cell) -> str:
    return "" if cell is None else f"{cell:.12g}" if isinstance(cell, float) else _printable(cell)


def _for_spreadsheet(cell: Cell) -> str:
    """A leading apostrophe keeps text from being run as a formula."""
    text = _shown(cell)
    is_formula = isinstance(cell, str) and re.match(r"\s*[=+@-]", text)
    return f"'{text}" if is_formula and not re.fullmatch(r"[+-]\d*\.?\d*", text) else text


def print_table(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    if not sys.stdout.isatty():
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerows(map(_for_spreadsheet, row) for row in (header, *rows))
        return
    columns = (Column(Text(_shown(name)), overflow="fold") for name in header)
    table = Table(*columns, box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*(Text(_shown(cell)) for cell in row))
    Console().print(table)


def working(doing: str) -> Status:
    return Console(stderr=True).status(doing)


def attempt_each(
    work: Callable[[Item], Result], items: Sequence[Item], doing: str
) -> list[tuple[Item, Result]]:
    """The items that succeed, with their results, under a progress bar. The rest are reported."""
    done, console = [], Console(stderr=True)
    for item in track(
        items, doing, console=console, transient=True, disable=not sys.stderr.isatty()
    ):
        try:
            done.append((item, work(item)))
        except InputError as error:
            complain(error)
    return done


def note_reading(summaries: Iterable[str]) -> None:
    """Say what was taken from the files, given each one's ``Recording.summary``."""
    counts = Counter(summaries)
    for summary, count in counts.most_common(_SUMMARIES):
        note(f"Read {summary}" if counts.total() == 1 else f"Read from {count:,}: {summary}")
    if len(counts) > _SUMMARIES:
        note("Others were read otherwise; attractorlab inspect shows how")


def note_gaps(source: str, missing: int) -> None:
    if missing:
        note(f"{source}: left out {missing:,} missing value{'s' * (missing > 1)}")


def save_plot(plate: "Plate", path: Path) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        plate.save(path)
    note(f"Drew {path}")
