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
from attractorlab.fingerprints.course import SKETCH, sketches
from attractorlab.fingerprints.gram import Joined, packed_grams
from attractorlab.fingerprints.gram_distances import one_blas_thread, packed_covariances
from attractorlab.fingerprints.kernels.filters import FLAT
from attractorlab.fingerprints.relations import band_count, relations
from attractorlab.fingerprints.ring import ring
from attractorlab.fingerprints.spectrum import FREQUENCIES, power_spectra
from attractorlab.fingerprints.views import VIEWS, views_of
from attractorlab.reservoir.model import Reservoir

# Samples held at once. A longer series is measured in stretches, whose fingerprints are averaged.
STRETCH = 2**18
_ENTRIES_HELD = 2**19  # of Gram matrices
_WASHOUT = 2
DEFAULT_NODES, MOST_NODES = 25, 200
_LEAST_ROWS = 8  # of a view that is worth measuring
_LEAST_FOR_SPECTRUM = 64  # samples; of fewer, it says no more than the views do
_LEAST_NODES = 4  # for each of many channels
_GAINS, _COUPLING = (0.3, 1.2), 0.9

# The blocks of features, in the order that a point holds them.
CHANNEL_BLOCKS = (*(view.block for view in VIEWS), "spectrum", "amplitudes", "size")
SERIES_BLOCKS = ("offset", "relations", "course")
BLOCKS = CHANNEL_BLOCKS + SERIES_BLOCKS


class Fingerprints(NamedTuple):
    """Each array begins with (series, channel)."""

    covariance: NDArray[np.float32]  # (view, entry): of [states, next sample], packed
    rows: NDArray[np.float64]  # (view): how many rows that covariance is of
    amplitude: NDArray[np.float64]  # (view): log deviation; after the first, relative to it
    spectrum: NDArray[np.float32]  # (frequency): of the normalised signal
    level: NDArray[np.float64]  # the mean
    sketch: NDArray[np.float32]  # (block): block means of the normalised signal
    relations: NDArray[np.float32]  # (other channel, band)

    def take(self, series: Any) -> "Fingerprints":
        return Fingerprints(*(array[series] for array in self))

    def usable(self) -> NDArray[np.bool_]:
        """For each series, whether every channel varies in it."""
        return ((self.rows[:, :, 0] > 0) | self.spectrum.any(axis=2)).all(axis=1)

    def with_gain(self, gain: float) -> "Fingerprints":
        amplitude = self.amplitude.copy()
        amplitude[:, :, 0] += math.log(gain)
        return self._replace(amplitude=amplitude, level=self.level * gain)

    def without_gain(self) -> "Fingerprints":
        """The same for a channel in any units, and with any offset."""
        amplitude = self.amplitude.copy()
        amplitude[:, :, 0] = 0
        return self._replace(amplitude=amplitude, level=np.zeros_like(self.level))


def joined(parts: Sequence[Fingerprints]) -> Fingerprints:
    return Fingerprints(*map(np.concatenate, zip(*parts, strict=True)))


def blocks_for(samples: float, channels: int) -> list[str]:
    """The blocks that are worth measuring in series of this size."""
    useless = [view.block for view in VIEWS if view.scale > max(1, samples / _LEAST_ROWS)]
    useless += ["spectrum"] * bool(samples < _LEAST_FOR_SPECTRUM) + ["relations"] * (channels == 1)
    return [name for name in BLOCKS if name not in useless]


def fingerprint_reservoir(nodes: int, seed: int, channels: int = 1) -> Reservoir:
    """Features go as the square of the nodes, so with this share many channels cost as one does."""
    if whole_number(nodes, "nodes", 2) > MOST_NODES:
        raise InputError(f"nodes must be at most {MOST_NODES}, not {nodes}")
    share = max(round(nodes / math.sqrt(channels)), min(nodes, _LEAST_NODES))
    return ring(share, seed, _GAINS, _COUPLING)


class _Normalised(NamedTuple):
    unit: NDArray[np.float64]
    levels: NDArray[np.float64]
    sizes: NDArray[np.float64]
    missing: NDArray[np.bool_] | None


def _normalised(signals: list[NDArray[Any]]) -> _Normalised:
    """Signals of one length at mean 0 and deviation 1, with their gaps bridged."""
    unit = np.array(signals, np.float64)
    missing = np.isnan(unit)
    gapped = np.flatnonzero(missing.any(axis=1))
    for row in gapped:
        absent, present = np.flatnonzero(missing[row]), np.flatnonzero(~missing[row])
        unit[row, absent] = np.interp(absent, present, unit[row, present]) if len(present) else 0
    # First to the range 0 to 1, so that squares neither overflow nor vanish.
    lows = unit.min(axis=1)
    unit -= lows[:, None]
    spans = unit.max(axis=1)
    unit /= np.where(spans, spans, 1)[:, None]
    means = unit.mean(axis=1)
    unit -= means[:, None]
    deviations = np.sqrt(np.einsum("st,st->s", unit, unit) / unit.shape[1])
    for row in gapped[spans[gapped] > 0]:
        unit[row] -= (mean := unit[row, ~missing[row]].mean())
        means[row] += mean
        deviations[row] = unit[row, ~missing[row]].std()
        bridge(unit[row], np.flatnonzero(missing[row]))
    unit *= 1 / np.where(spans, deviations, 1)[:, None]
    return _Normalised(
        unit, lows + spans * means, spans * deviations, missing if len(gapped) else None
    )


class _Measured(NamedTuple):
    grams: NDArray[np.float64]
    amplitudes: NDArray[np.float64]
    spectra: NDArray[np.float64]
    levels: NDArray[np.float64]
    sketches: NDArray[np.float64]
    weights: NDArray[np.float64]  # the samples present, or 0 for a constant signal


def _measure(reservoir: Reservoir, signals: list[NDArray[Any]], blocks: Sequence[str]) -> _Measured:
    """Of single channels. Those of one length are handled together where they are adjacent."""
    views, measures = [], []
    wanted = tuple(view for view in VIEWS if view.block in blocks)
    for length, alike in groupby(signals, len):
        unit, levels, sizes, missing = _normalised(list(alike))
        drives, deviations = views_of(unit, missing, wanted)
        amplitudes = np.log(np.maximum(deviations, FLAT))
        amplitudes[:, 0] = np.log(np.where(sizes, sizes, 1))
        present = length - (0 if missing is None else missing.sum(axis=1))
        spectra = (
            power_spectra(unit)
            if "spectrum" in blocks
            else np.zeros((len(unit), FREQUENCIES), "f4")
        )
        views.append((drives, deviations.size))
        measures.append((amplitudes, spectra, levels, sketches(unit), present * (sizes > 0)))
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


def _measure_in_stretches(
    reservoir: Reservoir, signal: NDArray[Any], blocks: Sequence[str]
) -> _Measured:
    stretches = np.array_split(signal, math.ceil(len(signal) / STRETCH))
    parts = (_measure(reservoir, [stretch], blocks) for stretch in stretches)
    each = _Measured._make(map(np.concatenate, zip(*parts, strict=True)))
    shares = each.weights / (each.weights.sum() or 1)
    amplitudes = np.einsum("s,sv->v", shares, each.amplitudes)
    present = np.array([not np.isnan(stretch).all() for stretch in stretches])
    level = each.levels[present].mean() if present.any() else 0.0
    sizes = np.exp(each.amplitudes[:, :1] - amplitudes[0]) * (shares[:, None] > 0)
    shifts = present * (each.levels - level) / np.exp(amplitudes[0])
    sketch = sketches((sizes * each.sketches + shifts[:, None]).reshape(1, -1))[0]
    spectrum = np.einsum("s,sf->f", shares, each.spectra)
    whole = each.grams.sum(axis=0), amplitudes, spectrum, level, sketch, each.weights.sum()
    return _Measured._make(np.asarray(part)[None] for part in whole)


def _batches(lengths: NDArray[np.intp], most: int) -> Iterator[NDArray[np.intp]]:
    """Indices in order of length, as many at a time as fit in a stretch, and at least one."""
    order = np.argsort(lengths, kind="stable")
    while len(order):
        some = lengths[order[:most]]
        count = max(1, np.count_nonzero(some * np.arange(1, len(some) + 1) <= STRETCH))
        yield order[:count]
        order = order[count:]


def _add_relations(series: Sequence[NDArray[Any]], found: Fingerprints) -> None:
    sizes = np.array([one.size for one in series])
    with one_blas_thread():
        for batch in _batches(sizes, len(sizes)):
            for size in np.unique(sizes[batch]):
                alike = batch[sizes[batch] == size]
                scales = found.level[alike], np.exp(found.amplitude[alike, :, 0])
                found.relations[alike] = relations([series[at] for at in alike], *scales)


def fingerprints(
    reservoir: Reservoir, series: Sequence[NDArray[Any]], blocks: Sequence[str] = CHANNEL_BLOCKS
) -> Fingerprints:
    """Of checked series (channel, time), which have equally many channels.

    Views, spectra and relations are measured only if they are among ``blocks``.
    """
    signals = [channel for channels in series for channel in channels]
    entries, views = (reservoir.nodes + 1) * (reservoir.nodes + 2) // 2, (len(signals), len(VIEWS))
    found = Fingerprints(
        np.empty((*views, entries), np.float32),
        np.empty(views),
        np.empty(views),
        np.empty((len(signals), FREQUENCIES), np.float32),
        np.empty(len(signals)),
        np.empty((len(signals), SKETCH), np.float32),
        np.zeros((len(signals), len(series[0]), band_count(len(series[0]))), np.float32),
    )
    lengths = np.repeat([one.shape[1] for one in series], len(series[0]))
    for batch in _batches(lengths, 1 + _ENTRIES_HELD // len(VIEWS) // max(entries, FREQUENCIES)):
        if lengths[batch[0]] > STRETCH:
            measured = _measure_in_stretches(reservoir, signals[batch[0]], blocks)
        else:
            measured = _measure(reservoir, [signals[index] for index in batch.tolist()], blocks)
        found.covariance[batch] = packed_covariances(measured.grams)
        found.rows[batch] = measured.grams[:, :, -1] / [view.phases for view in VIEWS]
        found.amplitude[batch], found.spectrum[batch] = measured.amplitudes, measured.spectra
        found.level[batch], found.sketch[batch] = measured.levels, measured.sketches
    found = Fingerprints._make(part.reshape(len(series), -1, *part.shape[1:]) for part in found)
    if "relations" in blocks and len(series[0]) > 1:
        _add_relations(series, found)
    return found
