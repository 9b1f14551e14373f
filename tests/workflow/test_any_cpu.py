"""What holds with numba, NumPy and BLAS held to a generic CPU."""

import platform
import sys

import numpy as np
import pytest
import xarray as xr
from numpy._core._multiarray_umath import __cpu_dispatch__

from tests.workflow.harness import QUICK, REPO, call, command, environment

pytestmark = pytest.mark.slow
GENERIC = environment() | {
    "NUMBA_CPU_NAME": "generic",
    "OPENBLAS_CORETYPE": "Nehalem" if platform.machine() == "x86_64" else "ARMV8",
    "NPY_DISABLE_CPU_FEATURES": " ".join(__cpu_dispatch__),
}


def test_the_pinned_checksums_hold():
    printed = call(
        [sys.executable, "-m", "pytest", "-m", "checksum", "-p", "no:cacheprovider"],
        cwd=REPO,
        env=GENERIC,
    )
    assert " passed" in printed


def test_coefficients_and_errors_agree_within_the_stated_tolerance(clean, tmp_path):
    call(command(tmp_path, "--until", "pe_delay"), env=GENERIC)
    ours, theirs = (
        {
            name: xr.load_dataset(folder / QUICK / f"identification/{name}.nc")
            for name in ("signals", "coefficients", "pe_delay")
        }
        for folder in (tmp_path, clean)
    )
    xr.testing.assert_equal(ours["signals"], theirs["signals"])
    found, expected = (each["coefficients"].coefficients.values for each in (ours, theirs))
    assert (
        np.linalg.norm(found - expected, axis=-1) < 1e-6 * np.linalg.norm(expected, axis=-1)
    ).all()
    np.testing.assert_allclose(
        ours["pe_delay"].error_probability, theirs["pe_delay"].error_probability, atol=1e-4
    )
