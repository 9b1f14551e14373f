"""Verdicts on a signal step by step, as its samples arrive. A file is followed in the same way.

Each step lies in several windows, and is judged by those that the model finds most familiar.
A window that straddles a change is like nothing known, so this keeps the change in its place.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from attractorlab.checks.arrays import whole_number
from attractorlab.checks.errors import InputError
from attractorlab.checks.series import check_length
from attractorlab.io.recording import Recording
from attractorlab.recordings.baselines.cutting import can_be_judged, trimmed
from attractorlab.recordings.classifier import FingerprintClassifier
from attractorlab.recordings.detector import NoveltyDetector
from attractorlab.recordings.standard import matched, resampled

Model = FingerprintClassifier | NoveltyDetector
NORMAL, NOVEL, UNKNOWN, MISSING = "normal", "novel", "unknown", "missing"

OVERLAP = 4  # windows over each step
USUAL_WINDOW = 1024  # at most: the fingerprint sees little that is slower
_FAMILIAR = 0.25  # a window that is this much less familiar than another counts 1/e as much
_SURE = 100.0  # stands for the infinite familiarity of a model that calls nothing unknown
_FILTER_REACH = 10  # of the resampling filter, in samples at the lower rate
_VALUES_HELD = 2**19  # of a file, at once


class Verdict(NamedTuple):
    start: int
    stop: int
    label: Any
    evidence: float  # a detector's score, or a classifier's probability
    start_s: float
    stop_s: float


class _Judged(NamedTuple):
    familiarity: float  # below 0 for a window that is novel or unknown
    probabilities: NDArray[np.float64] | None


def window_for(model: Model, asked: int | None, most: float = math.inf) -> int:
    """The samples in a window at the model's rate. It is under ``most``, if it can be."""
    if not isinstance(model, Model):
        raise InputError(f"a timeline needs a classifier or a baseline, not {type(model).__name__}")
    check_is_fitted(model)
    if asked is not None:
        most = min(most, whole_number(asked, "window", model.least_length_))
    if isinstance(model, NoveltyDetector):
        most = min(most, USUAL_WINDOW) if asked is None else most
        return max((size for size in model.windows_ if size <= most), default=model.windows_[-1])
    usual = max(model.shortest_window_, min(model.window_ // 2, USUAL_WINDOW))
    return int(max(model.least_length_, min(asked or usual, most)))


def _judge(model: Model, windows: Sequence[NDArray[Any]]) -> list[_Judged]:
    if not windows:
        return []
    if isinstance(model, NoveltyDetector):
        return [_Judged(score, None) for score in model.score_windows(windows).tolist()]
    probabilities, excess = model.judge_windows([*map(trimmed, windows)])
    return list(map(_Judged, np.minimum(-excess, _SURE).tolist(), probabilities))


def _label(model: Model, covering: Iterable[_Judged | None]) -> tuple[Any, float]:
    judged = [one for one in covering if one is not None]
    if not judged:
        return MISSING, math.nan
    best = max(one.familiarity for one in judged)
    if isinstance(model, NoveltyDetector):
        return NOVEL if best < 0 else NORMAL, best
    if best < 0:
        return UNKNOWN, math.nan
    weights = np.exp([(one.familiarity - best) / _FAMILIAR for one in judged])
    chances = (weights[:, None] * np.array([one.probabilities for one in judged])).sum(axis=0)
    return model.classes_.tolist()[chances.argmax()], float(chances.max() / weights.sum())


class _Follower:
    """Holds the samples of about one window, with their times as a last row."""

    def __init__(self, model: Model, window: int, ratio: float) -> None:
        self.model, self.window, self.ratio = model, window, ratio
        self.span = math.ceil(window / ratio) + 2 * _margin(ratio)  # in the signal's own samples
        self.step = self.span // OVERLAP
        self.held = np.empty((len(model.channels_) + 1, 0))
        self.origin = self.start = 0  # of what is held, and of the next window and step
        self.covering: deque[_Judged | None] = deque(maxlen=OVERLAP)

    @property
    def end(self) -> int:
        return self.origin + self.held.shape[1]

    def add(self, samples: NDArray[np.float64]) -> list[Verdict]:
        # The last window stays, since the one that ends the signal may begin within it.
        done = max(0, self.start - self.step - self.origin)
        self.held, self.origin = np.hstack([self.held[:, done:], samples]), self.origin + done
        starts = range(self.start, self.end - self.span + 1, self.step)
        return [self._next(one) for one in self._judged(starts)]

    def finish(self) -> list[Verdict]:
        """The steps that no further window will cover."""
        is_left = self.start - self.step + self.span < self.end
        last = self._judged([self.end - self.span] if is_left else [])
        found = [self._next(one) for one in [*last, *[None] * (OVERLAP - 1)]]
        return [*found[:-1], found[-1]._replace(stop=self.end, stop_s=self._time(self.end))]

    def _judged(self, starts: Sequence[int]) -> list[_Judged | None]:
        cut = [self.held[:-1, at - self.origin :][:, : self.span] for at in starts]
        usable = [can_be_judged(window) for window in cut]
        found = iter(_judge(self.model, [self._at_rate(w) for w in compress(cut, usable)]))
        return [next(found) if is_usable else None for is_usable in usable]

    def _at_rate(self, samples: NDArray[np.float64]) -> NDArray[np.float64]:
        if self.ratio == 1:
            return samples
        changed = resampled(samples, self.ratio)
        return changed[:, (changed.shape[1] - self.window) // 2 :][:, : self.window]

    def _next(self, judged: _Judged | None) -> Verdict:
        self.covering.append(judged)
        start, self.start = self.start, self.start + self.step
        label, evidence = _label(self.model, self.covering)
        return Verdict(start, self.start, label, evidence, *map(self._time, (start, self.start)))

    def _time(self, sample: int) -> float:
        times = self.held[-1]
        return float(
            times[sample - self.origin] if sample < self.end else 2 * times[-1] - times[-2]
        )


def _margin(ratio: float) -> int:
    """The samples at each end of a window that resampling spoils."""
    return 0 if ratio == 1 else math.ceil(_FILTER_REACH / min(ratio, 1))


def _with_times(model: Model, blocks: Iterable[Recording]) -> Iterator[NDArray[np.float64]]:
    """The model's channels and then the seconds, in pieces of a bounded size."""
    count = 0
    for block in blocks:
        values = matched(block, model.standard_)
        size = _VALUES_HELD // len(values)
        for first in range(0, values.shape[1], size):
            piece = values[:, first : first + size]
            seconds = (count + np.arange(piece.shape[1])) / (block.rate or math.nan)
            if block.seconds is not None:
                seconds = block.seconds[first : first + size]
            count += piece.shape[1]
            yield np.vstack([np.where(np.isinf(piece), np.nan, piece), seconds])


def follow(
    model: Model, blocks: Iterable[Recording], window: int | None = None
) -> Iterator[list[Verdict]]:
    """The verdicts that each piece of a signal settles. How it is divided makes no difference."""
    usual, blocks = window_for(model, window), iter(blocks)
    first = next(blocks)
    ratio = model.standard_.checked_ratio(first.source, first.rate)
    follower = _Follower(model, usual, ratio)
    for samples in _with_times(model, chain([first], blocks)):
        yield follower.add(samples)
    if not follower.start:  # shorter than the usual window
        samples, most = follower.held, math.floor((follower.end - 2 * _margin(ratio)) * ratio)
        follower = _Follower(model, window_for(model, window, most), ratio)
        check_length(samples.shape[1], first.source, follower.span)
        yield follower.add(samples)
    yield follower.finish()
