import json
import sys

import pytest
import xarray as xr

from attractorlab import InputError
from attractorlab.caching import codehash, identity, keys, opened_files, stage, store
from attractorlab.caching.keys import make_key, named_files
from attractorlab.caching.user_code import UserFunction

STAGE = "signals.stages:generate"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(opened_files, "digests", {})


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize(
    ("named", "source", "helper"),
    [
        ("code/mine.py:f", "from helper import N", "code/helper.py"),
        ("code/mine.py:f", "from tools.inner import N", "code/tools/inner.py"),
        ("code/mine.py:f", "from middle import N", "code/helper.py"),
        ("code/mine.py:f", "from package import N", "code/package/inner.py"),
        ("code/mine.py:f", "import importlib; N = importlib.import_module('a').N", "code/a.py"),
        ("study.mine:f", "from .helper import N", "study/helper.py"),
        ("mine:f", "from helper import N", "helper.py"),
    ],
)
def test_an_edit_to_an_imported_file_changes_the_key_and_the_result(
    tmp_path, named, source, helper
):
    file = named.removesuffix(":f").removesuffix(".py").replace(".", "/") + ".py"
    between = {"code/middle.py": "from helper import N"}
    between["code/package/__init__.py"] = "from .inner import N"
    write(tmp_path, between | {file: f"{source}\ndef f(x): return N * x", helper: "N = 2"})
    function = UserFunction(function=named)
    before = named_files(function)
    assert function.load("key")(5) == 10
    write(tmp_path, {helper: "N = 2  # a comment", "code/unused.py": "N = 4"})
    assert named_files(function.model_dump()) == before
    write(tmp_path, {helper: "N = 3"})
    assert named_files(function) != before
    assert function.load("key")(5) == 15


def test_two_folders_each_keep_their_own_helper_even_when_it_is_imported_late(tmp_path):
    source = "def f():\n    import helper\n    return helper.N"
    write(tmp_path, {"a/m.py": source, "b/m.py": source})
    write(tmp_path, {"a/helper.py": "N = 1", "b/helper.py": "N = 2"})
    a, b = (UserFunction(function=f"{folder}/m.py:f").load("key") for folder in "ab")
    assert [a(), b(), a()] == [1, 2, 1]
    assert "helper" not in sys.modules
    assert not list(tmp_path.rglob("__pycache__"))


def test_a_fault_in_the_file_beside_it_is_named_with_its_line(tmp_path):
    write(tmp_path, {"m.py": "from helper import f", "helper.py": "def f():\n    1 / 0"})
    with pytest.raises(InputError, match=r"key \(m.py:f\), at line 2 of helper.py: ZeroDivision"):
        UserFunction(function="m.py:f").load("key")()
    write(tmp_path, {"helper.py": "\ndef f(:"})
    with pytest.raises(InputError, match=r"helper.py, line 2"):
        named_files(UserFunction(function="m.py:f"))


def test_modules_that_we_import_by_name_count_as_code_that_runs(tmp_path):
    def reached(path):
        return {"/".join(file.parts[-2:]) for file in codehash.reached_files([path])}

    signals = reached(codehash.module_file("attractorlab.signals.stages"))
    readers = list(codehash.module_file("attractorlab.io.formats").parent.glob("*.py"))
    assert len(readers) > 1
    assert {f"formats/{path.name}" for path in readers} <= signals
    assert not any(name.startswith("tracking/") for name in signals)
    write(tmp_path, {"m.py": "import attractorlab as al"})
    assert "tracking/network.py" in reached(tmp_path / "m.py")


def test_a_key_made_inside_a_job_is_the_one_made_outside(tmp_path, monkeypatch):
    write(tmp_path, {"m.py": "def f(): pass", "data.csv": "1"})
    settings = {"a": [{"path": tmp_path / "data.csv"}], "b": UserFunction(function="m.py:f")}
    outside = make_key(STAGE, settings)
    assert len(outside["files"]) == 2
    monkeypatch.setattr(keys, "named_by_job", outside["files"])
    assert make_key(STAGE, json.loads(json.dumps(outside["settings"]))) == outside


def test_a_file_that_a_users_function_opens_itself_is_watched(tmp_path, monkeypatch):
    source = """
import sys
import xarray as xr
sys.path.append("elsewhere")
from helper import N
from far_away import M
def f():
    open("calls.txt", "a").write(".")
    return xr.Dataset({"sum": N + M + int(open("data.txt").read())})
"""
    write(tmp_path, {"m.py": source, "helper.py": "N = 1", "elsewhere/far_away.py": "M = 10"})
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(stage, "_job", {"results": "results"})
    monkeypatch.setattr(stage, "stage_function", lambda _: UserFunction(function="m.py:f").load(""))
    sums = []
    for data in ["100", "100", "2000"]:
        write(tmp_path, {"data.txt": data})
        sums.append(stage.cached_stage(STAGE, {})["sum"])
    assert sums == [111, 111, 2011]
    assert (tmp_path / "calls.txt").read_text() == ".."
    assert set(opened_files.digests) == {"data.txt", "elsewhere/far_away.py"}


@pytest.mark.parametrize(
    "name", ['"in/data.nc"', 'Path(__file__).parent / "in" / "data.nc"', "named"]
)
def test_a_file_that_a_c_library_opens_is_watched_too(tmp_path, monkeypatch, name):
    source = f"""
from pathlib import Path
import xarray as xr
def f(named):
    open("calls.txt", "a").write(".")
    data = xr.load_dataset({name}, engine="netcdf4")
    data.to_netcdf("its_own_log.nc")
    return data
"""
    write(tmp_path, {"m.py": source})
    function = UserFunction(function="m.py:f", options={"named": "in/data.nc"})
    monkeypatch.setattr(
        opened_files, "texts_in_settings", {"in/data.nc"} if name == "named" else set()
    )
    monkeypatch.setattr(stage, "_job", {"results": "results"})
    monkeypatch.setattr(stage, "stage_function", lambda _: function.load(""))
    for level in (1, 2):
        store.save(xr.Dataset({"level": level}), "in/data.nc")
        assert [stage.cached_stage(STAGE, {}).level for _ in range(2)] == [level, level]
    assert (tmp_path / "calls.txt").read_text() == ".."


def test_upgrading_one_of_our_libraries_changes_every_key(monkeypatch):
    before = keys.digest(make_key(STAGE, {}))
    assert identity.library_versions()["xarray"] == xr.__version__
    monkeypatch.setitem(identity.library_versions(), "xarray", "9999.1")
    assert keys.digest(make_key(STAGE, {})) != before


def test_upgrading_a_library_that_a_users_function_imports_outdates_it(tmp_path, monkeypatch):
    installed = {
        "site/gadget.py": "N = 1",
        "site/gadget-1.0.dist-info/METADATA": "Name: gadget\nVersion: 1.0\n",
        "site/gadget-1.0.dist-info/RECORD": "gadget.py,,\ngadget-1.0.dist-info/METADATA,,\n",
    }
    write(tmp_path, installed | {"m.py": "import gadget, numpy\ndef f(): return gadget.N"})
    monkeypatch.syspath_prepend(tmp_path / "site")
    folders = (*codehash._library_folders(), tmp_path / "site")
    monkeypatch.setattr(codehash, "_library_folders", lambda: folders)
    assert UserFunction(function="m.py:f").load("")() == 1
    assert opened_files.are_unchanged(opened_files.digests)
    (tmp_path / "site/gadget-1.0.dist-info").rename(tmp_path / "site/gadget-2.0.dist-info")
    assert not opened_files.are_unchanged(opened_files.digests)


def test_a_cached_stage_is_computed_once_for_each_content_and_once_more_if_forced(
    tmp_path, monkeypatch
):
    calls = []

    def count(**arguments):
        calls.append(arguments)
        return xr.Dataset({"call": len(calls)})

    def cached(level=0):
        store.save(xr.Dataset({"level": level}), tmp_path / "input.nc")
        inputs = {"signals": store.load(tmp_path / "input.nc")}
        return int(stage.cached_stage(STAGE, {"path": tmp_path / "a.csv"}, inputs).call)

    monkeypatch.setattr(stage, "stage_function", lambda name: count)
    monkeypatch.setattr(stage, "_job", {"results": "results"})
    write(tmp_path, {"a.csv": "1"})
    assert [cached(), cached(), cached(level=1), cached()] == [1, 1, 2, 1]
    write(tmp_path, {"a.csv": "22"})
    assert cached() == 3
    for run, call in [("first", 4), ("second", 5)]:
        stage._job["forced_by"] = run
        assert [cached(), cached()] == [call, call]


def test_a_key_does_not_depend_on_what_a_process_has_added_to_its_path(tmp_path, monkeypatch):
    write(tmp_path, {"code/m.py": "import helper", "lib/helper.py": "N = 1"})
    function = UserFunction(function="code/m.py:f")
    before = named_files(function)
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path / "lib")])
    assert named_files(function) == before
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "lib"))
    assert named_files(function) != before
