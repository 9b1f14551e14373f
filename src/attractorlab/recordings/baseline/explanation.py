"""Why windows are novel: which channel differs from its nearest normal windows, and in what.

A window is compared with the median of its k nearest normal ones, which are of its own condition.
Each difference becomes a z-score against what normal windows differ by from their own neighbours.
Almost any fault moves the dynamics and the relations, so those lead only if nothing plainer does.
"""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.channels import is_unnamed
from attractorlab.fingerprints.spectra import FREQUENCIES, SEGMENT
from attractorlab.recordings.baseline.fitted import USUAL_WINDOW, FittedBaseline, cut, signal_for
from attractorlab.recordings.baseline.guards import GUARDS, Summary
from attractorlab.recordings.baseline.window_model import Judgement, log_kurtoses
from attractorlab.recordings.windows import Windows, evenly_chosen

if TYPE_CHECKING:
    import pandas as pd

EVENT = "short event"
_PLAIN = ("dead", "clipping", "level", "size", "impulsiveness", "band", "range")
FEATURES = (*_PLAIN, "dynamics", "relation")

SIGNIFICANT = 5.0  # z-score; many channels and bands are tried, so a lower one comes by chance
_BAND_HANDICAP = 2.0  # among chance differences, since a band is the greatest of many
_NEIGHBOURS = 5
_SIZE_WEIGHT = 0.1  # of the log size beside the log spectrum's shape, in finding neighbours
_LEAST_SPREAD = 0.05  # of a logarithm
_POWER_FLOOR = 1e-8
_WIDEST = SEGMENT // 16 - 1  # bins on each side of a band's peak: under an eighth of the rate
_WINDOWS_EXPLAINED = 32

Floats = NDArray[np.floating]


class Finding(NamedTuple):
    """One way in which one channel differs."""

    channel: int | None  # None for all of them together
    feature: str
    low: float = math.nan  # of a band, in Hz or else in cycles a sample
    high: float = math.nan
    z: float = math.nan
    difference: str = ""

    def in_words(self, channels: Sequence[str]) -> str:
        words = self.difference or self.feature
        return words if self.channel is None else f"{channels[self.channel]}: {words}"


Judged = tuple[float, Finding | None]


class Profile(NamedTuple):
    """Arrays (window, channel, …) in which windows are compared, or their differences."""

    level: Floats
    log_size: Floats
    log_kurtoses: Floats  # (2)
    log_power: Floats  # (frequency)


class Differences(NamedTuple):
    """From the nearest normal windows. Each array begins with (window, channel)."""

    profile: Profile
    is_constant: Floats
    excess: Floats  # (guard)
    dynamics: Floats  # z-scores
    relation: Floats


class Explainer:
    """For a baseline's windows of one length."""

    def __init__(self, detector: FittedBaseline, length: int) -> None:
        self.detector, self.model = detector, detector.baselines_[length]
        self.rate = detector.rate_
        self.taught = self._profile(
            self.model.guards.taught, self.model.kurtoses, self.model.spectra
        )
        others = self.nearest(self.taught, skip=1)
        usual = self._less_neighbours(self.taught, others)
        size, kurtoses, power = (np.sqrt(np.mean(np.square(part), axis=0)) for part in usual[1:])
        # A few windows give a poor spread for one frequency, so none is taken as less than usual.
        power = np.maximum(power, np.median(power, axis=1, keepdims=True))
        self.spreads = [np.hypot(spread, _LEAST_SPREAD) for spread in (size, kurtoses, power)]

    def _profile(self, summary: Summary, kurtoses: Floats, spectra: Floats) -> Profile:
        log_size = np.log(self.model.guards.deviations(summary))
        log_power = np.log(spectra + _POWER_FLOOR) + 2 * log_size[..., None].astype(np.float32)
        return Profile(summary.mean, log_size, kurtoses, log_power)

    def profile(self, windows: Windows, judgement: Judgement) -> Profile:
        kurtoses = log_kurtoses(windows, judgement.prints)
        return self._profile(judgement.summary, kurtoses, judgement.prints.spectrum)

    def nearest(self, new: Profile, among: Profile | None = None, skip: int = 0) -> NDArray[Any]:
        """(window, neighbour), by the city-block distance of the spectra's shapes and the sizes."""

        def points(profile: Profile) -> Floats:
            shape = profile.log_power - np.median(profile.log_power, axis=2, keepdims=True)
            size = _SIZE_WEIGHT * profile.log_size[..., None]
            both = np.concatenate([shape / FREQUENCIES, size], axis=2, dtype=np.float32)
            return both.reshape(len(both), -1)

        normal = points(among or self.taught)
        distances = np.array([np.abs(normal - point).sum(axis=1) for point in points(new)])
        return distances.argsort(axis=1, kind="stable")[:, skip : skip + _NEIGHBOURS]

    def _less_neighbours(self, new: Profile, neighbours: NDArray[np.intp]) -> Profile:
        level, log_size, kurtoses, log_power = (
            part - np.median(taught[neighbours], axis=1)
            for part, taught in zip(new, self.taught, strict=True)
        )
        # A gain moves the deviation and most of the spectrum alike. A tone moves only the first,
        # and a noise floor only the second.
        gain = np.median([0 * log_size, log_size, np.median(log_power, axis=2) / 2], axis=0)
        return Profile(level, gain, kurtoses, log_power - 2 * gain[..., None])

    def differences(self, windows: Windows, judgement: Judgement) -> Differences:
        profile, blocks = self.profile(windows, judgement), self.model.blocks
        views = [index for index, name in enumerate(blocks) if name.startswith("dynamics")]
        no_relation = np.full(profile.level.shape, -np.inf)
        scores = judgement.block_scores
        return Differences(
            self._less_neighbours(profile, self.nearest(profile)),
            (judgement.summary.deviation == 0).astype(float),
            judgement.excess,
            np.ascontiguousarray(scores[:, :, views]).mean(axis=2),
            scores[:, :, blocks.index("relations")] if "relations" in blocks else no_relation,
        )

    def _z_scores(self, differences: Differences) -> tuple[Floats, NDArray[np.bool_]]:
        """(window, channel, feature): z-scores, or −∞ where there is none; and which are plain."""
        profile, (size, kurtoses, power) = differences.profile, self.spreads
        excess = dict(zip(GUARDS, np.moveaxis(differences.excess, 2, 0), strict=True))
        is_dead = (differences.is_constant > 0) & (differences.excess.max(axis=2) > 1)
        bands = np.abs(profile.log_power / power).max(axis=2)
        scores = {
            "dead": np.where(is_dead, np.inf, -np.inf),
            "clipping": np.where((excess["clipping"] > 1) & ~is_dead, np.inf, -np.inf),
            "level": SIGNIFICANT * np.maximum(excess["level"], 0),
            "size": np.abs(profile.log_size) / size,
            "impulsiveness": (profile.log_kurtoses / kurtoses).max(axis=2),
            "band": np.where("spectrum" in self.model.blocks, bands, -np.inf),
            "range": np.where(excess["range"] > 1, SIGNIFICANT, -np.inf),
            "dynamics": differences.dynamics,
            "relation": differences.relation,
        }
        # What tripped a guard is significant, whatever normal windows differ by.
        scores["size"] = np.maximum(scores["size"], SIGNIFICANT * (excess["size"] > 1))
        z_scores = np.dstack([scores[feature] for feature in FEATURES])
        return z_scores, (z_scores >= SIGNIFICANT) & np.isin(FEATURES, _PLAIN)

    def findings(self, differences: Differences, most: int | None = None) -> list[list[Finding]]:
        """For each window, the most telling first."""
        z_scores, is_plain = self._z_scores(differences)
        handicaps = _BAND_HANDICAP * (np.equal(FEATURES, "band") & ~is_plain)
        keys = [key.reshape(len(key), -1) for key in (handicaps - z_scores, ~is_plain)]
        findings = []
        for window, order in enumerate(np.lexsort(keys)[:, :most].tolist()):
            change, scores = (part[window] for part in differences.profile), z_scores[window]
            profile, places = Profile._make(change), (divmod(i, len(FEATURES)) for i in order)
            findings.append(
                [
                    self._finding(profile, channel, FEATURES[feature], scores[channel, feature])
                    for channel, feature in places
                    if scores[channel, feature] > -np.inf
                ]
            )
        return findings

    def _finding(self, change: Profile, channel: int, feature: str, z: float) -> Finding:
        """``change`` is of one window."""
        low = high = math.nan
        level, log_size, kurtoses, log_power = (part[channel] for part in change)
        words = feature
        if feature == "level":
            words = f"level {'up' if level > 0 else 'down'} by {abs(level):.3g}"
        elif feature == "size":
            words = f"size {np.exp(log_size):.3g} times normal"
        elif feature == "impulsiveness":
            words = f"impulsiveness {np.exp(kurtoses.max()):.2g} times normal"
        elif feature == "band":
            low, high, decibels = _band(log_power, self.spreads[2][channel])
            low, high = low * (self.rate or 1), high * (self.rate or 1)
            unit, way = "Hz" if self.rate else "cycles a sample", "up" if decibels > 0 else "down"
            words = f"band {_rounded(low)} to {_rounded(high)} {unit} {way} {abs(decibels):.0f} dB"
        elif feature == "relation":
            words = "relation to the other channels"
        return Finding(channel, feature, low, high, float(z), words)

    def _main_findings(self, windows: Windows, judgement: Judgement) -> list[Judged]:
        findings: list[Finding | None] = [None] * len(windows)
        if novel := np.flatnonzero(judgement.margin < 0).tolist():
            differences = self.differences([windows[i] for i in novel], judgement.take(novel))
            for index, (first,) in zip(novel, self.findings(differences, 1), strict=True):
                findings[index] = first
        return [*zip(judgement.margin.tolist(), findings, strict=True)]

    def judge(self, windows: Windows) -> list[Judged]:
        """Each window's margin and, if it is novel, the most telling finding."""
        return [*chain.from_iterable(self.detector.judge_windows(windows, self._main_findings))]


def _rounded(frequency: float) -> str:
    return f"{float(f'{frequency:.3g}'):g}"


def _band(change: Floats, spread: Floats) -> tuple[float, float, float]:
    """Around the most significant change of a log spectrum, as far as half of it: the ends in
    cycles a sample, and the greatest change in decibels.
    """
    peak = int(np.abs(change / spread).argmax())
    is_changed = change * np.sign(change[peak]) > abs(change[peak]) / 2
    first, last = max(peak - 1, 0), min(peak + 1, FREQUENCIES - 1)
    while first > max(peak - _WIDEST, 0) and is_changed[first - 1]:
        first -= 1
    while last < min(peak + _WIDEST, FREQUENCIES - 1) and is_changed[last + 1]:
        last += 1
    greatest = max(change[first : last + 1], key=lambda value: value * change[peak])
    low, high = np.clip(np.array([first - 0.5, last + 0.5]) / SEGMENT, 0, 0.5).tolist()
    return low, high, float(10 * greatest / math.log(10))


def main_finding(findings: Sequence[Finding | None], margins: Sequence[float]) -> Finding | None:
    """Of several windows: the commonest kind, as it is in the worst window that has it."""
    ranked = [one for index in np.argsort(margins, kind="stable") if (one := findings[index])]
    votes = Counter((one.channel, one.feature) for one in ranked)
    return max(ranked, key=lambda one: votes[one.channel, one.feature], default=None)


def main_reasons(detector: FittedBaseline, signals: Sequence[NDArray[Any]]) -> list[Finding | None]:
    """For each checked signal (channel, time), the main finding in its novel windows."""
    lengths = [detector.window_filled_by(signal.shape[1]) for signal in signals]
    reasons: list[Finding | None] = [None] * len(signals)
    for length in set(lengths):
        explainer = Explainer(detector, length)
        cuts = {index: cut(signals[index], n) for index, n in enumerate(lengths) if n == length}
        margins, findings = zip(*explainer.judge([*chain(*cuts.values())]), strict=True)
        first = 0
        for index, windows in cuts.items():
            these = slice(first, first + len(windows))
            reasons[index], first = main_finding(findings[these], margins[these]), these.stop
    return reasons


class Explanation(NamedTuple):
    """The findings, and what their picture shows."""

    findings: list[Finding]
    is_novel: bool
    worst: NDArray[Any]  # a window (channel, time)
    nearest: NDArray[Any]  # of the normal windows that the model holds, the most like it
    log_power: Floats  # (window, channel, frequency), of the windows that are explained
    normal_log_power: Floats  # the same, of their neighbours
    has_spectra: bool  # the windows are long enough

    def rows(self, channels: Sequence[str]) -> list[tuple[Any, ...]]:
        """The findings, with each channel's name or else its index."""
        names = [index if is_unnamed(name) else name for index, name in enumerate(channels)]
        return [(names[one.channel or 0], *one[1:]) for one in self.findings]


def _joined(parts: Sequence[Any]) -> Any:
    """Named tuples of arrays, or of such tuples, as one."""
    if not isinstance(parts[0], tuple):
        return np.concatenate(parts)
    return type(parts[0])(*map(_joined, zip(*parts, strict=True)))


def _worst_event(
    detector: FittedBaseline, signal: NDArray[Any], length: int
) -> tuple[Finding, NDArray[Any]] | None:
    """With the window that holds it."""
    windows = cut(signal, min(length, USUAL_WINDOW), overlap=2)
    margins = detector.event_margins(windows)
    if margins.min() >= 0:
        return None
    window, _, channel = map(int, np.unravel_index(margins.argmin(), margins.shape))
    finding = Finding(channel, EVENT, z=SIGNIFICANT - float(margins.min()), difference=EVENT)
    return finding, windows[window]


def explanation_of(detector: FittedBaseline, recording: Any) -> Explanation:
    """Of a recording's worst novel windows together, or of windows all over it if none is novel."""
    signal, _ = signal_for(detector, recording, "explain")
    length = detector.window_filled_by(signal.shape[1])
    explainer, windows = Explainer(detector, length), cut(signal, length)
    margins = detector.score_windows(windows)
    worst = windows[margins.argmin()]
    novel = [windows[index] for index in margins.argsort() if margins[index] < 0]
    windows = novel[:_WINDOWS_EXPLAINED] or evenly_chosen(windows, _WINDOWS_EXPLAINED)

    judged = detector.judge_windows(windows, lambda *batch: batch)
    each = _joined([explainer.differences(*batch) for batch in judged])
    together = Differences(
        Profile._make(part.mean(axis=0, keepdims=True) for part in each.profile),
        *(part.max(axis=0, keepdims=True) for part in (each.is_constant, each.excess)),
        *(part.mean(axis=0, keepdims=True) for part in (each.dynamics, each.relation)),
    )
    (findings,) = explainer.findings(together)
    if event := _worst_event(detector, signal, length):
        plain = sum(one.feature in _PLAIN and one.z >= SIGNIFICANT for one in findings)
        findings.insert(plain, event[0])
        worst = worst if novel else event[1]

    profile = _joined([explainer.profile(*batch) for batch in judged])
    normal = [*detector.normal_windows_[:, :, :length]]
    among = _joined(detector.judge_windows(normal, explainer.profile))
    return Explanation(
        findings,
        bool(novel or event),
        worst,
        normal[explainer.nearest(profile, among)[0, 0]],
        profile.log_power,
        explainer.taught.log_power[np.unique(explainer.nearest(profile))],
        "spectrum" in explainer.model.blocks,
    )


def explain(detector: FittedBaseline, recording: Any) -> "pd.DataFrame":
    """Say how a recording differs from the nearest normal ones.

    Parameters
    ----------
    detector
        A fitted ``NoveltyDetector``.
    recording
        An array (time) or (channel, time), a DataFrame (time, channel), or a result of
        ``read_recording``. If some of its windows are novel, only those are explained.

    Returns
    -------
    DataFrame
        The most telling row first. ``channel`` is a name, or else an index from 0. ``feature`` is
        "dead", "clipping", "level", "size", "impulsiveness", "band", "range", "short event",
        "dynamics" or "relation". ``low`` and ``high`` bound a band, in Hz or else in cycles a
        sample, and are NaN for other features. ``z`` is the difference in standard deviations of
        normal ones, and under 5 may be chance. ``difference`` says it in words.

    Examples
    --------
    >>> import attractorlab as al, numpy as np
    >>> noise = np.random.default_rng(0).normal(size=(21, 2, 1000))
    >>> noise[20, 1] += np.sin(2 * np.pi * 0.2 * np.arange(1000))
    >>> first = al.explain(al.NoveltyDetector().fit(noise[:20]), noise[20]).iloc[0]
    >>> int(first.channel), first.feature, bool(first.low < 0.2 < first.high)
    (1, 'band', True)
    """
    import pandas as pd  # slow to import, and the commands need none of it

    rows = explanation_of(detector, recording).rows(detector.format_.channels)
    return pd.DataFrame(rows, columns=list(Finding._fields))
