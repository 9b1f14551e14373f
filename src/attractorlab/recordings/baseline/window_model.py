"""The baseline for windows of one length: a novelty score with its threshold, and the guards.

The Mahalanobis distance of each block of features becomes a robust z-score against those of
held-out normal windows. A channel's blocks are averaged, and the window's score is the soft
maximum over channels, again as a robust z-score.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from attractorlab.compiled.threads import one_blas_thread
from attractorlab.fingerprints.embedding import Reference
from attractorlab.fingerprints.fingerprint import Fingerprints, fingerprints
from attractorlab.fingerprints.gaps import trim_gaps
from attractorlab.fingerprints.views import VIEWS
from attractorlab.recordings.baseline.guards import Guards, Summary, stacked, summarise
from attractorlab.recordings.baseline.mahalanobis import LeftOut, Mahalanobis, feature_blocks
from attractorlab.recordings.baseline.thresholds import OUTLIER, RobustScale, soft_maximum
from attractorlab.recordings.model_file import Layout, SavedModel, from_variables, to_variables
from attractorlab.recordings.windows import Windows, evenly_chosen
from attractorlab.reservoir.model import Reservoir

_VIEW_WEIGHTS = {view.block: view.weight for view in VIEWS}
_OTHER_BLOCK_WEIGHT = 0.25  # of each other block, where the dynamics of all views together weigh 1
_FARTHEST = 1e12  # in limits, which keeps margins finite
_GAP_PROBES = 2


def measure(
    reservoir: Reservoir, windows: Windows, blocks: Sequence[str], ignore_gain: bool
) -> tuple[Fingerprints, Summary]:
    samples = stacked(windows)
    whole = [*map(trim_gaps, windows)] if np.isnan(samples[:, :, [0, -1]]).any() else windows
    prints = fingerprints(reservoir, whole, blocks)
    return prints, summarise(samples, prints, ignore_gain)


def log_kurtoses(windows: Windows, prints: Fingerprints) -> NDArray[np.float64]:
    """(window, channel, 2): of the samples, and of their differences, which show faint knocks."""
    normalised = (stacked(windows) - prints.level[..., None]) / np.exp(prints.amplitude[:, :, :1])
    normalised = normalised.astype(np.float32)
    kurtoses = []
    for values in (normalised, np.diff(normalised)):
        squares = np.fmax(np.square(values), 1e-12)  # which a gap takes too
        kurtoses.append(np.vecdot(squares, squares) / squares.mean(axis=2) / squares.sum(axis=2))
    return np.log(np.dstack(kurtoses), dtype=np.float64)


def channel_scores(block_scores: NDArray[np.float64], blocks: Sequence[str]) -> NDArray[np.float64]:
    """The weighted mean of z-scores (window, channel, block)."""
    of_views = np.array([_VIEW_WEIGHTS.get(name, 0) for name in blocks])
    weights = np.where(of_views, of_views / of_views.sum(), _OTHER_BLOCK_WEIGHT)
    return np.asarray((np.ascontiguousarray(block_scores) * weights).sum(axis=2) / weights.sum())


def margins(scores: Any, threshold: float, excess: Any) -> NDArray[np.float64]:
    """Below 0 where the score passes the threshold, or a guard's excess is above 1.

    The two add up, so that a fault that is also loud scores worse. A guard's limit counts as the
    score of an outlier.
    """
    margin = threshold - scores
    tripped = np.minimum(margin, 0) - OUTLIER * (np.minimum(excess, _FARTHEST) - 1)
    return np.where(excess > 1, tripped, margin)


class Judgement(NamedTuple):
    """What a baseline makes of some windows. Each array begins with (window)."""

    margin: NDArray[np.float64]  # below 0 if the window is novel
    score: NDArray[np.float64]
    block_scores: NDArray[np.float64]  # (channel, block)
    excess: NDArray[np.float64]  # (channel, guard)
    prints: Fingerprints
    summary: Summary

    def take(self, windows: list[int]) -> "Judgement":
        margin, score, block_scores, excess = (part[windows] for part in self[:4])
        prints, summary = self.prints.take(windows), self.summary.take(windows)
        return Judgement(margin, score, block_scores, excess, prints, summary)


class WindowModel(NamedTuple):
    length: int
    blocks: tuple[str, ...]
    typical: Reference
    mahalanobis: Mahalanobis
    block_scale: RobustScale
    score_scale: RobustScale
    guards: Guards
    threshold: float
    promised: float
    units: int
    # Of the taught windows, to explain alarms by.
    spectra: NDArray[np.float32]
    kurtoses: NDArray[np.float64]

    def judge(
        self,
        reservoir: Reservoir,
        windows: Windows,
        normal: NDArray[np.float64],
        ignore_gain: bool,
        held_out: tuple[LeftOut, NDArray[np.bool_]] | None = None,
    ) -> Judgement:
        """Judge one batch of windows.

        A gap changes a fingerprint too. So a window's gaps are also cut into ``normal`` windows
        (window, channel, time), and each block is discounted by what that does to them.
        ``held_out`` names the examples and the taught windows to do without.
        """
        examples_out, taught_out = held_out or (None, None)
        with one_blas_thread():
            prints, summary = measure(reservoir, windows, self.blocks, ignore_gain)
            block_scores = self._block_scores(prints, examples_out)
            for index, window in enumerate(windows):
                if math.isnan(window.min()):
                    rise = self._rise_by_gaps(reservoir, np.isnan(window), normal)
                    block_scores[index] = (block_scores[index] - rise) / np.hypot(1, rise)
        scores = self.score_scale.z_scores(soft_maximum(channel_scores(block_scores, self.blocks)))
        excess = self.guards.excess(summary, taught_out)
        margin = margins(scores, self.threshold, excess.max(axis=(1, 2)))
        return Judgement(margin, scores, block_scores, excess, prints, summary)

    def _block_scores(
        self, prints: Fingerprints, left_out: LeftOut | None = None
    ) -> NDArray[np.float64]:
        features = feature_blocks(prints, self.typical, self.blocks)
        distances = self.mahalanobis.distances(features, left_out, singly=True)
        return self.block_scale.z_scores(distances)

    def _rise_by_gaps(
        self, reservoir: Reservoir, missing: NDArray[np.bool_], normal: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """(channel, block): how far these gaps lift normal windows above a z-score of 0."""
        probes = np.array(evenly_chosen([*normal[:, :, : missing.shape[1]]], _GAP_PROBES))
        gapped = np.where(missing[:, : probes.shape[2]], np.nan, probes)
        prints = fingerprints(reservoir, [*probes, *map(trim_gaps, gapped)], self.blocks)
        features = feature_blocks(prints, self.typical, self.blocks)
        before, after = np.split(self.mahalanobis.distances(features) ** 2, 2)
        added = np.maximum(after - before, 0).mean(axis=0)
        return self.block_scale.z_scores(np.sqrt(self.block_scale.median**2 + added))

    def variables(self) -> dict[str, Any]:
        """For the model file. Their names end in the length."""
        values = self._asdict() | {"blocks": list(self.blocks)}
        for part in (self.typical, self.mahalanobis, self.guards, self.guards.taught):
            values |= part._asdict()
        values["block_median"], values["block_spread"] = self.block_scale
        values["score_median"], values["score_spread"] = self.score_scale
        named = {f"{name}_{self.length}": value for name, value in values.items()}
        return to_variables(_layout(self.length), named)

    @classmethod
    def restored(cls, saved: SavedModel, length: int) -> Self:
        """The inverse of ``variables``."""
        stored = from_variables(_layout(length), saved)
        values = {name.removesuffix(f"_{length}"): value for name, value in stored.items()}

        def part(kind: Any) -> Any:
            return kind._make(values[field] for field in kind._fields)

        values["taught"] = part(Summary)
        values |= {
            "length": length,
            "blocks": tuple(values["blocks"].tolist()),
            "typical": part(Reference),
            "mahalanobis": part(Mahalanobis),
            "block_scale": RobustScale(values["block_median"], values["block_spread"]),
            "score_scale": RobustScale(values["score_median"], values["score_spread"]),
            "guards": part(Guards),
        }
        return cls._make(values[field] for field in cls._fields)


def _layout(length: int) -> Layout:
    block, feature, example, taught = (
        f"{name}_{length}" for name in ("block", "feature", "example", "taught")
    )
    layout = {
        "blocks": ((block,), "block of features"),
        "reference": (("channel", "view", "entry"), "mean covariance, lower triangle"),
        "amplitude": (("channel", "view"), "mean log amplitude"),
        "centre": (("channel", feature), "mean of the feature"),
        "variance": ((block, "channel"), "median squared distance from the centre"),
        "axes": (("channel", feature, example), "direction in which normal windows vary"),
        "constant": ((block, "channel", example), "its entry for the constant feature"),
        "block_median": (("channel", block), "median held-out distance"),
        "block_spread": (("channel", block), "scaled MAD of those distances"),
        "score_median": ((), "median held-out score"),
        "score_spread": ((), "scaled MAD of those scores"),
        "threshold": ((), "robust z-score past which a window is novel"),
        "promised": ((), "bound on the share of normal data past the threshold"),
        "units": ((), "groups, recordings or stretches that were held out"),
        "mean": ((taught, "channel"), "mean of a normal window"),
        "deviation": ((taught, "channel"), "its standard deviation"),
        "above": ((taught, "channel"), "its highest sample, less the mean"),
        "below": ((taught, "channel"), "its mean, less the lowest sample"),
        "clipped": ((taught, "channel"), "its share of samples at those extremes"),
        "spectra": ((taught, "channel", "frequency"), "its normalised power spectrum"),
        "kurtoses": ((taught, "channel", "difference"), "its log kurtosis"),
        "least_deviation": (("channel",), "deviation that a constant window is taken to have"),
        "drift": (("channel",), "how far the mean may move for nothing"),
        "limit": (("channel",), "departure, in tolerances, that raises an alarm"),
    }
    return {f"{name}_{length}": about for name, about in layout.items()}
