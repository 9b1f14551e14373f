"""``attractorlab changes``: where a long run changed."""

import argparse
from pathlib import Path
from typing import Any

from attractorlab.checks.errors import InputError
from attractorlab.cli import options


def add_parser(subparsers: Any) -> None:
    about = "Find where a recording's dynamics changed. Samples are counted from 0."
    parser = options.add_command(subparsers, "changes", about, "long_run.csv")
    parser.add_argument("file", metavar="FILE", type=Path, help="a recording")
    options.add_plot(parser, "NAME-changes.png, here")
    options.add_reading(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from attractorlab.cli import output
    from attractorlab.io.recording import as_array
    from attractorlab.io.signals import read_signals
    from attractorlab.recordings.changes.search import find_changes

    file = arguments.file
    plot = options.plot_path(arguments, Path(f"{file.stem}-changes.png"), [file])
    with output.working("Searching"):
        recording = read_signals(file, options.reading_of(arguments))
        try:
            samples = find_changes(recording.values)
        except InputError as error:
            raise InputError(f"{file}: {error}") from error
    output.note_gaps(recording.source, int(recording.gaps.sum()))
    times = recording.times(samples)
    seconds = [None] * len(samples) if times is None else times.tolist()
    output.print_table(["sample", "time_s"], zip(samples.tolist(), seconds, strict=True))
    if not len(samples):
        output.note("No change found.")
    if plot:
        from attractorlab.figures.recordings.trace import draw_changes

        places = samples if times is None else times
        output.save_plot(draw_changes(as_array(recording), places.tolist()), plot)
