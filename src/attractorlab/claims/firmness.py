"""How firm each claim is: its verdicts over other networks and under other assumptions."""

import pandas as pd
import xarray as xr

from attractorlab.claims.table import joined
from attractorlab.claims.verdicts import FAILS, HOLDS, INCONCLUSIVE

BASELINE, REPEAT, ASSUMPTION = "baseline", "repeat", "assumption"


def gather_variants(papers: list[dict[str, dict[str, xr.Dataset]]]) -> xr.Dataset:
    """One entry for each claim in each variant. Each paper maps a kind to its labelled variants."""
    frames = [
        joined([judged]).assign(kind=kind, variant=label)
        for paper in papers
        for kind, variants in paper.items()
        for label, judged in variants.items()
    ]
    described = next(iter(papers[0][BASELINE].values()))
    long_names = {
        name: described[name].long_name
        for name in ("paper", "name", "figure", "claim", "value", "low", "high", "verdict")
    }
    long_names |= {"kind": "baseline, repeat or assumption", "variant": "the network or assumption"}
    table = pd.concat(frames)
    return xr.Dataset(
        {c: ("entry", table[c].tolist(), {"long_name": text}) for c, text in long_names.items()}
    )


def firmness_table(variants: xr.Dataset, note: str = "") -> pd.DataFrame:
    """For each claim, in how many repeats it holds, and under which assumptions it turns.

    An assumption is compared with the baseline, which has the same coarse grid and network.
    """
    rows = []
    for (paper, name), entries in variants.to_dataframe().groupby(["paper", "name"], sort=False):
        baseline = entries[entries.kind == BASELINE].iloc[0]
        repeats = entries[entries.kind == REPEAT]
        changed = entries[(entries.kind == ASSUMPTION) & (entries.verdict != baseline.verdict)]
        rows.append(
            {
                "paper": paper,
                "figure": baseline.figure,
                "name": name,
                "claim": baseline.claim + (f" [{note}]" if note else ""),
                "repeats": len(repeats),
                **{
                    verdict: (repeats.verdict == verdict).sum()
                    for verdict in (HOLDS, FAILS, INCONCLUSIVE)
                },
                "least_value": repeats.value.min(),
                "greatest_value": repeats.value.max(),
                "baseline": baseline.verdict,
                "turns_under": "; ".join(changed.variant + " (" + changed.verdict + ")"),
            }
        )
    return pd.DataFrame(rows)
