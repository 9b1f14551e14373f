"""The workflow's jobs that join the files' fingerprints."""

from pathlib import Path
from typing import NamedTuple

import xarray as xr

from attractorlab.io.settings import ReadingSettings
from attractorlab.recordings.measuring import Excerpts, Source, in_common_form
from attractorlab.recordings.standard import Standard
from attractorlab.recordings.sweeps import join_excerpts
from attractorlab.recordings.training import Model, validate


class MeasuredFiles(NamedTuple):
    measured: list[xr.Dataset]
    paths: list[Path]
    labels: list[str]
    reading: ReadingSettings
    seed: int

    def alike(self, excerpts: Excerpts | None = None) -> tuple[list[xr.Dataset], Standard]:
        sources = [Source.of_file(path, self.reading) for path in self.paths]
        return in_common_form(self.measured, sources, self.seed, excerpts)


def model(files: MeasuredFiles) -> xr.Dataset:
    measured, standard = files.alike()
    return Model.fit(measured, files.labels, standard, files.seed).to_dataset()


def accuracy(files: MeasuredFiles) -> xr.Dataset:
    return validate(files.alike()[0], files.labels, files.seed)


def windows(files: MeasuredFiles, excerpts: Excerpts) -> xr.Dataset:
    measured, standard = files.alike(excerpts)
    return join_excerpts([one["excerpts"].values for one in measured], files.labels, standard.rate)
