"""The quick workflow on a real Slurm. `.ci/slurm start` provides one."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.workflow.harness import QUICK, REPO, assert_same_results, call, snakemake

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("slurm")]
# A test cluster has no accounting, and can be asked as often as we like.
IMPATIENT = ["--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "1"]
IMPATIENT += ["--seconds-between-status-checks", "1"]


@pytest.fixture(autouse=True)
def _slurm_is_up():
    # Without a configuration, a Slurm client would go looking for one on the network.
    configured = shutil.which("sinfo") and Path("/etc/slurm/slurm.conf").exists()
    if not (
        configured and subprocess.run(["scontrol", "ping"], capture_output=True).returncode == 0
    ):
        assert not os.environ.get("CI"), "CI must have a running Slurm"
        pytest.skip("no Slurm is running here; `.ci/slurm start` starts one")


def completed_in(folder):
    listing = call(["squeue", "--noheader", "--states=COMPLETED", "--format=%m|%Z"])
    return [line.split("|")[0] for line in listing.splitlines() if line.endswith(f"|{folder}")]


def test_the_slurm_profile_gives_a_local_runs_results(clean, tmp_path):
    snakemake(tmp_path, "--workflow-profile", REPO / "profiles/slurm", *IMPATIENT)
    memory_requests = completed_in(tmp_path)
    assert 10 < len(memory_requests) < len(list((tmp_path / QUICK / "logs").rglob("*.log"))) / 2
    assert len(set(memory_requests)) > 3
    assert_same_results(tmp_path, clean)


def test_a_sites_own_profile_works_too(copied, clean, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/config.yaml").write_text(
        "executor: slurm\njobs: 4\ndefault-resources: {slurm_partition: test}"
    )
    (copied / QUICK / "tracking/staying_times.nc").unlink()
    snakemake(copied, "--profile", tmp_path / "site", *IMPATIENT)
    assert len(completed_in(copied)) == 1
    assert_same_results(copied, clean)
