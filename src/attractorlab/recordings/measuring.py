"""Fingerprinting files one at a time, so that a set of any size fits in memory."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xarray as xr

from attractorlab.checks.errors import InputError
from attractorlab.fingerprints.fingerprint import DEFAULT_NODES, fingerprint_reservoir
from attractorlab.io.recording import Recording, read_signals
from attractorlab.io.settings import ReadingSettings
from attractorlab.recordings.collection import fingerprint_dataset
from attractorlab.recordings.standard import Standard, conform


class Source(NamedTuple):
    """A recording that can be read again, should it have to be brought to another's form."""

    read: Callable[[], Recording]
    picked: bool = False

    @classmethod
    def of_file(cls, path: Path, reading: ReadingSettings) -> "Source":
        return cls(partial(read_signals, path, reading), bool(reading.channels))


class Excerpts(NamedTuple):
    """How much of the signal to keep beside its fingerprint, for the sweeps."""

    pieces: int
    length: int


def measure(
    source: Source, seed: int, excerpts: Excerpts | None = None, standard: Standard | None = None
) -> xr.Dataset:
    """A recording's fingerprint, in the given form or else its own."""
    recording = source.read()
    if recording.labels:
        raise InputError(f"{recording.source}: is a labelled set of series, not one recording")
    standard = standard or Standard.of(recording, source.picked)
    series = conform(recording, standard)
    found = fingerprint_dataset(
        fingerprint_reservoir(DEFAULT_NODES, seed), series, recording.source
    )
    if excerpts:
        samples = series.sizes["time"]
        length = min(excerpts.length, samples)
        starts = np.linspace(
            0, samples - length, min(excerpts.pieces, samples // length), dtype=int
        )
        pieces = np.array([series.values[:, start : start + length] for start in starts])
        found["excerpts"] = (("piece", "channel", "time"), pieces, {"long_name": "signal"})
    return found.assign_attrs(standard=standard.to_text(), source=recording.source)


def measure_file(path: Path, reading: ReadingSettings, seed: int, excerpts: Excerpts) -> xr.Dataset:
    return measure(Source.of_file(path, reading), seed, excerpts)


def in_common_form(
    measured: Sequence[xr.Dataset],
    sources: Sequence[Source],
    seed: int,
    excerpts: Excerpts | None = None,
) -> tuple[list[xr.Dataset], Standard]:
    """Fingerprints that can be compared. Only those of another form are measured again."""
    forms = [Standard.from_text(one.attrs["standard"]) for one in measured]
    common = Standard.common(forms)
    return [
        one if common.admits(form) else measure(source, seed, excerpts, common)
        for one, form, source in zip(measured, forms, sources, strict=True)
    ], common
