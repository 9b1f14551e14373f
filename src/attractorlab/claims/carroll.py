"""The claims of Carroll 2018, and the criterion that judges each."""

from dataclasses import dataclass, replace
from string import ascii_uppercase
from typing import Any

import numpy as np
import xarray as xr

from attractorlab.claims.verdicts import Claim, Finding, above, all_of, below, exactly, judge, pick
from attractorlab.signals.readings import lineups
from attractorlab.signals.settings import DEFAULT_READING
from attractorlab.statistics.intervals import Estimate

PAPER = "Carroll 2018"
_SPROTT = list(ascii_uppercase[:19])
_ROUNDING = 1e-9  # makes a threshold inclusive, for a statistic that can equal it


@dataclass(frozen=True)
class Evidence:
    statistics: xr.Dataset
    lyapunov: xr.Dataset
    training: xr.Dataset
    scores: dict[str, xr.Dataset]  # each sweep of P_E, by its dimension
    reading: str = DEFAULT_READING
    delay_rule: str = "own"

    def by_system(self, data: xr.Dataset) -> xr.Dataset:
        return data.isel(signal=lineups(data)[self.reading]).swap_dims(signal="system")

    def errors(self, dimension: str, wanted: Any, method: str = "cubic") -> xr.DataArray:
        """Resampled P_E. The resamples are the same in every sweep, so differences are paired."""
        resampled = self.scores[dimension].resampled
        fixed = {"reading": self.reading, "delay_rule": self.delay_rule, "method": method}
        fixed = {name: label for name, label in fixed.items() if name in resampled.dims}
        return pick(resampled, **fixed, **{dimension: wanted})

    def mean(self, dimension: str, wanted: Any, method: str = "cubic") -> xr.DataArray:
        errors = self.errors(dimension, wanted, method)
        return errors.mean(dimension) if dimension in errors.dims else errors


def _fewer(errors: xr.DataArray, *others: xr.DataArray) -> Finding:
    findings = [below(Estimate.of(errors - other), 0) for other in others]
    return all_of(*sorted(findings, key=lambda finding: -finding.estimate.value))


def _chaotic(e: Evidence) -> Finding:
    exponents = pick(e.by_system(e.lyapunov), system=_SPROTT).sortby("exponent")
    ends = zip(*(exponents[f"exponent{end}"].values for end in ("", "_low", "_high")), strict=True)
    return all_of(*(above(Estimate(*map(float, each)), 0.005) for each in ends))


def _b_crosses(e: Evidence) -> Finding:
    b = pick(e.by_system(e.statistics), system="B")
    crossing = Estimate(*(b[f"crossing{end}"].item() for end in ("", "_low", "_high")))
    return all_of(above(crossing, 3.5), below(crossing, 4.5))


def _others_cross(e: Evidence) -> Finding:
    systems = pick(e.by_system(e.statistics), system=_SPROTT)
    others, c = systems.crossing.drop_sel(system=["B", "C"]), systems.sel(system="C")
    departures = int(((others < 2) | (others > 6)).sum()) + int(c.crossing <= 20 or c.minimum != 5)
    return exactly(departures, departures == 0)


def _training(e: Evidence) -> xr.DataArray:
    """A run that diverged has an infinite error."""
    return e.by_system(e.training).training_error.fillna(np.inf)


def _small_at_seven(e: Evidence) -> Finding:
    mean = _training(e).mean("system")
    return below(
        Estimate.of(pick(mean, time_constant=7) / mean.min("time_constant")), 2 + _ROUNDING
    )


def _same_best(e: Evidence) -> Finding:
    best = _training(e).idxmin("time_constant")
    return below(Estimate.of(abs(best - best.median("system")).max("system")), 2 + _ROUNDING)


def _single_step(e: Evidence) -> Finding:
    diverged = pick(e.by_system(e.training).single_step_error, time_constant=7).isnull().sum()
    return exactly(diverged, diverged == 0)


def _delay_helps(e: Evidence) -> Finding:
    return _fewer(e.mean("delay", slice(4, 7)), e.mean("delay", 0))


def _best_delay(e: Evidence) -> Finding:
    return _fewer(*(e.mean("delay", slice(*ends)) for ends in ((4, 7), (1, 3), (8, 12))))


def _information_levels_off(e: Evidence) -> Finding:
    mean = e.by_system(e.statistics).information.mean("system")
    first, second, third = (pick(mean, delay=delay) for delay in (0, 3, 6))
    return above(Estimate.of((first - second) - 3 * (second - third)), 0)


def _best_added_delay(e: Evidence) -> Finding:
    return _fewer(*(e.mean("added_delay", added) for added in (2, 0, 4)))


def _more_points(e: Evidence) -> Finding:
    return _fewer(e.mean("length", 6000), e.mean("length", 1200))


def _beats_density(e: Evidence) -> Finding:
    lengths = e.errors("length", slice(2000, None)).length.values
    findings = [_fewer(e.mean("length", n), e.mean("length", n, "density")) for n in lengths]
    return all_of(*sorted(findings, key=lambda finding: -finding.estimate.value))


def _sigmoid_as_good(e: Evidence) -> Finding:
    ratio = Estimate.of(e.mean("length", slice(None), "sigmoid") / e.mean("length", slice(None)))
    return all_of(above(ratio, 0.5), below(ratio, 2))


def _nodes_matter(e: Evidence) -> Finding:
    return _fewer(e.mean("nodes", slice(100, None)), e.mean("nodes", slice(None, 30)))


def _large_scatter(e: Evidence) -> Finding:
    errors = e.errors("nodes", slice(50, None))
    return above(Estimate.of(errors.max("nodes") - 2 * errors.min("nodes")), 0)


def _stands_noise(e: Evidence) -> Finding:
    return below(Estimate.of(e.mean("noise", 0.2) - e.mean("noise", 0)), 0.02)


CLAIMS = (
    Claim(
        "chaotic",
        "§III",
        "All 19 systems are chaotic",
        "least of the largest Lyapunov exponents; above 0.005",
        _chaotic,
        "2",
    ),
    Claim(
        "b_crosses",
        "3",
        "B's autocorrelation first drops below 0 at τ = 4",
        "that delay; equal to 4",
        _b_crosses,
    ),
    Claim(
        "others_cross",
        "3",
        "The others cross at 2 to 6; C crosses late, with its first minimum at 5",
        "systems that are not as stated, late being after 20; none",
        _others_cross,
    ),
    Claim(
        "small_at_seven",
        "4",
        "The training error is small at λ = 7",
        "mean E_T at λ = 7 over the sweep's least; at most 2",
        _small_at_seven,
    ),
    Claim(
        "same_best",
        "4",
        "Every system's best λ is about the same",
        "greatest distance of a best λ from their median; at most 2",
        _same_best,
    ),
    Claim(
        "single_step",
        "§V",
        "RK4 with step 0.1 integrates Eq. 1 at λ = 7",
        "systems that diverge; none",
        _single_step,
        "4",
    ),
    Claim(
        "delay_helps",
        "5",
        "A delayed target beats τ = 0",
        "mean P_E over τ = 4 to 7, less P_E(0); below 0",
        _delay_helps,
    ),
    Claim(
        "best_delay",
        "5",
        "The least error is at τ = 4 to 7",
        "that mean less the mean over 1 to 3, and over 8 to 12 (the worse); below 0",
        _best_delay,
    ),
    Claim(
        "information",
        "6",
        "Mutual information falls sharply up to τ = 3, then levels off",
        "drop from 0 to 3, less 3 times the drop from 3 to 6 (nats); above 0",
        _information_levels_off,
    ),
    Claim(
        "best_added_delay",
        "7",
        "An added delay of 2 is best",
        "P_E(2) less P_E(0), and less P_E(4) (the worse); below 0",
        _best_added_delay,
    ),
    Claim(
        "more_points",
        "8",
        "More points give fewer errors",
        "P_E(6,000) less P_E(1,200); below 0",
        _more_points,
    ),
    Claim(
        "beats_density",
        "8",
        "The reservoir needs fewer points than the density method (our reconstruction)",
        "its P_E less that method's, at each N from 2,000 up (the worst); below 0",
        _beats_density,
    ),
    Claim(
        "sigmoid",
        "8",
        "Sigmoid nodes do about as well",
        "their mean P_E over N, over the cubic nodes'; between 0.5 and 2",
        _sigmoid_as_good,
    ),
    Claim(
        "nodes_matter",
        "9",
        "The number of nodes matters",
        "mean P_E for M ≥ 100, less that for M ≤ 30; below 0",
        _nodes_matter,
    ),
    Claim(
        "large_scatter",
        "9",
        "The scatter at large M is very large",
        "largest P_E for M ≥ 50, less twice the least; above 0",
        _large_scatter,
    ),
    Claim(
        "noise",
        "10",
        "It is robust to moderate noise",
        "P_E at noise 0.2, less the clean one; below 0.02",
        _stands_noise,
    ),
)


def judge_claims(
    statistics: xr.Dataset,
    lyapunov: xr.Dataset,
    training: xr.Dataset,
    scores: dict[str, xr.Dataset],
) -> xr.Dataset:
    main = Evidence(statistics, lyapunov, training, scores)
    others = {
        name: replace(main, reading=name) for name in lineups(statistics) if name != DEFAULT_READING
    }
    return judge(PAPER, CLAIMS, main, others)
