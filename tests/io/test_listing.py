import subprocess
import sys

import numpy as np
import pytest

from attractorlab.checks.errors import InputError
from attractorlab.io.labelled import read_labelled
from attractorlab.io.listing import list_labelled

LABELS = {"a.csv": "01", "b b.csv": "NA", "c.csv": "=1+1"}
SHEET = "file,label\n" + "".join(f"{file},{label}\n" for file, label in LABELS.items())
SAVED = {
    "clean": SHEET,
    "semicolons and crlf": SHEET.replace(",", ";").replace("\n", "\r\n"),
    "tabs": SHEET.replace(",", "\t"),
    "capitals": SHEET.upper(),
    "title and empty rows": "Labels, third try\n,\n" + SHEET.replace("01\n", "01\n,\n\n"),
    "no header": SHEET.partition("\n")[2],
    "other names": SHEET.replace("file,label", "Datei,Zustand"),
    "no endings": SHEET.replace(".csv", ""),
    "windows paths": SHEET.replace("a.csv", ".\\a.csv"),
    "more columns": "id,Class,by,name\n1,=1+1,me,c.csv\n2,01,me,a.csv\n3,NA,,b b.csv\n",
    "byte-order mark": "\ufeff" + SHEET,
}


@pytest.fixture
def listed(tmp_path):
    for name in LABELS:
        (tmp_path / name).write_text("1\n2\n")

    def of(text):
        (tmp_path / "labels.csv").write_bytes(text.encode())
        entries = list_labelled(tmp_path / "labels.csv").entries
        assert list_labelled(tmp_path).entries == entries
        return {entry.path.name: entry.label for entry in entries}

    return of


@pytest.mark.parametrize("form", SAVED)
def test_labels_come_back_as_typed(listed, form):
    assert listed(SAVED[form]) == LABELS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SHEET.replace("a.csv", "z.csv"), "line 2: no file 'z.csv'"),
        (SHEET.replace("NA", ""), "line 3: b b.csv has no label"),
        (SAVED["no header"].replace("01", ""), "line 1: a.csv has no label"),
        (SHEET + "a.csv,02\n", "line 5: a.csv is labelled '01' and '02'"),
        ("a.csv,x,y\nc.csv,x,y\n", "which column holds the labels"),
    ],
)
def test_a_faulty_sheet_is_refused_by_line(listed, text, message):
    with pytest.raises(InputError, match=message):
        listed(text)


def test_stray_files_are_passed_over_but_empty_recordings_are_not(tmp_path):
    files = {
        "01/a.txt": "1\n2\n",
        "01/.DS_Store": "",
        "01/._a.txt": "",
        "01/notes.txt": "",
        "01/day one.txt": "The probe slipped at 12:30.\n",
        "NA/day 2/b.CSV": "",
        "NA/photo.jpg": "",
        ".git/c.csv": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / name).write_text(text)
    entries, skipped, *_ = list_labelled(tmp_path)
    assert [(path.name, label) for path, label, _ in entries] == [("a.txt", "01"), ("b.CSV", "NA")]
    assert {path.name for path in skipped} == {"notes.txt", "day one.txt", "photo.jpg"}


def test_ucr_files(tmp_path):
    (tsv := tmp_path / "set.tsv").write_text(
        "01 1.5 2 3 4 5 6\nNA 4 5 6 7 8 NaN\nb 6 7 8 9 1 2\n".replace(" ", "\t")
    )
    assert list_labelled(tsv) is None
    data = read_labelled(tsv)
    assert data.labels == ["01", "NA", "b"]
    np.testing.assert_array_equal(data.readers[1]().values, [[4, 5, 6, 7, 8]])
    (ts := tmp_path / "set.ts").write_text(
        "# x\n@classLabel true a\n@data\n1,?,3,4,5,6:4,5,6,7,8,9:a\n"
    )
    values = read_labelled(ts).readers[0]().values
    np.testing.assert_array_equal(values, [[1, np.nan, 3, 4, 5, 6], [4, 5, 6, 7, 8, 9]])


def test_listing_is_light_enough_for_the_snakefile():
    code = "import sys, attractorlab.io.listing; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "xarray", "scipy", "pandas"} & set(loaded)
