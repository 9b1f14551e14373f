import numpy as np
import pytest

from attractorlab.checks.errors import InputError
from attractorlab.io.labelled import read_labelled

X = np.random.default_rng(0).normal(size=(8, 20)).round(3)


def make(folder, *names):
    for name, values in zip(names, X, strict=False):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        np.savetxt(folder / name, values, "%g")


@pytest.fixture
def sheet(tmp_path):
    def with_columns(**spare):
        make(tmp_path, *(f"{n}.csv" for n in range(8)))
        columns = {"file": [f"{n}.csv" for n in range(8)], "label": "aaaabbbb", **spare}
        rows = [columns, *zip(*columns.values(), strict=True)]
        (path := tmp_path / "labels.csv").write_text("\n".join(map(",".join, rows)))
        return path

    return with_columns


def test_a_folder_gives_recordings_labels_and_groups(tmp_path):
    make(tmp_path, "no/ann/1.csv", "no/bob/day/2.csv", "yes/3.csv", "yes/ann/4.csv")
    data = read_labelled(tmp_path, rate=50)
    assert data.labels == ["no", "no", "yes", "yes"]
    assert data.groups == ["ann", "bob", str(tmp_path / "yes/3.csv"), "ann"]
    np.testing.assert_array_equal(np.squeeze(data.recordings), X[:4])
    assert data.recordings[0].attrs["rate"] == 50
    assert read_labelled(tmp_path, groups="none").groups is None


def test_one_subfolder_a_label_is_no_grouping(tmp_path):
    make(tmp_path, "a/csv/1.csv", "a/csv/2.csv", "b/csv/3.csv")
    assert read_labelled(tmp_path).groups is None


def test_results_hidden_folders_and_loops_are_no_labels(tmp_path):
    make(tmp_path, "a/1.csv", "b/2.csv", "out/claims.csv", "results/quick/claims.csv", ".x/3.csv")
    (tmp_path / "out/.keys").mkdir()
    (tmp_path / "results/quick/.keys").mkdir()
    (tmp_path / "a/back").symlink_to(tmp_path)
    assert read_labelled(tmp_path).labels == ["a", "b"]


@pytest.mark.parametrize("name", ["bearing", "Speaker", "subject_id", "group"])
def test_a_column_of_units_gives_the_groups(sheet, name):
    data = read_labelled(sheet(**{name: "11223344", "load": "12121212"}))
    assert data.groups == list("11223344")
    assert name in data.grouped_by


def test_a_column_that_might_hold_groups_is_asked_about(sheet):
    path = sheet(rig="xxyyxxyy")
    with pytest.raises(InputError, match=r"'rig'.*groups"):
        read_labelled(path)
    assert read_labelled(path, groups="RIG").groups == list("xxyyxxyy")
    assert read_labelled(path, groups="none").groups is None
    with pytest.raises(InputError, match=r"no column 'rag'.*'rig'"):
        read_labelled(path, groups="rag")


def test_columns_that_cannot_be_groups_are_let_be(sheet):
    path = sheet(id="12345678", code="00001111", by="mmmmmmmm", notes="xyxyxyxy")
    assert read_labelled(path).groups is None


def test_a_ucr_file_is_a_set(tmp_path):
    np.savetxt(path := tmp_path / "set.tsv", np.column_stack([[1, 2] * 4, X]), "%g", "\t")
    data = read_labelled(path)
    assert data.labels == ["1", "2"] * 4
    np.testing.assert_array_equal(np.squeeze(data.recordings), X)
