"""``attractorlab example``: recordings to try the other commands on."""

import argparse
from pathlib import Path
from typing import Any

from attractorlab.cli import options


def add_parser(subparsers: Any) -> None:
    about = "Write generated recordings to try the other commands on."
    parser = options.add_command(subparsers, "example", about, "demo")
    parser.add_argument("folder", metavar="DIR", type=Path, help="a new or empty folder")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from attractorlab.cli import output
    from attractorlab.recordings.example import KNOWN, STEP_AT, UNSEEN, write_example

    write_example(arguments.folder)
    holds = {
        "labelled": f"a subfolder for each of Sprott's flows {', '.join(KNOWN)}",
        "new": f"a new recording of each, and one of flow {UNSEEN}",
        "long_run.csv": f"a parameter falls by 1% at sample {STEP_AT}",
    }
    rows = [(str(arguments.folder / name), about) for name, about in holds.items()]
    output.print_table(["path", "holds"], rows)
