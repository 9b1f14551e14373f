import shutil

import pytest
from filelock import FileLock

from tests.workflow.harness import snakemake


@pytest.fixture(scope="session")
def clean(tmp_path_factory, worker_id):
    """A folder in which the quick workflow has run once, on two cores. Tests only read it."""
    base = tmp_path_factory.getbasetemp()
    shared = base if worker_id == "master" else base.parent
    folder = shared / "a clean run, größer"
    with FileLock(shared / "clean.lock"):
        if not (folder / "printed.txt").exists():
            (folder / "printed.txt").write_text(snakemake(folder))
    return folder


@pytest.fixture
def copied(clean, tmp_path):
    """A copy of that folder."""
    return shutil.copytree(clean, tmp_path / "copy")
