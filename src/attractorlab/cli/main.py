"""The ``attractorlab`` command. Commands import what is heavy only when they run."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence
from types import ModuleType

from attractorlab.caching.cachedir import share_cache_root
from attractorlab.checks.errors import InputError
from attractorlab.cli import (
    baseline,
    changes,
    compare,
    example,
    fit,
    identify,
    inspect,
    reproduce,
    timeline,
)

# Each has add_parser(subparsers), which sets the default ``run``: a function from the parsed
# arguments to the exit status.
COMMANDS: tuple[ModuleType, ...] = (
    reproduce,
    example,
    inspect,
    baseline,
    fit,
    identify,
    timeline,
    compare,
    changes,
)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="attractorlab",
        description="Identify signals by their dynamics, and reproduce two papers on chaos.",
        epilog="Each command has its own --help, with an example.",
    )
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in COMMANDS:
        command.add_parser(subparsers)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    if argv is None:  # the process is ours
        # Imports make many objects and no garbage. Sweeping them, now and at exit, takes a second.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    try:
        share_cache_root()
        return arguments.run(arguments) or 0
    except InputError as error:
        print(f"attractorlab: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has gone, as `head` does. Keep Python's last flush from failing too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
