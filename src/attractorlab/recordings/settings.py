"""Settings of the sweeps over users' recordings."""

from typing import Annotated

from pydantic import Field

from attractorlab.checks.settings import (
    Ascending,
    Count,
    Distinct,
    NonNegative,
    Settings,
    Whole,
)
from attractorlab.io.settings import ReadingSettings


class RecordingSweepSettings(Settings):
    """The sweeps over the files that ``recordings`` names."""

    reading: ReadingSettings = Field(ReadingSettings(), description="How the files are read.")
    groups: str | None = Field(
        None,
        description="The sheet's column of subjects or machines to hold out whole, or none; by "
        "default a column such as subject, or the subfolders of each label.",
    )
    ignore_gain: bool = Field(False, description="Take neither size nor offset as evidence.")
    lengths: Annotated[list[Annotated[Whole, Field(ge=64)]], Distinct, Ascending] = Field(
        [64, 128, 256, 512, 1024, 2048, 4096],
        description="Samples N in a recording; those longer than the recordings are left out.",
    )
    nodes: Annotated[list[Annotated[Whole, Field(ge=2, le=64)]], Distinct, Ascending] = Field(
        [4, 8, 16, 25, 40], description="Nodes M in the fingerprint's reservoir."
    )
    noise: Annotated[list[NonNegative], Distinct, Ascending] = Field(
        [0, 0.05, 0.1, 0.2, 0.5, 1, 2],
        description="Added white noise, in deviations of the median recording.",
    )
    windows: Count = Field(8, description="Most windows that a sweep takes from one recording.")
