"""A fitted baseline, which scores recordings, windows and samples without scikit-learn."""

from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.channels import MOST_CHANNELS_READ, unnamed
from attractorlab.checks.errors import InputError
from attractorlab.checks.series import (
    channel_names,
    channel_values,
    check_length,
    kept_samples,
    reopen_gaps,
    stated_rate,
)
from attractorlab.compiled.threads import thread_map
from attractorlab.io.recording import Recording
from attractorlab.recordings.baseline.events import EventDetector
from attractorlab.recordings.baseline.guards import stacked
from attractorlab.recordings.baseline.thresholds import promise_in_words, soft_maximum
from attractorlab.recordings.baseline.window_model import (
    Judgement,
    WindowModel,
    margins,
)
from attractorlab.recordings.model import FittedModel
from attractorlab.recordings.model_file import Layout, SavedModel, from_variables, to_variables
from attractorlab.recordings.signal_format import resample
from attractorlab.recordings.windows import Windows, batches, covering_starts, least_to_fill

NEEDS_SIGNALS = "a NoveltyDetector cuts its own windows: pass signals, not fingerprints"
OUTDATED = (
    "was saved by attractorlab 0.2.0, and gives that version's answers. Fit it again for the "
    "checks of level, size, range and clipping, short events, reasons and the self-test"
)
OVERLAP = 4  # windows over each sample, in a timeline and in the anomaly score
USUAL_WINDOW = 1024  # at most, in a timeline: the fingerprint sees little that is slower
_SHORT_WINDOWS = range(48, 400)  # the lengths that the anomaly score takes: one or two of them
_LEAST_DEVIATION = 0.1  # of a z-score over a recording

Result = TypeVar("Result")

_LAYOUT: Layout = {
    "windows": (("baseline",), "samples in a window"),
    "held_out": ((), "what set the thresholds"),
    "normal_windows": (("normal_window", "channel", "time"), "sample of a normal window"),
    "excerpt": (("channel", "excerpt_time"), "sample of the normal recordings; NaN parts them"),
    "faults": (("fault",), "fault that the self-test planted"),
    "least_noticed": (("fault",), "least size at which it was noticed"),
}


class FittedBaseline(FittedModel):
    """What ``NoveltyDetector`` has learnt: a window model for each of a few lengths."""

    _kind = "detector"
    _allows_constant = True
    is_outdated: ClassVar[bool] = False

    false_alarms: float
    ignore_gain: bool
    baselines_: dict[int, WindowModel]
    held_out_: str
    normal_windows_: NDArray[np.float64]  # (window, channel, time)
    events_: EventDetector
    sensitivity_: dict[str, float]
    offset_: float

    @property
    def windows_(self) -> list[int]:
        return list(self.baselines_)

    @property
    def promised_false_alarms_(self) -> float:
        return float(self.baselines_[self.window_].promised)

    def promise(self) -> str:
        """What can be said of the false alarms, in words."""
        units, promised = self.baselines_[self.window_].units, self.promised_false_alarms_
        return promise_in_words(units, self.held_out_, self.false_alarms, promised)

    def window_filled_by(self, samples: int) -> int:
        """The longest of ``windows_`` that a series of so many samples can be judged at."""
        return max(length for length in self.windows_ if samples >= least_to_fill(length))

    def _judge(self, model: WindowModel, batch: Windows, held_out: Any = None) -> Judgement:
        return model.judge(self.reservoir_, batch, self.normal_windows_, self.ignore_gain, held_out)

    def judge_windows(
        self, windows: Windows, use: Callable[[Windows, Judgement], Result]
    ) -> list[Result]:
        """Judge unchecked windows that fill one of ``windows_``, in batches on all cores.

        Judgements are large, so only what ``use`` makes of each batch is kept.
        """
        model = self.baselines_[self.window_filled_by(windows[0].shape[1])]
        return thread_map(lambda batch: use(batch, self._judge(model, batch)), batches(windows))

    def score_windows(self, windows: Windows) -> NDArray[np.float64]:
        """``score_samples`` for unchecked windows (channel, time) of one of ``windows_``."""
        return np.hstack(self.judge_windows(windows, lambda _, judgement: judgement.margin))

    def event_margins(self, windows: Windows) -> NDArray[np.float64]:
        """(window, middle quarter, channel): below 0 for a short event."""
        by_batch = thread_map(lambda batch: self.events_.margins(stacked(batch)), batches(windows))
        return np.vstack(by_batch)

    def score_samples(self, X: Any) -> NDArray[np.float64]:
        """How normal each series is.

        Parameters
        ----------
        X
            The series, as for ``fit``. Each is cut into the longest windows that it fills, and
            scores between their mean and their worst.

        Returns
        -------
        ndarray (series)
            The margin to the threshold, in robust standard deviations of normal recordings'
            scores. Higher is more normal, and below 0 is novel.
        """
        signals = self._collect(X).only_signals(NEEDS_SIGNALS)
        lengths = np.array([self.window_filled_by(signal.shape[1]) for signal in signals])
        series_margins = np.empty(len(signals))
        for length in np.unique(lengths).tolist():
            members = np.flatnonzero(lengths == length)
            cuts = [cut(signals[member], length) for member in members]
            scores, excess = np.hstack(
                self.judge_windows(
                    [window for c in cuts for window in c],
                    lambda _, judged: np.array([judged.score, judged.excess.max(axis=(1, 2))]),
                )
            )
            firsts = np.cumsum([0, *map(len, cuts[:-1])])
            series_margins[members] = margins(
                np.array([*map(soft_maximum, np.split(scores, firsts[1:]))]),
                self.baselines_[length].threshold,
                np.maximum.reduceat(excess, firsts),
            )
        return series_margins

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """The same as ``score_samples``: below 0 is novel."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> NDArray[np.intp]:
        """1 for each series that is normal, and -1 for each that is novel."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def _variables(self) -> dict[str, Any]:
        values = {
            "windows": self.windows_,
            "held_out": self.held_out_,
            "normal_windows": self.normal_windows_,
            "excerpt": self.events_.excerpt,
            "faults": np.array([*self.sensitivity_], str),
            "least_noticed": np.array([*self.sensitivity_.values()]),
        }
        variables = super()._variables() | to_variables(_LAYOUT, values)
        for model in self.baselines_.values():
            variables |= model.variables()
        return variables

    def _restore(self, saved: SavedModel) -> None:
        super()._restore(saved)
        values = from_variables(_LAYOUT, saved)
        self.baselines_ = {n: WindowModel.restored(saved, n) for n in values["windows"].tolist()}
        self.held_out_, self.offset_ = str(values["held_out"]), 0.0
        self.normal_windows_ = values["normal_windows"]
        self.events_ = EventDetector(self.reservoir_, values["excerpt"], self.ignore_gain)
        faults, sizes = values["faults"].tolist(), values["least_noticed"].tolist()
        self.sensitivity_ = dict(zip(faults, sizes, strict=True))


def cut(signal: NDArray[Any], length: int, overlap: int = 1) -> list[NDArray[Any]]:
    """Windows that cover a signal (channel, time), but for those in long gaps."""
    return [signal[:, start : start + length] for start in covering_starts(signal, length, overlap)]


def channel_rms(signal: NDArray[Any]) -> NDArray[np.float64]:
    """Of each channel of a checked signal about its mean, as a vibration meter gives it."""
    return np.asarray(np.nanstd(signal, axis=1, dtype=np.float64))


def as_recording(series: Any) -> Recording:
    """One series from Python, with NaN in any gaps that reading closed."""
    if isinstance(series, Recording):
        return series
    series = reopen_gaps(series)
    name = str(getattr(series, "attrs", {}).get("source", "the recording"))
    values = channel_values(series, name)
    if len(values) > MOST_CHANNELS_READ:
        raise InputError(f"{name}: must be an array (channel, time), not {values.shape}")
    names = channel_names(series) or [unnamed(index + 1) for index in range(len(values))]
    time = getattr(series, "coords", {}).get("time")
    seconds = time.values if time is not None and time.attrs.get("units") == "s" else None
    return Recording(name, values, names, stated_rate(series), seconds)


def signal_for(detector: Any, recording: Any, caller: str) -> tuple[NDArray[np.float64], int]:
    """A recording (channel, time) in the detector's format, and its own number of samples."""
    if not isinstance(detector, FittedBaseline):
        raise InputError(f"{caller} needs a baseline, not a {type(detector).__name__}")
    if detector.is_outdated:
        raise InputError(f"{caller} needs a new baseline. This one {OUTDATED}")
    if not hasattr(detector, "baselines_"):
        raise InputError(f"{caller} needs a baseline that is fitted: call fit first")
    whole = as_recording(recording)
    values = detector.format_.select(whole)
    values = np.where(np.isinf(values), np.nan, values).astype(np.float64, copy=False)
    if np.isnan(values).any(axis=0).all():
        raise InputError(f"{whole.source}: every sample is missing, in some channel or other")
    ratio = detector.format_.rate_ratio(whole.source, whole.rate)
    check_length(int(values.shape[1] * ratio), whole.source, detector.least_length_)
    return (values if ratio == 1 else resample(values, ratio)), values.shape[1]


def _window_novelty(detector: FittedBaseline, signal: NDArray[Any], length: int) -> NDArray[Any]:
    """For each sample, interpolated between the middles of overlapping windows."""
    starts = covering_starts(signal, length, OVERLAP)
    margins = detector.score_windows([signal[:, start : start + length] for start in starts])
    middles = np.array(starts) + (length - 1) / 2
    novelty = detector.baselines_[length].threshold - margins
    return np.asarray(np.interp(np.arange(signal.shape[1]), middles, novelty))


def _ensemble(scores: NDArray[Any]) -> NDArray[np.float64]:
    """The mean of z-scores (member, time), each weighted by 1 over its deviation in time.

    This is the usual standardising of an outlier ensemble's members (Aggarwal and Sathe 2017), so
    that one that is noisy on this recording does not drown the others. Where a member is NaN,
    its median stands in.
    """
    total, weights = np.zeros(scores.shape[1]), 0.0
    for member in scores:
        if (known := ~np.isnan(member)).any():
            filled = np.where(known, member, np.median(member[known])).astype(np.float64)
            weight = 1 / max(filled.std(), _LEAST_DEVIATION)
            total, weights = total + weight * filled, weights + weight
    return total / (weights or np.nan)


def anomaly_score(detector: FittedBaseline, recording: Any) -> NDArray[np.float64]:
    """Score each sample of a recording, so that short events stand out.

    The score is a mean of three z-scores against normal data: the novelty of the short windows
    around the sample, the error with which the reservoir's readout predicts it, and the distance
    of the subsequences around it from the nearest normal ones. Their weights suit the recording,
    so compare scores within a recording.

    Parameters
    ----------
    detector
        A fitted ``NoveltyDetector``.
    recording
        An array (time) or (channel, time), a DataFrame (time, channel), or a result of
        ``read_recording``. Channels are matched by name, and a stated rate is converted.

    Returns
    -------
    ndarray (time)
        Higher for the more anomalous, about 0 for normal samples, and NaN for missing ones. It
        ranks samples and has no threshold: ``timeline`` gives verdicts.

    Examples
    --------
    >>> import attractorlab as al
    >>> normal, run = al.sprott("B", 12_000)[:10_000], al.sprott("B", 12_000)[10_000:].copy()
    >>> run[700] += 5
    >>> scores = al.anomaly_score(al.NoveltyDetector().fit([normal]), run)
    >>> round(int(scores.argmax()), -2)
    700
    """
    signal, samples = signal_for(detector, recording, "anomaly_score")
    filled = [length for length in detector.windows_ if signal.shape[1] >= least_to_fill(length)]
    lengths = [length for length in filled if length in _SHORT_WINDOWS] or filled[:1]
    novelty = np.array([_window_novelty(detector, signal, length) for length in lengths])
    families = [novelty, *detector.events_.sample_scores(signal)]
    scores = _ensemble(np.array([_ensemble(family) for family in families]))
    scores[np.isnan(signal).any(axis=0)] = np.nan
    scores = scores[np.arange(samples) * len(scores) // samples]  # at the recording's own rate
    kept = kept_samples(recording)
    return scores if kept is None else scores[kept]
