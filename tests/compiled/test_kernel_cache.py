"""Kernels compile once for an install, and the cache is never stale."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import attractorlab

CALLER = """from attractorlab.callee import answer
from attractorlab.compiled.kernel import kernel

@kernel
def call(x):
    return answer(x)
"""
CALLEE = """from attractorlab.compiled.kernel import inlined

@inlined
def answer(x):
    return x + {}
"""
RUN = "from attractorlab.caller import call; print(call(1), len(call.stats.cache_misses))"


@pytest.fixture
def package(tmp_path):
    copy = shutil.copytree(Path(attractorlab.__file__).parent, tmp_path / "attractorlab")
    (copy / "caller.py").write_text(CALLER)
    (copy / "callee.py").write_text(CALLEE.format(1))
    return copy


def answers_and_compilations(package, processes=1):
    folder = str(package.parent)
    environment = os.environ | {
        "PYTHONPATH": folder,
        "NUMBA_CACHE_DIR": folder,
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    words = [sys.executable, "-c", RUN]
    started = [
        subprocess.Popen(words, env=environment, stdout=subprocess.PIPE, text=True)
        for _ in range(processes)
    ]
    return sorted(process.communicate()[0].strip() for process in started)


def test_parallel_jobs_compile_once_and_an_edit_to_a_called_file_is_seen(package):
    assert answers_and_compilations(package, processes=3) == ["2 0", "2 0", "2 1"]
    assert not list(package.rglob("*.nb[ic]"))
    (package / "callee.py").write_text(CALLEE.format(2))
    assert answers_and_compilations(package) == ["3 1"]
