"""``attractorlab compare``: distances between recordings."""

import argparse
import sys
from pathlib import Path
from typing import Any

from attractorlab.checks.errors import InputError
from attractorlab.cli import options


def add_parser(subparsers: Any) -> None:
    about = "Print the distances between recordings, and draw their dendrogram. Needs no labels."
    parser = options.add_command(subparsers, "compare", about, "runs/*.wav")
    parser.add_argument("files", metavar="FILE", type=Path, nargs="+", help="two or more")
    options.add_plot(parser, "dendrogram.png")
    options.add_reading(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from attractorlab.cli import output
    from attractorlab.recordings.comparing import compare
    from attractorlab.recordings.measuring import Source, in_common_form, measure

    reading = options.reading_of(arguments)
    plot = options.plot_path(arguments, Path("dendrogram.png"), arguments.files)
    sources = [Source.of_file(file, reading) for file in arguments.files]
    done = output.attempt_each(lambda source: measure(source, 0), sources, "Fingerprinting")
    if len(done) < 2:
        raise InputError(f"comparing needs two or more recordings, not {len(done)}")
    with output.working("Comparing"):
        measured, _ = in_common_form([one for _, one in done], [source for source, _ in done], 0)
        comparison = compare(measured, 0)
    for one in measured:
        output.note_gaps(one.attrs["source"], one.attrs["missing"])
    heads = names = comparison["recording"].values.tolist()
    if sys.stdout.isatty():  # numbers fit above a terminal's columns, where names would not
        heads = [str(number + 1) for number in range(len(names))]
        names = [f"{number} {name}" for number, name in zip(heads, names, strict=True)]
    distances = [[float(f"{d:.4g}") for d in row] for row in comparison["distance"].values]
    rows = [[name, *row] for name, row in zip(names, distances, strict=True)]
    output.print_table(["file", *heads], rows)
    if plot:
        from attractorlab.figures.recordings.dendrogram import draw

        output.save_plot(draw(comparison), plot)
    return int(len(done) < len(sources))
