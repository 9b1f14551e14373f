import errno
import json
import subprocess
import sys

import pytest

from attractorlab.caching.identity import file_digest
from attractorlab.caching.results_folder import Receipt, ResultsFolder, receipt_path
from attractorlab.checks.errors import InputError


def run(folder, job, output, text, inputs=()):
    (folder / output).parent.mkdir(exist_ok=True)
    (folder / output).write_text(text)
    receipt = Receipt(f"key of {job}", rule=job)
    receipt.record(folder, [folder / name for name in inputs], {folder / output: folder / output})
    receipt.write(receipt_path(folder, job))


@pytest.fixture
def folder(tmp_path):
    run(tmp_path, "first", "cache/a.txt", "a")
    run(tmp_path, "second", "b.txt", "ours " * 100, ["cache/a.txt"])
    return tmp_path


def test_a_receipt_vouches_until_its_key_or_a_file_changes(folder):
    def vouches(key="key of second"):
        return ResultsFolder(folder).vouches_for("second", key)

    assert vouches()
    assert not vouches("another")
    (folder / "cache/a.txt").unlink()
    assert vouches()
    run(folder, "first", "cache/a.txt", "changed")
    assert not vouches()
    (folder / "cache/a.txt").unlink()
    assert not vouches()


@pytest.mark.parametrize("text", ["mine", "ours " * 100 + "and a note of mine"])
def test_no_job_runs_over_a_file_that_we_did_not_write(folder, text):
    (folder / "b.txt").write_text(text)
    with pytest.raises(InputError, match=r"b\.txt is in the way"):
        ResultsFolder(folder).make_room("second", ["b.txt"], [])
    assert ResultsFolder(folder).set_aside(["b.txt"]) == 0
    assert (folder / "b.txt").read_text() == text


def test_nor_over_such_a_log(folder):
    (folder / "third.log").write_text("mine")
    with pytest.raises(InputError, match=r"third\.log is in the way"):
        ResultsFolder(folder).make_room("third", [], ["third.log"])


def test_a_file_cut_short_is_copied_and_nothing_in_outdated_is_replaced(folder):
    for size in (200, 10):
        (folder / "b.txt").write_text(("ours " * 100)[:size])
        ResultsFolder(folder).make_room("second", ["b.txt"], [])
    sizes = {path.name: path.stat().st_size for path in (folder / "outdated").iterdir()}
    assert sizes == {"b.txt": 200, "b-2.txt": 10}


def test_results_of_version_0_1_are_ours_whichever_job_wrote_them(tmp_path):
    (tmp_path / "claims.csv").write_text("old")
    (tmp_path / ".keys").mkdir()
    released = {"key_digest": "0", "outputs": {"claims.csv": file_digest(tmp_path / "claims.csv")}}
    (tmp_path / ".keys/old_name.done").write_text(json.dumps(released))
    ResultsFolder(tmp_path).make_room("claims", ["claims.csv"], [])
    assert ResultsFolder(tmp_path).is_ours("claims.csv")


def test_a_result_is_out_of_date_with_any_job_before_it(folder):
    def stale(changed):
        return ResultsFolder(folder).out_of_date(
            lambda receipt: None if receipt.rule == changed else receipt.key_digest
        )

    assert stale(None) == set()
    assert stale("second") == {"b.txt"}
    assert stale("first") == {"b.txt", "cache/a.txt"}


HOLD = """
import fcntl, pathlib, sys
def refuse(*_): raise OSError({code}, "no flock here")
if {code}: fcntl.flock = refuse
from attractorlab.caching.results_folder import locked
with locked(pathlib.Path(sys.argv[1]), timeout=float(sys.argv[2])):
    print("held", flush=True)
    sys.stdin.read()
"""


@pytest.mark.parametrize("code", [0, errno.ENOSYS, errno.ENOLCK])
def test_a_lock_excludes_others_and_ends_with_a_killed_holder(tmp_path, code):
    words = [sys.executable, "-c", HOLD.format(code=code), tmp_path / "lock", "0"]

    def another():
        return subprocess.run(words, input="", capture_output=True, text=True)

    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"held\n"
        assert "Timeout" in another().stderr
        holder.kill()
    assert another().stdout == "held\n"
