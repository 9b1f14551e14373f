"""The settings of the identification experiments."""

from typing import Annotated, Literal

from pydantic import Field, StrictBool

from attractorlab.checks.settings import (
    Ascending,
    Count,
    Distinct,
    Natural,
    NonNegative,
    Settings,
    Whole,
)
from attractorlab.reservoir.settings import Nodes, NodeSettings, ReadoutSettings

PAPER_METHODS = ("cubic", "sigmoid", "density", "control")


class DensitySettings(Settings):
    dimension: Count = Field(4, le=12, description="Embedding dimension")
    delay: Count = Field(4, description="Embedding delay")
    depth: Count = Field(12, le=16, description="Most times that a cell is halved")


class ComparisonSettings(Settings):
    distance: Literal["absolute", "euclidean", "printed"] = Field(
        "absolute", description="Form of Eqs. 8 and 11"
    )
    normalise: StrictBool = Field(True, description="Bring each section to mean 0 and deviation 1")
    added_delay: Whole = Field(
        2, description="τ_add of Figs. 8 to 10, added to each system's own τi"
    )
    common_delay: Natural = Field(4, description="Stands for every τi where a common τ is scored")
    control_lags: Count = Field(10, description="Autocorrelation lags in the control")
    density: DensitySettings = Field(DensitySettings(), description="The density method")


class Setup(Settings):
    """All that a method needs beside the signals and the network."""

    dynamics: NodeSettings
    readout: ReadoutSettings
    comparison: ComparisonSettings
    seed: int


class IdentificationSettings(Settings):
    comparison: ComparisonSettings = Field(
        ComparisonSettings(), description="How sections are compared"
    )
    delays: Annotated[list[Natural], Distinct, Ascending] = Field(
        list(range(13)), description="Values of τ (Fig. 5)"
    )
    added_delays: Annotated[list[Whole], Distinct, Ascending] = Field(
        list(range(-2, 7)), description="Values of τ_add (Fig. 7)"
    )
    lengths: Annotated[list[Count], Distinct, Ascending] = Field(
        [1050, 1200, 1500, 2000, 3000, 4500, 6000],
        description="Values of N, with the transient (Fig. 8)",
    )
    nodes: Annotated[list[Nodes], Distinct, Ascending] = Field(
        [10, 15, 20, 30, 40, 50, 70, 100, 140, 200], description="Values of M (Fig. 9)"
    )
    noise: Annotated[list[NonNegative], Distinct, Ascending] = Field(
        [0, 0.02, 0.05, 0.1, 0.2, 0.4, 0.7, 1],
        description="Noise levels, in deviations of the signal (Fig. 10)",
    )
