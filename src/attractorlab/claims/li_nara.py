"""The claims of Li & Nara (2007), and the criterion that judges each."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise, product
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from attractorlab.claims.verdicts import (
    Claim,
    Finding,
    NotMeasured,
    above,
    all_of,
    below,
    exactly,
    judge,
    pick,
)
from attractorlab.statistics.intervals import RESAMPLES, Estimate, resample_counts
from attractorlab.statistics.randomness import stream

PAPER = "Li & Nara 2007"
STABLE, RUINED = slice(300, None), slice(10, 40)
_SLOW, _FAST = slice(None, 0.2), slice(0.8, None)
_THIRDS = (slice(1, 20), slice(21, 40), slice(41, 60))
Resampled = NDArray[np.float64]
_draws = lru_cache(4)(resample_counts)


@dataclass(frozen=True)
class Evidence:
    basins: xr.Dataset
    bifurcation: xr.Dataset
    motions: xr.Dataset
    capture_time: xr.DataArray
    staying: xr.Dataset
    seed: int
    twins_count: bool = True

    @cached_property
    def shares(self) -> Resampled:
        """(resample, pattern): the share of states in each memory's basin."""
        counts = (self.basins["memory"] + self.twins_count * self.basins["twin"]).values
        samples = int(self.basins["samples"])
        chances = np.append(counts, samples - counts.sum()) / samples
        drawn = stream(self.seed, "resample", "basins").multinomial(samples, chances, RESAMPLES)
        return np.vstack([counts, drawn[:, :-1]]) / samples

    @cached_property
    def lines(self) -> list[str]:
        lines = [str(name) for name in self.capture_time["trajectory"].values if name != "circle"]
        if not lines:
            raise NotMeasured("a linear trajectory")
        return lines

    def mean(self, values: xr.DataArray, unit: str = "trial") -> Resampled:
        """The mean in each resample of the units. All means share the draws, so they are paired."""
        each = values.mean([name for name in values.dims if name != unit]).values
        return _draws(len(each), self.seed, unit) @ each / len(each)

    def success(self, trajectory: str | list[str], **cells: Any) -> Resampled:
        return self.mean(pick(self.capture_time, trajectory=trajectory, **cells) > 0)


def _ratio(top: Resampled, bottom: Resampled) -> Resampled:
    with np.errstate(divide="ignore", invalid="ignore"):
        return top / bottom


def _converge(evidence: Evidence) -> Finding:
    return above(Estimate.of(evidence.shares.sum(axis=1)), 0.95)


def _evenly(evidence: Evidence) -> Finding:
    relative = _ratio(evidence.shares, evidence.shares.mean(axis=1, keepdims=True))
    factors = np.maximum(relative, _ratio(np.ones(1), relative))
    return below(Estimate.of(factors.max(axis=1)), 2)


def _stable_and_ruined(evidence: Evidence) -> Finding:
    strayed = (pick(evidence.bifurcation["overlap"], connectivity=STABLE) != 1).any("period")
    exceptions = strayed.sum() + pick(evidence.bifurcation["periodic"], connectivity=RUINED).sum()
    return exactly(exceptions, exceptions == 0)


def _motions(evidence: Evidence) -> Finding:
    straightness = pick(evidence.motions["straightness"], time=50)
    chaotic, monotonic = pick(straightness, connectivity=40), straightness.isel(connectivity=-1)
    return all_of(
        above(Estimate.of(evidence.mean(monotonic)), 0.95),
        below(Estimate.of(evidence.mean(chaotic)), 0.5),
    )


def _circle_high(evidence: Evidence) -> Finding:
    return above(Estimate.of(evidence.success("circle")), 0.7)


def _gain_with_speed(evidence: Evidence, connectivity: int) -> Estimate:
    fast, slow = (
        evidence.success("circle", connectivity=connectivity, step_length=speeds)
        for speeds in (_FAST, _SLOW)
    )
    return Estimate.of(fast - slow)


def _lines_fall(evidence: Evidence) -> Finding:
    fast, slow = (evidence.success(evidence.lines, step_length=s) for s in (_FAST, _SLOW))
    return below(Estimate.of(_ratio(fast, slow)), 0.5)


def _circle_beats_lines(evidence: Evidence) -> Finding:
    return above(Estimate.of(evidence.success("circle") - evidence.success(evidence.lines)), 0)


def _excellent_line(evidence: Evidence) -> Finding:
    return above(Estimate.of(np.max([evidence.success(n) for n in evidence.lines], axis=0)), 0.7)


def _slow_targets(evidence: Evidence) -> Finding:
    drops = [
        earlier - later
        for kind in (["circle"], evidence.lines)
        for earlier, later in pairwise(
            evidence.success(kind, connectivity=third, step_length=_SLOW) for third in _THIRDS
        )
    ]
    return above(Estimate.of(np.min(drops, axis=0)), 0)


def _staying_grows(evidence: Evidence) -> Finding:
    short, long = (
        _ratio(evidence.mean(run["steps"], "block"), evidence.mean(run["stays"], "block"))
        for run in (pick(evidence.staying, connectivity=r) for r in (15, 50))
    )
    return above(Estimate.of(long - short), 0)


_SPEED_GAIN = "success on the circle for SL ≥ 0.8, less that for SL ≤ 0.2"
CLAIMS: list[Claim[Evidence]] = [
    Claim(
        "states_converge",
        "2",
        "Almost all states converge to a memory",
        "share of random states that do; above 0.95",
        _converge,
    ),
    Claim(
        "basins_even",
        "2",
        "States converge to the memories evenly",
        "largest factor between a pattern's share and the mean; below 2",
        _evenly,
    ),
    Claim(
        "cycles_ruined",
        "3",
        "Cycles are stable at large r and ruined at small r",
        "values of r ≥ 300 with an overlap below 1, and of r = 10 to 40 with period K; none",
        _stable_and_ruined,
    ),
    Claim(
        "two_motions",
        "5, 6",
        "Motion is monotonic at r = 399 and chaotic at r = 40",
        "net displacement over path length after 50 steps; above 0.95 and below 0.5",
        _motions,
        shown_in="6",
    ),
    Claim(
        "circle_high",
        "11",
        "Success on the circle is high",
        "mean success over the grid; above 0.7",
        _circle_high,
    ),
    Claim(
        "r16_falls",
        "12",
        "At r = 16 success falls with the target's speed",
        f"{_SPEED_GAIN}; below 0",
        lambda evidence: below(_gain_with_speed(evidence, 16), 0),
    ),
    Claim(
        "r51_rises",
        "12",
        "At r = 51 success rises with the target's speed",
        f"{_SPEED_GAIN}; above 0",
        lambda evidence: above(_gain_with_speed(evidence, 51), 0),
    ),
    Claim(
        "lines_fall",
        "13",
        "On lines success falls rapidly with the target's speed",
        "success for SL ≥ 0.8 over that for SL ≤ 0.2; below 0.5",
        _lines_fall,
    ),
    Claim(
        "circle_beats_lines",
        "13",
        "The circle is tracked better than the lines",
        "mean success on the circle, less that on the lines; above 0",
        _circle_beats_lines,
    ),
    Claim(
        "excellent_line",
        "13",
        "Some lines are tracked excellently",
        "mean success over the grid on the best line; above 0.7",
        _excellent_line,
    ),
    Claim(
        "slow_targets",
        "Discussion",
        "For slow targets success falls as r grows",
        "least drop in success for SL ≤ 0.2 from r = 1–20 to 21–40 to 41–60, "
        "on the circle and on the lines; above 0",
        _slow_targets,
        shown_in="11",
    ),
    Claim(
        "staying_grows",
        "14",
        "Staying times grow with r",
        "mean staying time at r = 50, less that at r = 15; above 0",
        _staying_grows,
    ),
]


def verdicts(
    basins: xr.Dataset,
    bifurcation: xr.Dataset,
    motions: xr.Dataset,
    grid: xr.Dataset,
    staying: xr.Dataset,
    scan: xr.Dataset,
    seed: int,
) -> xr.Dataset:
    """Every claim, also without the twins and at each other point of the scan."""
    main = Evidence(basins, bifurcation, motions, grid["capture_time"], staying, seed)
    readings = {"negated twins not counted as memories": replace(main, twins_count=False)}
    for distance, radius in product(scan["start_distance"].values, scan["capture_radius"].values):
        if (distance, radius) != (grid["start_distance"].item(), grid["capture_radius"].item()):
            times = scan["capture_time"].sel(start_distance=distance, capture_radius=radius)
            readings[f"d = {distance:g}, radius {radius:g}"] = replace(main, capture_time=times)
    return judge(PAPER, CLAIMS, main, readings)
