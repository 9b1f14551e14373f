"""The ``attractorlab`` command. Commands import what is heavy only when they run."""

import argparse
import atexit
import errno
import gc
import io
import os
import sys
from collections.abc import Sequence
from types import ModuleType

from attractorlab import __version__
from attractorlab.caching.cachedir import share_cache_root
from attractorlab.checks.errors import InputError
from attractorlab.cli import (
    baseline,
    changes,
    compare,
    diff,
    example,
    explain,
    fit,
    identify,
    inspect,
    reproduce,
    timeline,
    verify,
)
from attractorlab.cli.output import complain

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

# Each has add_parser(subparsers), which sets the default ``run``: a function from the parsed
# arguments to the exit status.
COMMANDS: tuple[ModuleType, ...] = (
    reproduce,
    verify,
    diff,
    example,
    inspect,
    baseline,
    fit,
    identify,
    timeline,
    explain,
    compare,
    changes,
)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="attractorlab",
        description="Identify signals by their dynamics, and reproduce two papers on chaos.",
        epilog="Each command has its own --help, with an example.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in COMMANDS:
        command.add_parser(subparsers)
    return parser


def _refuse_closed_streams(words: Sequence[str]) -> None:
    """Python sets a stream to None if it was closed, as by ``<&-`` or by some service managers."""
    if sys.stdout is None:
        raise InputError("standard output is closed; send it to a file, or to /dev/null")
    if sys.stdin is None and "-" in words:
        raise InputError("standard input is closed, so there is nothing to read from -")


def _discard_output() -> None:
    """Keep Python's last flush from failing as ours did."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    if argv is None:  # the process is ours
        argv = sys.argv[1:]
        sys.stderr = sys.stderr or io.StringIO()
        # Imports make many objects and no garbage. Sweeping them, now and at exit, takes a second.
        gc.set_threshold(500_000)
        atexit.register(gc.freeze)
    arguments = build_parser().parse_args(argv)
    try:
        _refuse_closed_streams(argv)
        share_cache_root()
        status = arguments.run(arguments) or 0
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader has gone, as `head` does
        _discard_output()
        return 141
    except InputError as error:
        complain(error)
        return 1
    except OSError as error:
        # The system names no file when a write to an open stream fails.
        if is_output := error.filename is None and error.errno in _NO_ROOM:
            _discard_output()
        place = "the output cannot be written" if is_output else error.filename
        complain(InputError(f"{place}: {error.strerror}" if place else error))
        return 1
    return status
