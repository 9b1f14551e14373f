"""Both papers' verdicts as one table."""

import pandas as pd
import xarray as xr

COLUMNS = ["paper", "figure", "claim", "statistic", "value", "low", "high", "verdict"]


def joined(papers: list[xr.Dataset]) -> pd.DataFrame:
    return pd.concat([paper.to_dataframe().reset_index() for paper in papers], ignore_index=True)


def claims_table(papers: list[xr.Dataset], note: str) -> pd.DataFrame:
    """The reading that turns a verdict, and the run's note, follow the statistic in brackets."""
    table = joined(papers)
    table["statistic"] += [
        "".join(f" [{remark}]" for remark in (readings, note) if remark)
        for readings in table.readings
    ]
    return table[COLUMNS]
