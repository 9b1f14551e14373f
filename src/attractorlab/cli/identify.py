"""``attractorlab identify``: label new recordings."""

import argparse
from pathlib import Path
from typing import Any

from attractorlab.cli import options


def add_parser(subparsers: Any) -> None:
    about = (
        "Say which label each recording has, or that it is unknown. A file that fails is "
        "reported, the rest are still done, and the exit status is 1."
    )
    parser = options.add_command(subparsers, "identify", about, "model.nc new/*.csv")
    parser.add_argument("model", metavar="MODEL", type=Path, help="from attractorlab fit")
    parser.add_argument("files", metavar="FILE", type=Path, nargs="+", help="recordings")
    options.add_reading(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from attractorlab.cli import output
    from attractorlab.io.recording import Recording, read_signals
    from attractorlab.recordings.training import Model

    reading, model = options.reading_of(arguments), Model.load(arguments.model)

    def row(recording: Recording) -> list[output.Cell]:
        label, probability, is_unknown = model.identify(recording)
        output.note_gaps(recording.source, int(recording.gaps.sum()))
        if is_unknown:
            return [recording.source, "unknown", None, label]
        return [recording.source, label, round(probability, 3), label]

    def rows(file: Path) -> list[list[output.Cell]]:
        return [row(recording) for recording in read_signals(file, reading).series()]

    done = output.attempt_each(rows, arguments.files, "Identifying")
    header = ["file", "label", "probability", "nearest"]
    output.print_table(header, [row for _, some in done for row in some])
    return int(len(done) < len(arguments.files))
