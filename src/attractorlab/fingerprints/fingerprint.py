"""Fingerprints of series: all that is kept of them, and the same whatever else is measured."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.arrays import whole_number
from attractorlab.checks.errors import InputError
from attractorlab.fingerprints.bridge import bridge
from attractorlab.fingerprints.gram import Joined, packed_grams
from attractorlab.fingerprints.gram_distances import packed_covariances
from attractorlab.fingerprints.kernels.filters import FLAT
from attractorlab.fingerprints.ring import ring
from attractorlab.fingerprints.spectrum import FREQUENCIES, power_spectra
from attractorlab.fingerprints.views import VIEWS, views_of
from attractorlab.reservoir.model import Reservoir

# Samples held at once. A longer series is measured in stretches, whose fingerprints are averaged.
STRETCH = 2**18
_SIGNALS_HELD = 128
_WASHOUT = 2
DEFAULT_NODES, MOST_NODES = 25, 200
_GAINS, _COUPLING = (0.3, 1.2), 0.9


class Fingerprints(NamedTuple):
    """Each array begins with (series, channel)."""

    covariance: NDArray[np.float32]  # (view, entry): of [states, next sample], packed
    rows: NDArray[np.float64]  # (view): how many rows that covariance is of
    amplitude: NDArray[np.float64]  # (view): log deviation; after the first, relative to it
    spectrum: NDArray[np.float64]  # (frequency): of the normalised signal
    level: NDArray[np.float64]  # the mean

    def take(self, series: Any) -> "Fingerprints":
        return Fingerprints(*(array[series] for array in self))

    def usable(self) -> NDArray[np.bool_]:
        """For each series, whether every channel varies in it."""
        return self.spectrum.max(axis=2).min(axis=1) > 0


def joined(parts: Sequence[Fingerprints]) -> Fingerprints:
    return Fingerprints(*map(np.concatenate, zip(*parts, strict=True)))


def fingerprint_reservoir(nodes: int, seed: int) -> Reservoir:
    if whole_number(nodes, "nodes", 2) > MOST_NODES:
        raise InputError(f"nodes must be at most {MOST_NODES}, not {nodes}")
    return ring(nodes, seed, _GAINS, _COUPLING)


def _normalised(
    signals: list[NDArray[Any]],
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.bool_] | None]:
    """Signals of one length at deviation 1 with their gaps bridged, their deviations, the gaps."""
    unit = np.array(signals, np.float64)
    missing = np.isnan(unit)
    gapped = np.flatnonzero(missing.any(axis=1))
    for row in gapped:
        absent, present = np.flatnonzero(missing[row]), np.flatnonzero(~missing[row])
        unit[row, absent] = np.interp(absent, present, unit[row, present]) if len(present) else 0
    # First to the range 0 to 1, so that squares neither overflow nor vanish.
    unit -= unit.min(axis=1, keepdims=True)
    spans = unit.max(axis=1)
    unit /= np.where(spans, spans, 1)[:, None]
    unit -= unit.mean(axis=1, keepdims=True)
    deviations = np.sqrt(np.einsum("st,st->s", unit, unit) / unit.shape[1])
    for row in gapped[spans[gapped] > 0]:
        unit[row] -= unit[row, ~missing[row]].mean()
        deviations[row] = unit[row, ~missing[row]].std()
        bridge(unit[row], np.flatnonzero(missing[row]))
    unit *= 1 / np.where(spans, deviations, 1)[:, None]
    return unit, spans * deviations, missing if len(gapped) else None


class _Measured(NamedTuple):
    grams: NDArray[np.float64]
    amplitudes: NDArray[np.float64]
    spectra: NDArray[np.float64]
    weights: NDArray[np.float64]  # the samples present, or 0 for a constant signal


def _measure(reservoir: Reservoir, signals: list[NDArray[Any]]) -> _Measured:
    """Of single channels. Those of one length are handled together where they are adjacent."""
    views, measures = [], []
    for length, alike in groupby(signals, len):
        unit, sizes, missing = _normalised(list(alike))
        drives, deviations = views_of(unit, missing)
        amplitudes = np.log(np.maximum(deviations, FLAT))
        amplitudes[:, 0] = np.log(np.where(sizes, sizes, 1))
        present = length - (0 if missing is None else missing.sum(axis=1))
        views.append((drives, deviations.size))
        measures.append((amplitudes, power_spectra(unit), present * (sizes > 0)))
    grams = packed_grams(reservoir, _in_a_row(views), len(signals) * len(VIEWS), (1,), _WASHOUT)
    return _Measured(
        grams.reshape(len(signals), len(VIEWS), -1),
        *map(np.concatenate, zip(*measures, strict=True)),
    )


def _in_a_row(parts: list[tuple[Joined, int]]) -> Joined:
    """Joined signals, each with its number of owners, as one."""
    if len(parts) == 1:
        return parts[0][0]
    gapped = any(len(part.kept) for part, _ in parts)
    shifted, start, owner = [], 0, 0
    for part, owners in parts:
        kept = part.kept if len(part.kept) or not gapped else np.ones(len(part.samples), bool)
        shifted.append((part.samples, kept, part.starts + start, part.lengths, part.owners + owner))
        start, owner = start + len(part.samples), owner + owners
    return Joined._make(map(np.concatenate, zip(*shifted, strict=True)))


def _measure_in_stretches(reservoir: Reservoir, signal: NDArray[Any]) -> _Measured:
    stretches = np.array_split(signal, math.ceil(len(signal) / STRETCH))
    grams, amplitudes, spectra, weights = map(
        np.concatenate, zip(*(_measure(reservoir, [part]) for part in stretches), strict=True)
    )
    shares = weights[:, None] / (weights.sum() or 1)
    sums = grams, shares * amplitudes, shares * spectra, weights
    return _Measured(*(array.sum(axis=0, keepdims=True) for array in sums))


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    """Indices in order of length, as many at a time as fit in a stretch, and at least one."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) == _SIGNALS_HELD or (len(batch) + 1) * lengths[index] > STRETCH):
            yield batch
            batch = []
        batch.append(index)
    yield batch


def fingerprints(reservoir: Reservoir, series: Sequence[NDArray[Any]]) -> Fingerprints:
    """Of checked series (channel, time), which have equally many channels."""
    signals = [channel for channels in series for channel in channels]
    size, views = reservoir.nodes + 1, (len(signals), len(VIEWS))
    found = Fingerprints(
        np.empty((*views, size * (size + 1) // 2), np.float32),
        np.empty(views),
        np.empty(views),
        np.empty((len(signals), FREQUENCIES)),
        np.array([np.nanmean(signal, dtype=np.float64) for signal in signals]),
    )
    for batch in _batches([len(signal) for signal in signals]):
        if len(signals[batch[0]]) > STRETCH:
            measured = _measure_in_stretches(reservoir, signals[batch[0]])
        else:
            measured = _measure(reservoir, [signals[index] for index in batch])
        found.covariance[batch] = packed_covariances(measured.grams)
        found.rows[batch] = measured.grams[:, :, -1] / [view.phases for view in VIEWS]
        found.amplitude[batch], found.spectrum[batch] = measured.amplitudes, measured.spectra
    return Fingerprints._make(array.reshape(len(series), -1, *array.shape[1:]) for array in found)
