# What the rules share: cfg, results, figures, key, stage_command and environment.

import json
import sys
from contextlib import contextmanager
from pathlib import Path

from attractorlab.checks.errors import InputError
from attractorlab.config.loading import load_config

project = Path(workflow.snakefile).resolve().parents[2]
is_imported = Path(workflow.main_snakefile).resolve() != project / "Snakefile"


@contextmanager
def plain_errors():
    """End on bad input with its message alone. Snakemake adds a traceback to any exception."""
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"attractorlab: {error}")


with plain_errors():
    if is_imported:
        cfg = load_config(project / "config.yaml", changes=config)
    else:
        # Read again, since Snakemake's own reading takes 010 for 8 and 5.10 for 5.1.
        base = next(
            path for path in (Path("config.yaml"), project / "config.yaml") if path.exists()
        )
        given = workflow.config_settings
        cfg = load_config(base, given.configfiles, given.config)
results = cfg.results.as_posix()


def figures(*names, schematics=()):
    """Each figure's picture, PDF and caption and, unless it is a schematic, its numbers."""
    files, caption = [], str(project / "workflow/report/caption.rst")
    for name in (*names, *schematics):
        stem, category = f"{results}/figures/{name}", name.partition("/")[0]
        files += [report(f"{stem}.png", caption, category), f"{stem}.pdf", f"{stem}.txt"]
        files += [f"{stem}.csv"] * (name in names)
    return files


def uses_conda():
    return "conda" in map(str, workflow.deployment_settings.deployment_method)


def stage_command(wildcards, input, output):
    """The command that calls the key's stage, with each input as the argument of its name."""
    python = "python" if uses_conda() else sys.executable
    words = [python, project / "workflow/scripts/run_stage.py", input.key]
    for name, files in input.items():
        if name != "key" and isinstance(files, str):
            words.append(f"{name}={files}")
        elif name != "key":
            words += [f"{name}[]={file}" for file in files or [""]]
    return [*map(str, words), "--", *map(Path, output)]


def environment(wildcards):
    """environment.yml with the pins written out, since Snakemake reads a copy from elsewhere."""
    path = Path(".snakemake/attractorlab/environment.yml").absolute()
    if uses_conda():
        before_pip = (project / "environment.yml").read_text().partition("  - pip:")[0]
        # Some versions of conda take this word for a channel.
        before_pip = before_pip.replace("  - nodefaults\n", "")
        pins = (project / "requirements.txt").read_text().splitlines()
        text = f"{before_pip}  - pip: {json.dumps(pins)}\n"
        if not path.exists() or path.read_text() != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return path
    return project / "environment.yml"


include: "keys.smk"
