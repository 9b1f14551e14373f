"""What is measured of each channel alone."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from attractorlab.fingerprints.bridge import bridge
from attractorlab.fingerprints.course import sketches
from attractorlab.fingerprints.gram import Joined, packed_grams
from attractorlab.fingerprints.kernels.filters import FLAT
from attractorlab.fingerprints.spectrum import FREQUENCIES, power_spectra
from attractorlab.fingerprints.views import VIEWS, views_of
from attractorlab.reservoir.model import Reservoir

# Samples held at once. A longer series is measured in stretches, whose fingerprints are averaged.
STRETCH = 2**18
_WASHOUT = 2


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


class ChannelMeasures(NamedTuple):
    grams: NDArray[np.float64]  # (signal, view among the blocks, entry)
    amplitudes: NDArray[np.float64]
    spectra: NDArray[np.float64]
    levels: NDArray[np.float64]
    sketches: NDArray[np.float64]
    weights: NDArray[np.float64]  # the samples present, or 0 for a constant signal


def measure_channels(
    reservoir: Reservoir, signals: list[NDArray[Any]], blocks: Sequence[str]
) -> ChannelMeasures:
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
        views.append((drives, len(unit) * len(wanted)))
        measures.append((amplitudes, spectra, levels, sketches(unit), present * (sizes > 0)))
    grams = packed_grams(reservoir, _in_a_row(views), len(signals) * len(wanted), (1,), _WASHOUT)
    return ChannelMeasures(
        grams.reshape(len(signals), len(wanted), -1),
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


def measure_in_stretches(
    reservoir: Reservoir, signal: NDArray[Any], blocks: Sequence[str]
) -> ChannelMeasures:
    stretches = np.array_split(signal, math.ceil(len(signal) / STRETCH))
    parts = (measure_channels(reservoir, [stretch], blocks) for stretch in stretches)
    each = ChannelMeasures._make(map(np.concatenate, zip(*parts, strict=True)))
    shares = each.weights / (each.weights.sum() or 1)
    amplitudes = np.einsum("s,sv->v", shares, each.amplitudes)
    present = np.array([not np.isnan(stretch).all() for stretch in stretches])
    level = each.levels[present].mean() if present.any() else 0.0
    sizes = np.exp(each.amplitudes[:, :1] - amplitudes[0]) * (shares[:, None] > 0)
    shifts = present * (each.levels - level) / np.exp(amplitudes[0])
    sketch = sketches((sizes * each.sketches + shifts[:, None]).reshape(1, -1))[0]
    spectrum = np.einsum("s,sf->f", shares, each.spectra)
    whole = each.grams.sum(axis=0), amplitudes, spectrum, level, sketch, each.weights.sum()
    return ChannelMeasures._make(np.asarray(part)[None] for part in whole)
