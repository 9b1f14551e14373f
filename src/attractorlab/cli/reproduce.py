"""``attractorlab reproduce``: run the workflow in a folder of the user's."""

import argparse
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from attractorlab.checks.errors import InputError

_CHOOSES_EXECUTOR = ("--profile", "--workflow-profile", "--executor", "-e")


def _add_overlays(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--quick", action="store_true", help="a small run, into results/quick")
    parser.add_argument(
        "--extended", action="store_true", help="add the studies that go past the papers"
    )
    parser.add_argument(
        "--configfile",
        "--configfiles",
        nargs="+",
        action="extend",
        default=[],
        type=Path,
        help=argparse.SUPPRESS,
    )


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "reproduce",
        help="reproduce both papers in a folder",
        description="Reproduce both papers in DIR/results. DIR/config.yaml is yours to edit; it "
        "is written only if it is not there.",
        epilog="example: attractorlab reproduce --quick my-run --cores 2",
        allow_abbrev=False,
    )
    _add_overlays(parser)
    parser.add_argument("folder", metavar="DIR", type=Path, help="where to work; made if need be")
    parser.add_argument(
        "further", metavar="...", nargs=argparse.REMAINDER, help="passed on to Snakemake"
    )
    parser.set_defaults(run=run)


def project_folder() -> Path:
    """Where the Snakefile is: inside an installed package, or at the top of a checkout."""
    package = Path(__file__).parents[1]
    return package / "project" if (package / "project").is_dir() else package.parents[1]


def run(arguments: argparse.Namespace) -> None:
    # Our own options may also follow the folder, and Snakemake keeps only its last --configfile.
    late = argparse.ArgumentParser(
        prog="attractorlab reproduce", add_help=False, allow_abbrev=False
    )
    _add_overlays(late)
    arguments, further = late.parse_known_args(arguments.further, arguments)
    project, folder = project_folder(), arguments.folder
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError), (folder / "config.yaml").open("xb") as config:
            config.write((project / "config.yaml").read_bytes())
    except OSError as error:
        raise InputError(f"{folder}: cannot be used as a folder: {error.strerror}") from None
    named = [
        project / f"workflow/configs/{n}.yaml"
        for n in ("quick", "extended")
        if getattr(arguments, n)
    ]
    overlays = [path.absolute() for path in (*named, *arguments.configfile)]
    command = [
        sys.executable,
        "-m",
        "snakemake",
        *(["--configfile", *overlays] if overlays else []),
    ]
    command += ["--snakefile", project / "Snakefile", "--directory", folder.absolute()]
    if not any(word.partition("=")[0] in _CHOOSES_EXECUTOR for word in further):
        command += ["--cores", "all"]
    # Snakemake logs the user's name, which a container's bare uid does not have.
    os.environ.setdefault("USER", str(os.getuid()))
    os.execv(sys.executable, [*map(str, command), *further])
