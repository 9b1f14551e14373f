"""The workflow's jobs that join the files' fingerprints."""

from pathlib import Path

import xarray as xr

from attractorlab.recordings.measuring import Excerpts, Source, in_common_form
from attractorlab.recordings.settings import ReadingSettings
from attractorlab.recordings.standard import Standard
from attractorlab.recordings.sweeps import join_excerpts
from attractorlab.recordings.training import Model, validate


def _common(
    measured: list[xr.Dataset],
    paths: list[Path],
    reading: ReadingSettings,
    seed: int,
    excerpts: Excerpts | None = None,
) -> tuple[list[xr.Dataset], Standard]:
    sources = [Source.of_file(path, reading) for path in paths]
    return in_common_form(measured, sources, seed, excerpts)


def model(
    measured: list[xr.Dataset],
    paths: list[Path],
    labels: list[str],
    reading: ReadingSettings,
    seed: int,
) -> xr.Dataset:
    alike, standard = _common(measured, paths, reading, seed)
    return Model.fit(alike, labels, standard, seed).to_dataset()


def accuracy(
    measured: list[xr.Dataset],
    paths: list[Path],
    labels: list[str],
    reading: ReadingSettings,
    seed: int,
) -> xr.Dataset:
    return validate(_common(measured, paths, reading, seed)[0], labels, seed)


def windows(
    measured: list[xr.Dataset],
    paths: list[Path],
    labels: list[str],
    reading: ReadingSettings,
    seed: int,
    excerpts: Excerpts,
) -> xr.Dataset:
    alike, standard = _common(measured, paths, reading, seed, excerpts)
    return join_excerpts([one["excerpts"].values for one in alike], labels, standard.rate)
