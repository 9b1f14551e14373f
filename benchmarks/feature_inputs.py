"""Inputs for `features`, which no method was tuned on: python -m benchmarks.feature_inputs SIZE

They are written into the present folder.
"""

import gzip
import sys
from pathlib import Path

import edfio
import h5py
import nptdms
import numpy as np
import pandas as pd
from scipy.io import savemat
from scipy.signal import lfilter

from attractorlab.statistics.randomness import stream
from benchmarks.feature_calls import SIZES

RATE, LABELS, GROUPS = 1000, 3, 4


def machine(samples, channels, state, *name):
    """A saturating resonance in each channel, whose pitch tells the state."""
    random = stream(0, "features", *name)
    pitches = np.linspace(0.4, 2, channels) * (1 + 0.1 * state)
    ringing = [
        lfilter([1], [1, -1.8 * np.cos(p), 0.81], random.normal(size=samples)) for p in pitches
    ]
    columns = {f"sensor_{n}": np.tanh(x / 4).round(5) for n, x in enumerate(ringing)}
    return pd.DataFrame(columns)


def timed(table):
    return table.set_index(pd.Index(np.arange(len(table)) / RATE, name="time_s"))


def write_formats(run):
    timed(run).to_csv("run.csv")
    Path("run.csv.gz").write_bytes(gzip.compress(Path("run.csv").read_bytes(), 1))
    timed(run).reset_index().to_parquet("run.parquet")
    timed(run[: len(run) // 10]).to_excel("run.xlsx")
    savemat("run.mat", {"data": run.to_numpy(), "fs": RATE})
    with h5py.File("run.h5", "w") as file:
        file.update({"data": run.to_numpy(), "fs": RATE})
    with nptdms.TdmsWriter("run.tdms") as file:
        step = {"wf_increment": 1 / RATE}
        file.write_segment([nptdms.ChannelObject("run", n, run[n].to_numpy(), step) for n in run])
    edfio.Edf([edfio.EdfSignal(run[n].to_numpy(), RATE, label=n) for n in run]).write("run.edf")


def write_inputs(size):
    for number in range(size["files"]):
        label, group = number % LABELS, number // LABELS % GROUPS
        path = Path(f"labelled/state_{label}/machine_{group}/{number}.csv")
        path.parent.mkdir(parents=True, exist_ok=True)
        timed(machine(size["samples"], size["channels"], label, number)).to_csv(path)
    states = [0, 1, 0, 2]
    parts = [machine(size["run"] // 4, size["channels"], s, "run", n) for n, s in enumerate(states)]
    write_formats(pd.concat(parts, ignore_index=True))
    turns = np.linspace(0, 6 * np.pi, size.get("waypoints", 2))
    route = {"x": (20 + turns) * np.cos(turns), "y": (20 + turns) * np.sin(turns)}
    pd.DataFrame(route).to_csv("route.csv", index=False)


if __name__ == "__main__":
    write_inputs(SIZES[sys.argv[1]])
