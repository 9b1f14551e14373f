"""Settings for reading users' recordings, and for the sweeps over them."""

from typing import Annotated, Literal

from pydantic import Field, ValidationError

from attractorlab.errors import InputError
from attractorlab.settings import Ascending, Count, Distinct, NonNegative, Positive, Settings, Whole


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


class RecordingSweepSettings(Settings):
    """The sweeps over the files that ``recordings`` names."""

    reading: ReadingSettings = Field(ReadingSettings(), description="How the files are read.")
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
