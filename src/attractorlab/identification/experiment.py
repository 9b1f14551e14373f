"""The sections that every method is given, and a reservoir's fits to them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from attractorlab.checks.errors import InputError
from attractorlab.reservoir.fitting import Fit
from attractorlab.reservoir.model import Reservoir
from attractorlab.reservoir.readout import fit_readouts, fitted_rows
from attractorlab.reservoir.settings import ReadoutSettings
from attractorlab.signals.sections import normalised
from attractorlab.statistics.randomness import stream

_SAMPLES_HELD = 5_000_000


@dataclass(frozen=True)
class Sections:
    """The first ``length`` samples of each section, normalised by themselves, and then noisy."""

    signals: xr.Dataset
    length: int
    noise: float
    normalise: bool
    seed: int

    @property
    def each(self) -> int:
        """Sections of each signal."""
        return self.signals.sizes["section"]

    def _of(self, name: str) -> NDArray[np.float64]:
        x = self.signals.x.sel(signal=name)[:, : self.length].values
        try:
            x = normalised(x) if self.normalise else x.copy()
        except InputError as error:
            raise InputError(f"flow {name}: {error}") from None
        for number, section in enumerate(x if self.noise else ()):
            draws = stream(self.seed, "noise", name, number).standard_normal(len(section))
            section += self.noise * section.std() * draws
        return x

    def groups(self) -> Iterator[tuple[slice, NDArray[np.float64]]]:
        """A few signals at a time, to bound the memory: which, and (signal × section, time)."""
        names = self.signals.signal.values.tolist()
        size = max(1, _SAMPLES_HELD // (self.each * self.length))
        for first in range(0, len(names), size):
            some = slice(first, first + size)
            yield some, np.concatenate([self._of(name) for name in names[some]])


def fit_sections(
    reservoir: Reservoir, sections: Sections, delays: NDArray[np.intp], readout: ReadoutSettings
) -> Fit:
    """Fits over (signal, section, delay, ...), given ``delays`` (signal, delay)."""
    rows = fitted_rows(sections.length, readout.transient, readout.max_delay)
    fits = [
        fit_readouts(reservoir, x, delays[some].repeat(sections.each, axis=0), rows, readout.ridge)
        for some, x in sections.groups()
    ]
    wholes = map(np.concatenate, zip(*fits, strict=True))
    return Fit(*(whole.reshape(-1, sections.each, *whole.shape[1:]) for whole in wholes))


def fingerprints(
    reservoir: Reservoir, sections: Sections, delays: NDArray[np.intp], readout: ReadoutSettings
) -> NDArray[np.float64]:
    """The coefficients (signal, section, delay, coefficient). A diverged run is an error."""
    found = fit_sections(reservoir, sections, delays, readout).coefficients
    if not np.isfinite(found).all():
        signal, section, *_ = np.argwhere(~np.isfinite(found))[0]
        name = sections.signals.signal.values[signal]
        raise reservoir.divergence(f"section {section} of flow {name}, at noise {sections.noise:g}")
    return found
