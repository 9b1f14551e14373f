"""How firm each claim is: its verdicts over other networks and under other assumptions."""

import pandas as pd
import xarray as xr

from attractorlab.claims.variant_kinds import ASSUMPTION, BASELINE, REPEAT
from attractorlab.claims.verdicts import FAILS, HOLDS, INCONCLUSIVE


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
