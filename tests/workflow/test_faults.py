"""After any fault, the same command finishes the run by itself."""

import os
import random
import re
import resource
import signal
import subprocess
import time
from contextlib import suppress

import pytest

from tests.workflow.harness import (
    QUICK,
    assert_same_results,
    call,
    command,
    environment,
    jobs_run,
    snakemake,
)

pytestmark = pytest.mark.slow


def begin(folder, arguments=("--quiet", "host")):
    """A run in a process group of its own. By default it names each job that it starts."""
    printed = (folder / "printed.txt").open("w")
    with printed:
        words = command(folder, *arguments)
        return subprocess.Popen(
            words,
            stdout=printed,
            stderr=printed,
            env=environment(),
            start_new_session=True,
        )


def wait_for(text, run, folder):
    while run.poll() is None and text not in (folder / "printed.txt").read_text():
        time.sleep(0.05)


def kill(run):
    with suppress(ProcessLookupError):
        os.killpg(run.pid, signal.SIGKILL)
    return run.wait()


def started_and_finished(folder):
    printed = (folder / "printed.txt").read_text()
    jobs = {
        number: job
        for job, number in re.findall(r"log: \S+?/logs/(\S+)\.log\n +jobid: (\d+)", printed)
    }
    finished = re.findall(r"Finished jobid: (\d+)", printed)
    return set(jobs.values()), {jobs[number] for number in finished if number in jobs}


def test_a_run_killed_twenty_times_keeps_its_work_and_ends_as_a_clean_one(clean, tmp_path):
    draw, kept = random.Random(0), set()
    # Counted from these cues, the moments fall in every phase on a slow machine and on a fast one.
    for cue in ["", "jobid", "Finished jobid", "Finished jobid"] * 5:
        run = begin(tmp_path, ["carroll", "--quiet", "host"])
        wait_for(cue, run, tmp_path)
        time.sleep(draw.uniform(0, 1.5))
        assert kill(run) in (-signal.SIGKILL, 0), (tmp_path / "printed.txt").read_text()
        started, finished = started_and_finished(tmp_path)
        assert not started & kept
        kept |= finished
    assert kept
    assert not jobs_run(tmp_path, "carroll") & kept
    assert_same_results(tmp_path, clean, whole=False)


def test_a_full_disk_is_explained_and_recovered_from(copied, clean):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    (copied / QUICK / "identification/coefficients.nc").unlink()
    words = command(copied, "coefficients")
    printed = call(words, succeeds=False, env=environment(), preexec_fn=limit_file_size)
    reason, log = printed.splitlines()[-2:]
    assert "coefficients.nc: cannot be written" in reason
    assert log.split("log: ")[1] == str(copied / QUICK / "logs/coefficients.log")
    assert "Traceback" not in printed
    assert "signals" not in jobs_run(copied, "coefficients")
    assert_same_results(copied, clean)


def test_a_truncated_result_is_made_again(copied, clean):
    path = copied / QUICK / "identification/pe_delay.nc"
    times = path.stat()
    path.write_bytes(path.read_bytes()[:-100])
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert "pe_delay" in jobs_run(copied, "pe_delay")
    assert_same_results(copied, clean)


def test_only_a_real_run_into_the_same_folder_is_refused_while_another_is_alive(tmp_path):
    first = begin(tmp_path)
    try:
        wait_for("jobid", first, tmp_path)
        (key,) = tmp_path.glob(".snakemake/attractorlab/keys/*/statistics/key.json")
        before = key.read_text()
        os.killpg(first.pid, signal.SIGSTOP)
        assert "statistics" in snakemake(tmp_path, "--dry-run", "--config", "seed=1")
        snakemake(tmp_path, "lyapunov", "--config", "results=elsewhere")
        printed = snakemake(tmp_path, "--config", "seed=1", succeeds=False)
        assert printed.splitlines()[-1].startswith(
            f"attractorlab: another run is at work in {tmp_path}"
        )
        assert first.poll() is None
        assert key.read_text() == before
    finally:
        kill(first)


def test_ctrl_c_is_reported_as_such(tmp_path):
    run = begin(tmp_path, arguments=["carroll"])
    wait_for("jobs, about", run, tmp_path)
    os.killpg(run.pid, signal.SIGINT)
    assert run.wait() != 0
    printed = (tmp_path / "printed.txt").read_text()
    assert printed.splitlines()[-1].startswith("Stopped. Run the same command again")
    assert not re.search("memory|Failed|Traceback", printed)


def test_it_runs_where_the_file_system_has_no_flock(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import errno, fcntl\ndef flock(*_): raise OSError(errno.ENOLCK, '')\nfcntl.flock = flock"
    )
    paths = environment()["PYTHONPATH"] + os.pathsep + str(tmp_path)
    call(command(tmp_path, "statistics"), env=environment() | {"PYTHONPATH": paths})
    assert (tmp_path / QUICK / "identification/statistics.nc").exists()


def test_a_users_files_are_left_alone(tmp_path):
    mine = [tmp_path / name for name in ("report.html", "claims.csv", ".writing-book/chapter")]
    for path in mine:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    printed = snakemake(tmp_path, "--config", "results=.", succeeds=False)
    assert re.search(r"attractorlab: (report\.html|claims\.csv) is in the way", printed)
    assert "Traceback" not in printed
    snakemake(tmp_path, "lyapunov", "--config", "results=.")
    assert [path.read_text() for path in mine] == ["mine"] * 3


def test_a_config_too_large_for_the_memory_is_refused_with_the_estimate(tmp_path):
    (tmp_path / "huge.yaml").write_text("signals: {sections: 100000000}")
    printed = snakemake(tmp_path, overlays=[tmp_path / "huge.yaml"], succeeds=False)
    assert re.search(r"needs about [\d,.]+ GB of memory for the job \S+, and there are", printed)
    assert not (tmp_path / QUICK / "logs").exists()


def test_a_flow_that_diverges_is_refused_by_name(tmp_path):
    (tmp_path / "mine.yaml").write_text(
        "signals: {flows: {runaway: {equations: {x: x*x}, start: [1]}}}"
    )
    printed = snakemake(
        tmp_path, "--until", "signals", overlays=[tmp_path / "mine.yaml"], succeeds=False
    )
    assert printed.splitlines()[-2].startswith("Failed: ")
    assert "runaway diverges" in printed.splitlines()[-2]
