import bz2
import gzip
import lzma
import os
import subprocess
import sys
import zipfile

import edfio
import h5py
import netCDF4
import nptdms
import numpy as np
import pandas as pd
import pytest
import soundfile
import xarray as xr
from scipy import sparse
from scipy.io import savemat

from attractorlab.checks.errors import InputError
from attractorlab.io.recording import read_recording
from tests.io.files import T, X, assert_read, write

TABLE = pd.DataFrame({"Time (s)": T, "a": X[:, 0], "b": X[:, 1]})
CSV = TABLE.to_csv(index=False).encode()
DATES = pd.date_range("2024-03-05", periods=200, freq="4ms")

STRUCT = np.empty((1, 1), [(field, object) for field in ("z", "cell", "by", "fs")])
STRUCT[0, 0] = (
    X[:, :1],
    np.array([[X[:, 1:], np.zeros((0, 0))]], object),
    np.array(["me"]),
    np.array([[250.0]]),
)


def save_hdf5(path):
    with h5py.File(path, "w") as file:
        file["run/fast"], file["run/slow"] = X, X[:5]
        file["run/fast"].attrs["sample_rate"] = "0.25 kHz"
        file["run/slow"].attrs["sample_rate"] = 5


def save_records(path):
    with h5py.File(path, "w") as file:
        file["log"] = np.rec.fromarrays([1000 * T, *X.T], names="t_ms,a,b")


def save_tdms(path):
    facts = {"wf_increment": 0.004}
    with nptdms.TdmsWriter(path) as file:
        for part in (X[:120], X[120:]):
            file.write_segment(
                [
                    nptdms.ChannelObject("Run", n, part[:, at].copy(), facts)
                    for at, n in enumerate("ab")
                ]
            )


def save_workbook(path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"gain": [2]}).to_excel(book, sheet_name="Notes")
        TABLE.to_excel(book, sheet_name="Data", startrow=2, startcol=1, index=False)


def save_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("r.csv", CSV)


def save_lvm(path):
    head = "\t\nChannels\t2\t\nSamples\t50\t50\nDelta_X\t0.004\t0.004\n"
    head += "***End_of_Header***\nX_Value\ta\tb\tComment\n"
    rows = [f"{head * (n % 50 == 0)}{T[n % 50]}\t{a}\t{b}\n" for n, (a, b) in enumerate(X)]
    path.write_text("LabVIEW Measurement\t\n***End_of_Header***\n" + "".join(rows))


def save_matlab_73(path, **variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, (kind, value) in variables.items():
            file.create_dataset(name, data=np.atleast_2d(value).T).attrs["MATLAB_class"] = (
                np.bytes_(kind)
            )
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def save_objects(path, version, **variables):
    pytest.importorskip("matio").save_to_mat(path, variables, version=version)


def save_cf(path, unit, times, **more):
    data = {"a": ("time", X[:, 0]), "b": ("time", X[:, 1])}
    time = ("time", times, {"units": unit, "bounds": "time_bnds"})
    xr.Dataset(data | {"time_bnds": (("time", "nv"), X)}, {"time": time, **more}).to_netcdf(path)


FILES = {
    "r.h5": save_hdf5,
    "records.hdf5": save_records,
    "hdf5.dat": save_hdf5,
    "r.tdms": save_tdms,
    "r.xlsx": save_workbook,
    "dated.xlsx": lambda p: TABLE[["a", "b"]].set_index(DATES).to_excel(p),
    "r.parquet": lambda p: TABLE.assign(by="me", on=True).to_parquet(p),
    "dated.parquet": lambda p: TABLE[["a", "b"]].set_index(DATES.tz_localize("CET")).to_parquet(p),
    "r.feather": TABLE.to_feather,
    "r.csv.gz": lambda p: p.write_bytes(gzip.compress(CSV)),
    "r.csv.bz2": lambda p: p.write_bytes(bz2.compress(CSV)),
    "r.CSV.XZ": lambda p: p.write_bytes(lzma.compress(CSV)),
    "r.zip": save_zip,
    "text.xls": lambda p: p.write_bytes(CSV),
    "dated.npz": lambda p: np.savez(p, when=DATES.to_numpy(), signal=X),
    "eeglab.mat": lambda p: savemat(p, {"EEG": {"srate": 250, "times": 1000 * T, "data": X.T}}),
    "beside.mat": lambda p: savemat(
        p, {"x": X, "fs": 250, "run": {"ok": T > 0.1}, "K": sparse.eye(20000).tocsc()}
    ),
    "cell.mat": lambda p: savemat(p, {"x": np.array([X[:, 0], X[:, 1], "V"], object), "fs": 250}),
    "v73.mat": lambda p: save_matlab_73(
        p,
        b=("double", X[:, 1]),
        a=("double", X[:, 0]),
        fs=("double", 250),
        ok=("logical", np.uint8(T > 0.1)),
    ),
    "struct73.mat": lambda p: save_objects(p, "v7.3", run=STRUCT),
    "table.mat": lambda p: save_objects(p, "v7", T=TABLE),
    "table73.mat": lambda p: save_objects(p, "v7.3", T=TABLE),
    "timetable.mat": lambda p: save_objects(p, "v7", T=TABLE[["a", "b"]].set_index(DATES)),
    "datetime.mat": lambda p: save_objects(
        p, "v7", x=X, fs=np.array([[250.0]]), when=DATES.to_numpy()[:1]
    ),
    "bounds.nc": lambda p: save_cf(p, "millisecond since 2020-01-01", 1000 * T),
    "track.nc": lambda p: save_cf(p, "s", T, lat=("time", 50 + T)),
}


@pytest.mark.parametrize("name", FILES)
def test_formats(tmp_path, name):
    FILES[name](path := tmp_path / name)
    assert_read(read_recording(path), 250)
    path.write_bytes(path.read_bytes()[:20] + bytes(100))
    with pytest.raises(InputError, match=name):
        read_recording(path)


def test_labview_segments_are_joined(tmp_path):
    save_lvm(path := tmp_path / "r.lvm")
    assert_read(read_recording(path), 250)
    path.write_text(path.read_text().replace("Delta_X\t0.004", "Delta_X\t0.008", 1))
    with pytest.raises(InputError, match=r"r\.lvm, line"):
        read_recording(path)


def test_edf_gives_physical_values_at_each_signals_own_rate(tmp_path):
    scale = {"physical_range": (-32768 / 2, 32767 / 2)}
    halves = (200 * X).round() / 2
    signals = [
        edfio.EdfSignal(halves[:, 0], 100, label="C3", **scale),
        edfio.EdfSignal(halves[::2, 1], 50, label="Resp.", **scale),
    ]
    edfio.Edf(signals).write(path := tmp_path / "r.edf")
    with pytest.raises(InputError, match=r"C3 \(200\), Resp. \(100\).*channels"):
        read_recording(path)
    assert_read(read_recording(path, channels="c3"), 100, halves[:, :1])
    assert_read(read_recording(path, channels="Resp*"), 50, halves[::2, 1:])


def test_bdf_leaves_out_its_triggers(tmp_path):
    counts, scale = (10**5 * X).round(), {"physical_range": (-(2**23), 2**23 - 1)}
    names = zip(["Fz", "Status"], counts.T, strict=True)
    signals = [edfio.BdfSignal(values, 100, label=name, **scale) for name, values in names]
    edfio.Bdf(signals).write(path := tmp_path / "r.bdf")
    assert_read(read_recording(path), 100, counts[:, :1])


def test_a_workbook_of_two_tables_needs_the_option(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "r.xlsx") as book:
        TABLE[:50].to_excel(book, sheet_name="Before")
        TABLE.to_excel(book, sheet_name="After")
    with pytest.raises(InputError, match=r"'Before', 'After'.*option sheet"):
        read_recording(path)
    assert_read(read_recording(path, sheet="after"), 250)


def test_complex_counts_in_matlab_73(tmp_path):
    counts = (1000 * X).astype(np.int16)
    save_matlab_73(
        path := tmp_path / "r.mat", iq=("int16", np.rec.fromarrays(counts.T, names="real,imag"))
    )
    assert_read(read_recording(path), None, counts)


def test_cf_masks_dates_and_units(tmp_path):
    with netCDF4.Dataset(path := tmp_path / "r.nc", "w", format="NETCDF3_CLASSIC") as file:
        file.createDimension("obs", 200)
        for name, unit, values in [
            ("speed", "m s-1", T),
            ("when", "hour since 2020-01-01", np.arange(200)),
            ("a", "V", X[:, 0]),
        ]:
            file.createVariable(name, "f8", "obs").units = unit
            file[name][:] = values
        file["a"].valid_range = [-9, 9]
        file["a"][5:7] = [99, netCDF4.default_fillvals["f8"]]
    recording = read_recording(path)
    assert_read(recording, 1 / 3600, np.delete(np.column_stack([T, X[:, 0]]), [5, 6], axis=0))
    assert recording["date"][1] == np.datetime64("2020-01-01T01:00")
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(InputError, match="cut short"):
        read_recording(path)


def test_the_time_dimension_may_be_the_shorter(tmp_path):
    xr.DataArray(X.ravel().reshape(10, 40), {"time": T[:10]}, ("time", "probe")).to_netcdf(
        path := tmp_path / "r.nc"
    )
    assert_read(read_recording(path), 250, X.reshape(10, 40))
    np.save(path := tmp_path / "r.npy", X.reshape(10, 40))
    assert_read(read_recording(path, layout="columns"), None, X.reshape(10, 40))


def test_unfinished_and_compressed_sound(tmp_path):
    counts = (1000 * X).astype(np.int16)
    soundfile.write(path := tmp_path / "r.wav", counts, 8000)
    data = path.read_bytes()
    path.write_bytes(data[:4] + (36).to_bytes(4, "little") + data[8:40] + bytes(4) + data[44:])
    assert_read(read_recording(path), 8000, counts)
    soundfile.write(path, np.sin(np.arange(640) / 5) / 2, 8000, "GSM610")
    assert read_recording(path).std() == pytest.approx(2**15 / 8**0.5, rel=0.2)


@pytest.mark.parametrize(
    ("name", "start", "message"),
    [
        ("r.abf", b"\0\1", "Axon"),
        ("r.dat", b"SQLite format 3\0", "SQLite"),
        ("r.csv", b"%PDF-1.7", "PDF"),
        ("r.json", b"[1, 2]", "JSON"),
        ("r.bin", bytes(range(256)), "binary data"),
        ("r.wav.gz", b"\x1f\x8b", "unpack it"),
    ],
)
def test_a_format_that_is_not_read_is_named(tmp_path, name, start, message):
    (path := tmp_path / name).write_bytes(start)
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_recording(path)


def test_a_missing_extra_is_named_with_its_command(tmp_path, monkeypatch):
    TABLE.to_parquet(path := tmp_path / "r.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r'pip install "\.\[parquet\]"'):
        read_recording(path)


def test_a_netcdf_file_that_another_program_has_open(tmp_path):
    FILES["bounds.nc"](path := tmp_path / "r.nc")
    code = f"import h5py; held = h5py.File({str(path)!r}, 'a'); print(flush=True); input()"
    environment = os.environ | {"HDF5_USE_FILE_LOCKING": "TRUE"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], env=environment, **pipes) as other:
        other.stdout.readline()
        try:  # HDF5 heeds the lock only if it was imported before attractorlab
            outcome = read_recording(path).attrs["reading"]
        except InputError as error:
            outcome = str(error)
        other.stdin.write(b"\n")
    assert "a, b at 250 Hz" in outcome or "another program has it open" in outcome


def test_threads_may_read_at_once(tmp_path):
    names = ["bounds.nc", "r.h5", "v73.mat"]
    for name in names:
        FILES[name](tmp_path / name)
    write(tmp_path / "r.csv", "a,b", X)
    names += ["r.csv", *names[:1] * 4]
    code = f"""
from concurrent.futures import ThreadPoolExecutor
from attractorlab.io.recording import read_recording
with ThreadPoolExecutor(4) as pool:
    print(*{{one.shape for one in pool.map(read_recording, {names} * 15)}})
"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path) == b"(200, 2)\n"
