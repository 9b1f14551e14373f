"""Settings for reading users' recordings."""

from typing import Annotated, Literal

from pydantic import Field, ValidationError

from attractorlab.checks.errors import InputError
from attractorlab.checks.settings import (
    Distinct,
    Positive,
    Settings,
)


class ReadingSettings(Settings):
    """What a file may leave open. Most files need none of these."""

    channels: Annotated[list[str], Distinct] | None = Field(
        None, description="Columns or variables to use, by name; all signals if null."
    )
    rate: Positive | None = Field(
        None, description="Samples a second, for files that do not state their own."
    )
    decimal: Literal[".", ","] | None = Field(
        None, description="Decimal mark of text files; found from each file if null."
    )


def reading_settings(**options: object) -> ReadingSettings:
    try:
        return ReadingSettings.model_validate(options)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{first['loc'][0]}: {first['msg']}, not {first['input']!r}") from error
