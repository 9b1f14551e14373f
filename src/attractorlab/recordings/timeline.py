"""A recording as labelled stretches, judged step by step as its samples arrive.

A file is followed in the same way as a pipe. Each step lies in four windows, and is judged by
those that the model finds most familiar. A window that straddles a change is like nothing known,
so this keeps the change in its place. A baseline also looks for short events in each step.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, count, groupby
from numbers import Real
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.arrays import whole_number
from attractorlab.checks.errors import InputError
from attractorlab.checks.series import check_length, kept_samples
from attractorlab.compiled.threads import thread_map
from attractorlab.fingerprints.gaps import can_be_judged, trim_gaps
from attractorlab.io.recording import Recording
from attractorlab.io.stream import with_outages
from attractorlab.recordings.baseline.explanation import EVENT, Explainer, Finding, main_finding
from attractorlab.recordings.baseline.fitted import (
    OVERLAP,
    USUAL_WINDOW,
    FittedBaseline,
    as_recording,
)
from attractorlab.recordings.classifier.fitted import FittedClassifier
from attractorlab.recordings.signal_format import resample
from attractorlab.recordings.windows import batches

if TYPE_CHECKING:
    import pandas as pd

Model = FittedClassifier | FittedBaseline
NORMAL, NOVEL, UNKNOWN, MISSING = "normal", "novel", "unknown", "missing"

_TEMPERATURE = 0.25  # a window that is this much less familiar than another counts 1/e as much
_SURE = 100.0  # stands for the infinite familiarity of a model that calls nothing unknown
_BRIEF_STEPS = 6  # for so long, a chaotic flow's rare orbits may be slightly unlike its class
_FILTER_REACH = 10  # of the resampling filter, in samples at the lower rate
_VALUES_PER_PIECE = 2**19
# A classifier's blocks of features, in the words of an explanation.
_BLOCK_WORDS = {"offset": "level", "relations": "relation", "course": "time course"}


class Alarm(NamedTuple):
    """What goes with the verdict "novel" or "unknown"."""

    reason: Finding | None
    is_plain: bool  # if no step of a brief alarm is, it is dismissed
    otherwise: Any  # the label if it is dismissed,
    evidence: float  # and its evidence


class Verdict(NamedTuple):
    """On a step, or on a stretch of them."""

    start: int
    stop: int
    label: Any
    evidence: float  # a baseline's score, or a classifier's probability
    start_s: float
    stop_s: float
    alarm: Alarm | None

    @property
    def reason(self) -> Finding | None:
        return self.alarm.reason if self.alarm else None


class _JudgedWindow(NamedTuple):
    familiarity: float  # below 0 for a window that is novel or unknown
    reason: Finding | None = None
    probabilities: NDArray[np.float64] | None = None
    events: NDArray[np.float64] | None = None  # (middle quarter, channel): below 0 for an event


def window_for(model: Model, asked: int | None, most: float = math.inf) -> int:
    """The samples in a window at the model's rate. It is under ``most``, if it can be."""
    if not isinstance(model, Model):
        raise InputError(f"a timeline needs a classifier or a baseline, not {type(model).__name__}")
    if not hasattr(model, "least_length_"):
        from sklearn.utils.validation import check_is_fitted  # only an estimator can be unfitted

        check_is_fitted(model)
    if asked is not None:
        most = min(most, whole_number(asked, "window", model.least_length_))
    if isinstance(model, FittedBaseline):
        most = min(most, USUAL_WINDOW) if asked is None else most
        return max((size for size in model.windows_ if size <= most), default=model.windows_[-1])
    usual = max(model.shortest_window_, min(model.window_ // 2, USUAL_WINDOW))
    return int(max(model.least_length_, min(asked or usual, most)))


def unknown_reasons(classifier: FittedClassifier, signals: Sequence[NDArray[Any]]) -> list[Finding]:
    """What sets each signal (channel, time) furthest from its nearest class."""
    reasons = classifier.reasons(signals) if signals else []
    return [Finding(channel, _BLOCK_WORDS.get(block, block)) for channel, block in reasons]


class _ClassifierJudge:
    def __init__(self, classifier: FittedClassifier) -> None:
        self.classifier = classifier

    def windows(
        self, windows: Sequence[NDArray[Any]], numbers: Iterable[int]
    ) -> Iterator[_JudgedWindow]:
        whole = [*map(trim_gaps, windows)]
        by_batch = thread_map(self.classifier.judge_windows, batches(whole))
        probabilities, excess = map(np.concatenate, zip(*by_batch, strict=True))
        reasons = iter(unknown_reasons(self.classifier, [*compress(whole, excess > 0)]))
        for row, distance in zip(probabilities, excess.tolist(), strict=True):
            yield _JudgedWindow(min(-distance, _SURE), next(reasons) if distance > 0 else None, row)

    def step(self, covering: Sequence[_JudgedWindow | None]) -> tuple[Any, float, Alarm | None]:
        judged = [window for window in covering if window]
        familiarity = np.array([window.familiarity for window in judged])
        weights = np.exp((familiarity - familiarity.max()) / _TEMPERATURE)
        sums = (weights[:, None] * np.array([window.probabilities for window in judged])).sum(0)
        label = self.classifier.verdict_labels[sums.argmax()]
        probability = float(sums.max() / weights.sum())
        if familiarity.max() >= 0:
            return label, probability, None
        reason = judged[familiarity.argmin()].reason
        is_plain = -familiarity.max() >= self.classifier.brief_excess_
        return UNKNOWN, math.nan, Alarm(reason, is_plain, label, probability)


class _BaselineJudge:
    def __init__(self, detector: FittedBaseline, window: int) -> None:
        self.detector = detector
        self.explainer = None if detector.is_outdated else Explainer(detector, window)

    def windows(
        self, windows: Sequence[NDArray[Any]], numbers: Iterable[int]
    ) -> Iterator[_JudgedWindow]:
        """The middle halves of the even ``numbers`` cover the signal, so those look for events."""
        if self.explainer is None:
            yield from map(_JudgedWindow, self.detector.score_windows(windows).tolist())
            return
        looks = [number % 2 == 0 for number in numbers]
        chosen = [*compress(windows, looks)]
        events = iter([*self.detector.event_margins(chosen)] if chosen else [])
        for (margin, reason), has_events in zip(self.explainer.judge(windows), looks, strict=True):
            yield _JudgedWindow(margin, reason, None, next(events) if has_events else None)

    def step(self, covering: Sequence[_JudgedWindow | None]) -> tuple[Any, float, Alarm | None]:
        judged = [window for window in covering if window]
        margin = max(window.familiarity for window in judged)
        reason = min(judged, key=attrgetter("familiarity")).reason if margin < 0 else None
        # The step is the first quarter of the newest window, and a middle one of the two before.
        middles = enumerate([*covering][-2:-4:-1])
        for quarter, window in middles:
            if window and window.events is not None:
                margin = min(margin, float(window.events[quarter].min()))
                if margin < 0 and reason is None:
                    reason = Finding(int(window.events[quarter].argmin()), EVENT)
        if margin >= 0:
            return NORMAL, margin, None
        return NOVEL, margin, Alarm(reason, True, NORMAL, margin)


class _Follower:
    """Holds the samples of about one window, with their places and times as two last rows."""

    def __init__(self, model: Model, window: int, ratio: float) -> None:
        self.judge = (
            _BaselineJudge(model, window)
            if isinstance(model, FittedBaseline)
            else _ClassifierJudge(model)
        )
        self.window, self.ratio = window, ratio
        self.span = math.ceil(window / ratio) + 2 * _spoilt_ends(ratio)  # in the signal's samples
        self.step = self.span // OVERLAP
        self.held = np.empty((len(model.channels_) + 2, 0))
        self.origin = self.start = 0  # of what is held, and of the next window and step
        self.covering: deque[_JudgedWindow | None] = deque(maxlen=OVERLAP)

    @property
    def end(self) -> int:
        return self.origin + self.held.shape[1]

    def add(self, samples: NDArray[np.float64]) -> list[Verdict]:
        # The last window stays, since the one that ends the signal may begin within it.
        done = max(0, self.start - self.step - self.origin)
        self.held, self.origin = np.hstack([self.held[:, done:], samples]), self.origin + done
        starts = range(self.start, self.end - self.span + 1, self.step)
        return [self._next(window) for window in self._judged(starts)]

    def finish(self) -> list[Verdict]:
        """The steps that no further window will cover."""
        is_left = self.start - self.step + self.span < self.end
        last = self._judged([self.end - self.span] if is_left else [])
        steps = [self._next(window) for window in [*last, *[None] * (OVERLAP - 1)]]
        stop, stop_s = self._place_and_time(self.end)
        return [*steps[:-1], steps[-1]._replace(stop=stop, stop_s=stop_s)]

    def _judged(self, starts: Sequence[int]) -> list[_JudgedWindow | None]:
        windows = [self.held[:-2, start - self.origin :][:, : self.span] for start in starts]
        is_whole = not np.isnan(self.held[:-2]).any()
        usable = [is_whole or can_be_judged(window) for window in windows]
        numbers = compress(count(self.start // self.step), usable)
        judged = self.judge.windows([*map(self._at_rate, compress(windows, usable))], numbers)
        return [next(judged) if is_usable else None for is_usable in usable]

    def _at_rate(self, samples: NDArray[np.float64]) -> NDArray[np.float64]:
        if self.ratio == 1:
            return samples
        resampled = resample(samples, self.ratio)
        return resampled[:, (resampled.shape[1] - self.window) // 2 :][:, : self.window]

    def _next(self, window: _JudgedWindow | None) -> Verdict:
        self.covering.append(window)
        start, start_s = self._place_and_time(self.start)
        self.start += self.step
        stop, stop_s = self._place_and_time(self.start)
        label, evidence, alarm = MISSING, math.nan, None
        if any(self.covering):
            label, evidence, alarm = self.judge.step(self.covering)
        return Verdict(start, stop, label, evidence, start_s, stop_s, alarm)

    def _place_and_time(self, sample: int) -> tuple[int, float]:
        places, times = self.held[-2:]
        if sample < self.end:
            return int(places[sample - self.origin]), float(times[sample - self.origin])
        return int(places[-1]) + 1, float(2 * times[-1] - times[-2])


def _spoilt_ends(ratio: float) -> int:
    """The samples at each end of a window that resampling spoils."""
    return 0 if ratio == 1 else math.ceil(_FILTER_REACH / min(ratio, 1))


def _with_times(model: Model, blocks: Iterable[Recording]) -> Iterator[NDArray[np.float64]]:
    """The model's channels, the samples' places and their seconds, in pieces of a bounded size.

    The samples that stand for an outage were never there, and so take up no places.
    """
    received = 0
    for block in blocks:
        values = model.format_.select(block)
        size = _VALUES_PER_PIECE // len(values)
        for first in range(0, values.shape[1], size):
            piece = values[:, first : first + size]
            places = received + np.arange(piece.shape[1]) * (not block.is_outage)
            seconds = places / (block.rate or math.nan)
            if block.seconds is not None:
                seconds = block.seconds[first : first + size]
            received += 0 if block.is_outage else piece.shape[1]
            yield np.vstack([np.where(np.isinf(piece), np.nan, piece), places, seconds])


def _steps(
    model: Model, blocks: Iterable[Recording], window: int | None
) -> Iterator[list[Verdict]]:
    usual, blocks = window_for(model, window), iter(blocks)
    first = next(blocks)
    ratio = model.format_.rate_ratio(first.source, first.rate)
    follower = _Follower(model, usual, ratio)
    for samples in _with_times(model, chain([first], blocks)):
        yield follower.add(samples)
    if not follower.start:  # shorter than the usual window
        samples, most = follower.held, math.floor((follower.end - 2 * _spoilt_ends(ratio)) * ratio)
        follower = _Follower(model, window_for(model, window, most), ratio)
        check_length(samples.shape[1], first.source, follower.span)
        yield follower.add(samples)
    yield follower.finish()


def _without_seams(pieces: Iterable[list[Verdict]]) -> Iterator[list[Verdict]]:
    """The step in which one class gives way to another is like neither, and joins the later.

    So the first step with a new label waits for the next.
    """
    label = None
    waiting: list[Verdict] = []
    for piece in pieces:
        settled: list[Verdict] = []
        for step in piece:
            for lone in waiting:
                is_seam = step.label != label and MISSING not in (label, lone.label, step.label)
                if is_seam and step.label != lone.label:
                    lone = lone._replace(label=step.label, evidence=step.evidence, alarm=step.alarm)
                settled.append(lone)
                label = lone.label
            waiting = [step] if label not in (None, step.label) else []
            if not waiting:
                settled.append(step)
                label = step.label
        yield settled
    yield waiting


def _without_brief_alarms(
    pieces: Iterable[list[Verdict]], least_duration: float
) -> Iterator[list[Verdict]]:
    """An alarm's steps wait until it has lasted long enough. If it ends first, it is dismissed."""
    waiting: list[Verdict] = []
    is_raised = False
    for piece in pieces:
        settled: list[Verdict] = []
        for step in piece:
            if step.alarm is None:
                settled += [*map(_dismissed, waiting), step]
                waiting, is_raised = [], False
                continue
            waiting.append(step)
            if is_raised or _has_lasted(waiting, least_duration):
                settled += waiting
                waiting, is_raised = [], True
        yield settled
    yield [*map(_dismissed, waiting)]


def _has_lasted(run: list[Verdict], least_duration: float) -> bool:
    seconds = run[-1].stop_s - run[0].start_s
    duration = run[-1].stop - run[0].start if math.isnan(seconds) else seconds
    is_plain = len(run) > _BRIEF_STEPS or any(step.alarm and step.alarm.is_plain for step in run)
    return is_plain and (duration >= least_duration or math.isclose(duration, least_duration))


def _dismissed(step: Verdict) -> Verdict:
    assert step.alarm is not None
    return step._replace(label=step.alarm.otherwise, evidence=step.alarm.evidence, alarm=None)


def follow(
    model: Model, blocks: Iterable[Recording], window: int | None = None, least_duration: float = 0
) -> Iterator[list[Verdict]]:
    """The verdicts that each piece of a signal settles. How it is divided makes no difference."""
    if not isinstance(least_duration, Real) or not least_duration >= 0:
        raise InputError(f"the least duration must be a number from 0, not {least_duration!r}")
    steps = _without_brief_alarms(_steps(model, blocks, window), least_duration)
    return _without_seams(steps) if isinstance(model, FittedClassifier) else steps


def stretches(steps: Iterable[Verdict]) -> list[Verdict]:
    """Runs of steps with one label, each joined into one with its main reason."""
    joined = []
    for _, alike in groupby(steps, attrgetter("label")):
        run = list(alike)
        evidence = [step.evidence for step in run]
        reason, alarm = main_finding([step.reason for step in run], evidence), run[0].alarm
        joined.append(
            run[0]._replace(
                stop=run[-1].stop,
                stop_s=run[-1].stop_s,
                evidence=sum(evidence) / len(run),
                alarm=alarm._replace(reason=reason) if alarm else None,
            )
        )
    return joined


def columns_for(model: Model) -> list[str]:
    evidence = "score" if isinstance(model, FittedBaseline) else "probability"
    return ["start", "stop", "label", evidence, "start_s", "stop_s", "reason"]


def reason_in_words(model: Model, reason: Finding | None) -> str:
    return reason.in_words(model.format_.channels) if reason else ""


def timeline(
    model: Model, recording: Any, window: int | None = None, least_duration: float = 0
) -> "pd.DataFrame":
    """Label a recording stretch by stretch.

    Parameters
    ----------
    model
        A fitted ``FingerprintClassifier`` or ``NoveltyDetector``.
    recording
        An array (time) or (channel, time), a DataFrame (time, channel), or a result of
        ``read_recording``. Channels are matched by name, and a stated rate is converted to the
        model's. NaN marks a missing sample.
    window
        The samples judged at once, at the model's rate. Longer windows show smaller differences,
        and shorter ones place them better. A detector takes the longest of its ``windows_`` that
        is no longer. The default follows the training recordings, up to 1,024.
    least_duration
        A shorter stretch is not called novel or unknown. It is in seconds, or in samples for a
        recording with no times and no rate.

    Returns
    -------
    DataFrame
        A row for each stretch, in order and with none left out: ``start`` and ``stop`` in samples,
        as in a slice; ``label``; the mean ``score`` of a detector or ``probability`` of a
        classifier; ``start_s`` and ``stop_s`` in seconds, or NaN; ``start_date`` if it has dates;
        and the main ``reason`` for an alarm. A detector's labels are "normal" and "novel", and a
        classifier's are its own and "unknown". A gap too long to judge across is "missing". If
        that is a pause in the recording's times, it holds no samples.

    Examples
    --------
    >>> import attractorlab as al, numpy as np
    >>> normal, other = al.sprott("B", 30_000), al.sprott("J", 5000)
    >>> detector = al.NoveltyDetector().fit(normal[:20_000].reshape(40, -1))
    >>> al.timeline(detector, np.concatenate([normal[20_000:], other]))["label"].iloc[-1]
    'novel'
    """
    import pandas as pd  # slow to import, and the command needs none of it

    pieces = with_outages(as_recording(recording))
    steps = list(chain.from_iterable(follow(model, pieces, window, least_duration)))
    if (kept := kept_samples(recording)) is not None:
        places = kept.searchsorted([step[:2] for step in steps]).tolist()
        steps = [
            step._replace(start=start, stop=stop)
            for step, (start, stop) in zip(steps, places, strict=True)
            if start < stop or step.start == step.stop  # an outage has no samples, but stays
        ]
    rows = [(*one[:-1], reason_in_words(model, one.reason)) for one in stretches(steps)]
    table = pd.DataFrame(rows, columns=columns_for(model))
    if "date" in getattr(recording, "coords", ()):
        since_first = pd.to_timedelta(table["start_s"] - table["start_s"][0], "s").dt.round("us")
        table.insert(table.shape[1] - 1, "start_date", recording["date"].values[0] + since_first)
    return table
