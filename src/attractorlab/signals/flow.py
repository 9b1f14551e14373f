"""A flow: its equations, its start and how it is sampled."""

from typing import Annotated, Self

from pydantic import ConfigDict, Field, model_validator

from attractorlab.checks.settings import Count, Natural, Number, Positive, Settings
from attractorlab.compiled.formula import check_names, parse


class Sampling(Settings):
    step: Positive = Field(0.01, description="RK4 time step")
    keep_every: Count = Field(50, description="Steps from one sample to the next")
    lead_in: Natural = Field(2000, description="Samples dropped while the flow finds its attractor")


class Flow(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    equations: Annotated[dict[str, str], Field(min_length=1)] = Field(
        description="Each variable's rate of change, as arithmetic"
    )
    start: list[Number] = Field(description="Starting value of each variable, in that order")
    parameters: dict[str, Number] = Field({}, description="Named constants in the equations")
    observe: str | None = Field(None, description="Variable that is the signal; default the first")
    step: Positive | None = Field(None, description="RK4 time step for this flow alone")
    keep_every: Count | None = Field(None, description="Steps between samples for this flow alone")

    @model_validator(mode="after")
    def _check(self) -> Self:
        variables, names = list(self.equations), [*self.equations, *self.parameters]
        check_names(names)
        if len(self.start) != len(variables):
            raise ValueError(f"start needs one value for each of {', '.join(variables)}")
        if self.observe not in (None, *variables):
            raise ValueError(f"observe must be one of {', '.join(variables)}, not {self.observe}")
        for variable, text in self.equations.items():
            try:
                parse(text, dict.fromkeys([*names, "t"], 0.0))
            except ValueError as error:
                raise ValueError(f"equations.{variable}: {error}") from None
        return self

    @property
    def observed(self) -> int:
        return list(self.equations).index(self.observe) if self.observe else 0
