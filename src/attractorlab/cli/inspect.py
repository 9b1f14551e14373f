"""``attractorlab inspect``: what is read from a file."""

import argparse
from pathlib import Path
from typing import Any

from attractorlab.cli import options

_FIRST = 3


def add_parser(subparsers: Any) -> None:
    about = "Show what is read from a file. That is its channels, samples, rate and first values."
    parser = options.add_command(subparsers, "inspect", about, "scope.csv")
    parser.add_argument(
        "file", metavar="FILE", type=Path, help="text, WAV, MATLAB, NumPy or netCDF"
    )
    options.add_plot(parser, "NAME-inspect.png, here")
    options.add_reading(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    import numpy as np

    from attractorlab.cli import output
    from attractorlab.io.recording import as_array
    from attractorlab.io.signals import read_signals

    file = arguments.file
    plot = options.plot_path(arguments, Path(f"{file.stem}-inspect.png"), [file])
    with output.working("Reading"):
        recording = read_signals(file, options.reading_of(arguments))
        array = as_array(recording)
    header = [
        "channel",
        "samples",
        "missing",
        "rate_hz",
        *(f"value_{n + 1}" for n in range(_FIRST)),
    ]
    counts, missing = (
        [int((~np.isnan(one)).sum()) for one in array.values.T],
        array.attrs["missing"],
    )
    rows = [
        [name, counts[at], missing, recording.rate, *array.values[:_FIRST, at].tolist()]
        for at, name in enumerate(recording.channels)
    ]
    if recording.labels:
        header.append("label")
        rows = [[*row, label] for row, label in zip(rows, recording.labels, strict=True)]
    output.print_table(header, rows)
    if plot:
        from attractorlab.figures.recordings.trace import draw

        output.save_plot(draw(array), plot)
