"""The reference results: a small extract of ``make extended``, which ships with the package.

It holds every claim, every array of up to 200 values, and of each larger array 200 evenly spaced
values and the sum of all their sizes. ``make reference`` renews it, and the tables of
docs/findings.md with it.
"""

import json
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from attractorlab.caching import store
from attractorlab.checks.errors import InputError
from attractorlab.report.claims import joined
from attractorlab.report.diff import (
    TOLERANCES,
    Check,
    array_difference,
    array_files,
    claim_differences,
    file_line,
    read_claims,
)
from attractorlab.report.record import RECORD, changed_settings, departures, read_record

REFERENCE = Path(__file__).with_name("reference_results")
KEPT = 200
_TOPIC = "Numbers"
_END = "<!-- end of claims -->"


def kept_positions(size: int) -> NDArray[np.intp]:
    """Which values of a flattened array the reference holds."""
    return np.linspace(0, size - 1, min(size, KEPT)).round().astype(np.intp)


def _extract(values: NDArray[Any]) -> dict[str, Any]:
    flat = values.ravel().astype(float if values.dtype.kind == "f" else np.int64, copy=False)
    kept, total = flat[kept_positions(flat.size)].tolist(), np.abs(flat[np.isfinite(flat)]).sum()
    if flat.dtype.kind == "f":
        kept, total = [float(f"{value:.7g}") for value in kept], np.float64(f"{total:.7g}")
    return {"shape": list(values.shape), "sum": total.item(), "values": kept}


def extracts(dataset: xr.Dataset) -> dict[str, dict[str, Any]]:
    """What the reference would hold of each numeric variable. Of resamples, only the data."""
    dataset = dataset.isel(resample=0, missing_dims="ignore")
    numeric = {name: v for name, v in dataset.variables.items() if v.dtype.kind in "biuf"}
    return {str(name): _extract(variable.values) for name, variable in numeric.items()}


def reference_arrays() -> dict[str, dict[str, dict[str, Any]]]:
    """By file and variable."""
    return dict(json.loads((REFERENCE / "arrays.json").read_bytes()))


def _extract_difference(ours: Mapping[str, Any] | None, theirs: Mapping[str, Any]) -> str:
    if ours is None:
        return "is missing"
    if ours["shape"] != theirs["shape"]:
        return f"has shape {tuple(ours['shape'])} against {tuple(theirs['shape'])}"
    if words := array_difference(np.array(ours["values"]), np.array(theirs["values"])):
        return words
    if array_difference(np.array([ours["sum"]]), np.array([theirs["sum"]])):
        return f"has sizes that sum to {ours['sum']} against {theirs['sum']}"
    return ""


def file_differences(results: Path, names: Iterable[str]) -> Iterator[str]:
    """One line for each of these files that differs from the reference."""
    reference = reference_arrays()
    for name in names:
        try:
            ours = extracts(store.load(results / name))
        except InputError as error:
            yield str(error)
            continue
        compared = {
            v: _extract_difference(ours.get(v), kept) for v, kept in reference[name].items()
        }
        if differences := {variable: words for variable, words in compared.items() if words}:
            yield file_line(name, differences)


def agreement(results: Path, config: Mapping[str, Any], published: Iterable[str]) -> Check:
    """Whether the run's numbers are the reference's. Studies count where ``published``."""
    if departures(config):
        summary = "are not compared with the reference results, which are for the default settings."
        return Check(_TOPIC, summary, passed=False)
    kept = {*reference_arrays()}
    names = [name for name in sorted(kept) if not name.startswith("extended/")]
    changed = changed_settings(config, read_record(REFERENCE)["config"])
    if not any(key.startswith(("identifier.", "robustness.")) for key in changed):
        names += sorted(kept & {*published} - {*names})
    claims = read_claims(REFERENCE)
    if (results / "claims.csv").exists():
        problems = claim_differences(read_claims(results), claims)
    else:
        problems = ["claims.csv is missing"]
    return Check.of(
        _TOPIC,
        [*file_differences(results, names), *problems],
        f"agree with the reference results in all {len(claims)} claims and {len(names)} files: "
        f"{TOLERANCES}.",
        "differ from the reference results, though the settings are said to be the same. Each "
        "line has this run's value against the reference's:",
    )


def with_findings(page: str) -> str:
    """The page, with the reference's claims under each ``<!-- claims: PAPER -->``."""
    claims = read_claims(REFERENCE)

    def table(marker: re.Match[str]) -> str:
        held, others = [], ["| claim | verdict | by default |", "| --- | --- | --- |"]
        for row in claims[claims.paper == marker[2]].itertuples():
            claim = "† " * row.revised + row.claim
            if row.verdict == "holds":
                held.append(f"- {claim}")
            else:
                others.append(f"| {claim} | {row.verdict} | {row.finding} |")
        lines = ["### Claims that hold", "", *held, "", "### The other claims", "", *others]
        return "\n".join([marker[1], "", *lines, "", _END])

    return re.sub(rf"(?s)(<!-- claims: (.+?) -->).*?{_END}", table, page)


def renew(results: Path, findings: Path) -> None:
    """Take the reference from a finished run of ``make extended``."""
    if changes := departures(read_record(results)["config"]):
        raise InputError(f"{results} does not have the default settings: {changes[0]}")
    papers = [store.load(results / f"cache/claims/{paper}.nc") for paper in ("carroll", "li_nara")]
    claims: pd.DataFrame = joined(papers).rename(columns={"summary": "finding"})
    columns = ["id", "paper", "claim", "revised", "verdict", "value", "low", "high", "finding"]
    claims[columns].to_csv(REFERENCE / "claims.csv", index=False, float_format="%.6g")
    shutil.copy(results / RECORD, REFERENCE)
    parts = ("identification/", "tracking/", "extended/")
    arrays = {
        name: extracts(store.load(results / name))
        for name in array_files(results)
        if name.startswith(parts)
    }
    # A line for each variable, so that git shows which have changed.
    text = json.dumps(arrays, separators=(",", ":")).replace("]},", "]},\n").replace("}},", "}},\n")
    (REFERENCE / "arrays.json").write_text(text + "\n")
    findings.write_text(with_findings(findings.read_text(encoding="utf-8")), encoding="utf-8")


if __name__ == "__main__":
    renew(*map(Path, sys.argv[1:]))
