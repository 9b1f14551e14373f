"""The settings of one of the user's experiments."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from attractorlab.checks.settings import Count, Settings

MOST_POINTS = 20_000


class Experiment(Settings):
    measure: Literal["error_probability", "success_rate"] = Field(
        description="Carroll's P_E, or Li & Nara's mean success rate"
    )
    vary: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(
        {}, description="Dotted config keys, each with its values; every combination is run"
    )
    seeds: Count = Field(1, description="Repeats of each combination, counting up from `seed`")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if "seed" in self.vary:
            raise ValueError("vary cannot hold seed; give the number of seeds instead")
        if (points := self.seeds * math.prod(map(len, self.vary.values()))) > MOST_POINTS:
            raise ValueError(f"has {points:,} points, and the limit is {MOST_POINTS:,}")
        return self
