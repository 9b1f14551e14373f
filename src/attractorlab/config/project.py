"""Where the workflow's own files are."""

from pathlib import Path


def project_folder() -> Path:
    """Inside an installed package, or at the top of a checkout."""
    package = Path(__file__).parents[1]
    return package / "project" if (package / "project").is_dir() else package.parents[1]


def snakefile() -> str:
    """The path of attractorlab's Snakefile, for a workflow that imports it as a module.

    Returns
    -------
    str
        What the ``snakefile`` directive of a ``module`` takes.

    Examples
    --------
    >>> snakefile().endswith("Snakefile")
    True
    """
    return str(project_folder() / "Snakefile")
