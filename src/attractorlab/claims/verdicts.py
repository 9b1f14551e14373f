"""How a claim is judged: a statistic's interval against a threshold, under each reading."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import xarray as xr

from attractorlab.statistics.intervals import Estimate

HOLDS, FAILS, INCONCLUSIVE, DEPENDS = VERDICTS = ("holds", "fails", "inconclusive", "depends")
Evidence = TypeVar("Evidence")
Data = TypeVar("Data", xr.DataArray, xr.Dataset)


class Finding(NamedTuple):
    estimate: Estimate
    verdict: str


class NotMeasured(Exception):
    """The config leaves out a value that the criterion needs."""


@dataclass(frozen=True)
class Claim(Generic[Evidence]):
    name: str  # short and stable; joins the tables of different runs
    figure: str  # the paper's figure number, or a section's name
    text: str
    statistic: str  # what is computed, and what it must be for the claim to hold
    test: Callable[[Evidence], Finding]
    shown_in: str = ""  # our figure's number, if not `figure`


def above(estimate: Estimate, threshold: float) -> Finding:
    """An interval that touches the threshold, as a tie at zero errors does, is inconclusive."""
    if estimate.low > threshold:
        return Finding(estimate, HOLDS)
    return Finding(estimate, FAILS if estimate.high < threshold else INCONCLUSIVE)


def below(estimate: Estimate, threshold: float) -> Finding:
    mirrored = Estimate(-estimate.value, -estimate.high, -estimate.low)
    return Finding(estimate, above(mirrored, -threshold).verdict)


def exactly(value: Any, holds: Any) -> Finding:
    """For a statistic that needs no interval."""
    return Finding(Estimate.exact(value), HOLDS if holds else FAILS)


def all_of(*findings: Finding) -> Finding:
    """Several criteria that must all hold, reported by the first of those that fare worst."""
    return min(findings, key=lambda finding: (FAILS, INCONCLUSIVE, HOLDS).index(finding.verdict))


def pick(data: Data, **labels: Any) -> Data:
    """``data.sel``, raising NotMeasured for a label that is missing or a slice that is empty."""
    for dimension, wanted in labels.items():
        try:
            data = data.sel({dimension: wanted})
        except KeyError:
            raise NotMeasured(f"{dimension} {wanted}") from None
        if data.sizes.get(dimension) == 0:
            raise NotMeasured(
                f"{dimension} from {wanted.start or 'the least'} to {wanted.stop or 'the most'}"
            )
    return data


def _row(
    claim: Claim[Evidence], main: Evidence, readings: Mapping[str, Evidence]
) -> dict[str, Any]:
    statistic = claim.statistic
    try:
        estimate, verdict = claim.test(main)
        others = {name: claim.test(evidence).verdict for name, evidence in readings.items()}
    except NotMeasured as missing:
        estimate, verdict, others = Estimate.exact(np.nan), INCONCLUSIVE, {}
        statistic += f"; not measured, since the config lacks {missing}"
    split = {HOLDS, FAILS} <= {verdict, *others.values()}
    notes = []
    for other in (HOLDS, FAILS, INCONCLUSIVE):
        if other != verdict and (names := [name for name, v in others.items() if v == other]):
            more = f" (or {len(names) - 3} more)" if len(names) > 3 else ""
            notes.append(f"{other} with {' or '.join(names[:3])}{more}")
    return {
        "figure": claim.figure,
        "shown_in": claim.shown_in or claim.figure,
        "claim": claim.text,
        "statistic": statistic,
        **estimate._asdict(),
        "verdict": DEPENDS if split else verdict,
        "default_verdict": verdict,
        "readings": "; ".join([f"{verdict} by default", *notes]) if notes else "",
    }


_LONG_NAMES = {
    "paper": "paper that makes the claim",
    "figure": "the paper's figure or section",
    "shown_in": "number of our figure that shows it",
    "claim": "what the paper claims",
    "statistic": "statistic and criterion",
    "value": "statistic under the default reading",
    "low": "low end of 95% interval",
    "high": "high end of 95% interval",
    "verdict": "verdict over all readings",
    "default_verdict": "verdict under the default reading",
    "readings": "readings under which the verdict differs",
}


def judge(
    paper: str, claims: Sequence[Claim[Evidence]], main: Evidence, readings: Mapping[str, Evidence]
) -> xr.Dataset:
    """One entry a claim, over ``name``. ``readings`` holds the evidence of each other reading."""
    rows = [{"paper": paper, **_row(claim, main, readings)} for claim in claims]
    return xr.Dataset(
        {
            column: ("name", [row[column] for row in rows], {"long_name": long_name})
            for column, long_name in _LONG_NAMES.items()
        },
        {"name": ("name", [claim.name for claim in claims], {"long_name": "claim's short name"})},
    )
