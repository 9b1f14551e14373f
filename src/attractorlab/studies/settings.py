"""The settings of the studies of identification."""

from typing import Annotated

from pydantic import Field

from attractorlab.checks.settings import Ascending, Count, Distinct, Natural, NonNegative, Settings
from attractorlab.reservoir.settings import Nodes, TuningSettings


class IdentifierSettings(Settings):
    transient: Natural = Field(30, description="Samples that the paper's reservoirs drop here")
    lengths: Annotated[list[Count], Distinct, Ascending] = Field(
        [130, 230, 530, 1030], description="Values of N"
    )
    noise: Annotated[list[NonNegative], Distinct, Ascending] = Field(
        [0, 0.3, 0.6, 1], description="Noise levels, each at every N"
    )


class RobustnessSettings(Settings):
    repeats: Count = Field(10, description="Other reservoirs, each selected from its own seed")
    sections: Count = Field(24, ge=2, description="Sections of each system")
    candidates: Count = Field(16, description="Random networks in each selection")
    nodes: Annotated[list[Nodes], Distinct, Ascending] = Field(
        [10, 20, 30, 50, 70, 100], description="Values of M"
    )
    lengths: Annotated[list[Count], Distinct, Ascending] = Field(
        [1200, 2000, 3500, 6000], description="Values of N"
    )
    tuning: TuningSettings = Field(
        TuningSettings(time_constants=[1, 3, 4, 5, 6, 7, 8, 9, 10], sections=3),
        description="The sweep of λ",
    )
    substeps: Annotated[list[Count], Distinct, Ascending] = Field(
        [3, 4], description="Other numbers of RK4 substeps to try"
    )
    raw_substeps: Count = Field(
        8, description="Substeps that keep signals stable when not normalised"
    )
