"""Fitting a window model: every figure in it that sets an alarm comes from held-out windows."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.series import LEAST_LENGTH, missing_samples
from attractorlab.compiled.threads import one_blas_thread, thread_map
from attractorlab.fingerprints.embedding import fit_reference
from attractorlab.fingerprints.fingerprint import POOLING, Fingerprints, blocks_for
from attractorlab.recordings.baseline.guards import Summary, fit_guards
from attractorlab.recordings.baseline.mahalanobis import (
    LeftOut,
    Mahalanobis,
    feature_blocks,
    fit_mahalanobis,
)
from attractorlab.recordings.baseline.thresholds import (
    RobustScale,
    conformal_threshold,
    soft_maximum,
)
from attractorlab.recordings.baseline.window_model import (
    WindowModel,
    channel_scores,
    log_kurtoses,
    measure,
)
from attractorlab.recordings.folds import NOT_TESTED, assign_folds, purged_splits
from attractorlab.recordings.windows import (
    Windows,
    batches,
    covering_starts,
    evenly_chosen,
    least_to_fill,
)
from attractorlab.reservoir.model import Reservoir

ENOUGH_WINDOWS = 10  # to measure a spread from; fewer recordings are cut to give this many
MOST_TAUGHT = 300  # windows, among which the guards and explanations find neighbours
_FOLDS = 20
_OVERLAP = 4  # windows over each sample, where recordings are too few to give enough otherwise
# Each further length is a quarter of the last, and costs time and room.
_SHORTER_BY, _SHORT_ENOUGH = 4, 128
_LONG_ENOUGH, _LONGEST_CUT = 256, 4096  # past these, more windows are worth more than longer ones
# The examples set a model's size and its time for each verdict, so channels share them.
_LEAST_EXAMPLES, _MOST_EXAMPLES, _EXAMPLES_OF_ALL_CHANNELS = 32, 128, 512
_HANDFUL = 16  # of examples, which are too precious to thin
# Offsets are the guards' job. Temporal pooling would make signals that were cut in step novel at
# any other phase. The finest slope takes a fifth of the time, and the backward view repeats it.
_UNUSED_BLOCKS = ("offset", POOLING, "dynamics:slope/1")


class TrainingSet(NamedTuple):
    """Normal recordings (channel, time). Those of a group or condition are adjacent."""

    signals: list[NDArray[Any]]
    groups: NDArray[np.intp]
    conditions: NDArray[np.intp]

    @property
    def is_alone(self) -> NDArray[np.bool_]:
        """For each recording, whether no other one is of its condition."""
        return np.asarray(np.bincount(self.conditions)[self.conditions] == 1)


class TrainingWindows(NamedTuple):
    """In order of recording and start."""

    length: int
    samples: list[NDArray[Any]]
    recordings: NDArray[np.intp]
    starts: NDArray[np.intp]
    unit_kind: str
    units: NDArray[np.intp]  # what is held out whole, counting from 0
    folds: NDArray[np.intp]

    def left_out(self) -> NDArray[np.bool_]:
        """(fold, window): a fold's own windows, and those that overlap them."""
        left_out = np.ones((self.folds.max() + 1, len(self.folds)), bool)
        for training, held in purged_splits(self.folds, self.recordings, self.starts, self.length):
            left_out[self.folds[held[0]], training] = False
        return left_out


class HeldOut(NamedTuple):
    """The cross-validation of a window model."""

    windows: NDArray[np.intp]  # those that were held out
    scores: NDArray[np.float64]
    varies: NDArray[np.bool_]  # (held-out window, channel)
    mahalanobis: Mahalanobis  # with all the examples,
    examples: LeftOut  # and those that each window was judged without
    taught: NDArray[np.bool_]  # (held-out window, taught window): the same for the guards


def window_lengths(normal: TrainingSet, stretches: int) -> list[int]:
    """The lengths that get a baseline, longest first. A few short recordings do not set them.

    A lone recording is cut into ``stretches`` if they are long enough.
    """
    lengths = np.array([signal.shape[1] for signal in normal.signals])
    longest = int(np.quantile(lengths, 0.1, method="lower"))
    if len(lengths) < ENOUGH_WINDOWS:
        # The longest window of which the recordings hold enough.
        parts = np.sort((lengths[:, None] // np.arange(1, ENOUGH_WINDOWS + 1)).ravel())
        longest = int(min(parts[-ENOUGH_WINDOWS], np.median(lengths), _LONGEST_CUT))
    if len(lengths) == 1 and lengths[0] // stretches >= _LONG_ENOUGH:
        longest = min(longest, int(lengths[0]) // stretches)
    if normal.is_alone.mean() > 0.5:  # then a stretch must leave enough of its recording behind
        longest = min(longest, int(np.median(lengths)) // _SHORTER_BY)
    chosen = [max(LEAST_LENGTH, longest)]
    while chosen[-1] > min(_SHORT_ENOUGH, lengths.min() // 2):
        if chosen[-1] // _SHORTER_BY < LEAST_LENGTH:
            break
        chosen.append(chosen[-1] // _SHORTER_BY)
    return chosen


def training_windows(normal: TrainingSet, length: int, most: int) -> TrainingWindows:
    """At most so many windows, evenly chosen, and how they are held out."""
    signals = normal.signals
    overlap = _OVERLAP if len(signals) < ENOUGH_WINDOWS else 1
    places = [
        (recording, start)
        for recording, signal in enumerate(signals)
        if signal.shape[1] >= least_to_fill(length)
        for start in covering_starts(signal, length, overlap)
    ]
    if any(math.isnan(signal.min()) for signal in signals):
        # A few windows with gaps would widen the spread, and so hide faults.
        whole = [(r, s) for r, s in places if not math.isnan(signals[r][:, s : s + length].min())]
        places = whole if len(whole) >= max(2 * ENOUGH_WINDOWS, len(places) / 2) else places
    places = evenly_chosen(places, most)
    samples = [signals[recording][:, start : start + length] for recording, start in places]
    recordings, starts = np.array(places, np.intp).T
    kind, units = _held_out_units(normal, recordings, starts // length)
    folds = assign_folds(units, _FOLDS)
    if kind != "groups":  # each fold leaves some of every condition to learn from
        stratified = assign_folds(units, _FOLDS, normal.conditions[recordings])
        folds = stratified if np.mean(stratified == NOT_TESTED) < 0.5 else folds
    return TrainingWindows(length, samples, recordings, starts, kind, units, folds)


def _held_out_units(
    normal: TrainingSet, recordings: NDArray[np.intp], stretches: NDArray[np.intp]
) -> tuple[str, NDArray[np.intp]]:
    """Groups if there are two. Else recordings, but stretches of one alone in its condition."""
    groups = normal.groups[recordings]
    if groups.min() < groups.max():
        return "groups", np.unique(groups, return_inverse=True)[1]
    is_lone = recordings[0] == recordings[-1]
    stretches = stretches * (normal.is_alone[recordings] | is_lone)
    units = np.unique(recordings * (stretches.max() + 1) + stretches, return_inverse=True)[1]
    if is_lone:
        return "stretches of one recording", units
    return "recordings or stretches" if stretches.any() else "recordings", units


def whole_windows(windows: Sequence[NDArray[Any]], most: int) -> NDArray[np.float64]:
    """(window, channel, time): some of the longest, with the fewest gaps."""
    ranks = [(-window.shape[1], missing_samples(window)) for window in windows]
    best_rank = min(ranks)
    best = [window for window, rank in zip(windows, ranks, strict=True) if rank == best_rank]
    return np.array(evenly_chosen(best, most), np.float64)


def _measure_all(
    reservoir: Reservoir, windows: TrainingWindows, blocks: Sequence[str], ignore_gain: bool
) -> tuple[Fingerprints, Summary, NDArray[np.float64]]:
    def measure_batch(batch: Windows) -> tuple[Fingerprints, Summary, NDArray[np.float64]]:
        measured, summary = measure(reservoir, batch, blocks, ignore_gain)
        return measured, summary, log_kurtoses(batch, measured)

    by_batch = thread_map(measure_batch, batches(windows.samples))
    prints, summaries, kurtoses = zip(*by_batch, strict=True)
    return (
        Fingerprints._make(map(np.concatenate, zip(*prints, strict=True))),
        Summary._make(map(np.concatenate, zip(*summaries, strict=True))),
        np.concatenate(kurtoses),
    )


def _examples(windows: TrainingWindows, left_out: NDArray[np.bool_]) -> tuple[NDArray[Any], int]:
    """The windows that distances are measured from, and how many of the first the model keeps.

    With many more than a fold had, distances would be smaller than those that set the threshold,
    and alarms far rarer than asked. So it keeps just one more. That errs on the safe side, for the
    reference covariance has seen the held-out windows, and flatters them a little.
    """
    share = _EXAMPLES_OF_ALL_CHANNELS // len(windows.samples[0])
    most = min(max(share, _LEAST_EXAMPLES), _MOST_EXAMPLES)
    examples = evenly_chosen(range(len(windows.samples)), most)
    tested = [index for index in examples if windows.folds[index] != NOT_TESTED]
    lacking = round(left_out[windows.folds[tested]][:, examples].sum() / max(len(tested), 1))
    spare = evenly_chosen(tested, max(0, min(lacking - 1, len(examples) - _HANDFUL)))
    kept = [index for index in examples if index not in spare]
    return np.array(kept + spare), len(kept)


@one_blas_thread()
def fit_window_model(
    reservoir: Reservoir, windows: TrainingWindows, false_alarms: float, ignore_gain: bool
) -> tuple[WindowModel, HeldOut]:
    channels = len(windows.samples[0])
    unused = (*_UNUSED_BLOCKS, "size") if ignore_gain else _UNUSED_BLOCKS
    blocks = tuple(name for name in blocks_for(windows.length, channels) if name not in unused)
    prints, summary, kurtoses = _measure_all(reservoir, windows, blocks, ignore_gain)
    typical = fit_reference(prints)
    features = feature_blocks(prints, typical, blocks)

    left_out = windows.left_out()
    examples, kept = _examples(windows, left_out)
    mahalanobis, directions = fit_mahalanobis(
        [block[examples] for block in features], [*map(np.flatnonzero, left_out[:, examples])]
    )

    tested = np.flatnonzero(windows.folds != NOT_TESTED)
    without = LeftOut(directions, windows.folds[tested])
    distances = mahalanobis.distances([block[tested] for block in features], without)
    # No spread is taken to be less than that of a chi distribution with as many features.
    widths = np.array([block.shape[2] for block in features])
    block_scale = RobustScale.of(distances, np.median(distances, axis=0) / np.sqrt(2 * widths))
    scores = soft_maximum(channel_scores(block_scale.z_scores(distances), blocks))
    # Nor less than that of a mean of independent z-scores, which a few windows may be by chance.
    score_scale = RobustScale.of(scores, 1 / math.sqrt(channels * len(blocks)))
    scores = score_scale.z_scores(scores)
    units = np.unique(windows.units[tested], return_inverse=True)[1]
    threshold, promised = conformal_threshold(scores, units, false_alarms)

    taught = np.array(evenly_chosen(range(len(windows.samples)), MOST_TAUGHT))
    places = windows.recordings[taught], windows.starts[taught]
    model = WindowModel(
        length=windows.length,
        blocks=blocks,
        typical=typical,
        mahalanobis=mahalanobis.of_first(kept),
        block_scale=block_scale,
        score_scale=score_scale,
        guards=fit_guards(summary.take(taught), *places, windows.length),
        threshold=threshold,
        promised=promised,
        units=int(units.max()) + 1,
        spectra=prints.spectrum[taught],
        kurtoses=kurtoses[taught],
    )
    varies, taught_out = summary.deviation[tested] > 0, left_out[:, taught][without.folds]
    return model, HeldOut(tested, scores, varies, mahalanobis, without, taught_out)
