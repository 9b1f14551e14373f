"""The base of every settings model."""

from contextlib import suppress
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field


class Settings(BaseModel):
    """Frozen settings that refuse unknown keys. Each field's description documents it."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        validate_default=True,
        coerce_numbers_to_str=True,
    )


def _as_number(value: Any) -> Any:
    # YAML reads yes, no, on and off as booleans, which would pass for 1 and 0.
    if isinstance(value, bool):
        raise ValueError("should be a number, not true or false")
    with suppress(ValueError):
        # A count may be written as 1e5.
        return float(value) if isinstance(value, str) and not value.isdigit() else value
    return value


def _refuse_repeats(values: list[Any]) -> list[Any]:
    if not values:
        raise ValueError("should hold at least one value")
    if len(set(values)) < len(values):
        raise ValueError("should not hold the same value twice")
    return values


Whole = Annotated[int, BeforeValidator(_as_number)]
Number = Annotated[float, BeforeValidator(_as_number)]
Count = Annotated[Whole, Field(ge=1)]
Natural = Annotated[Whole, Field(ge=0)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
# For lists: Annotated[list[Count], Distinct], or Annotated[list[Count], Distinct, Ascending].
Distinct = AfterValidator(_refuse_repeats)
Ascending = AfterValidator(lambda values: sorted(values))
