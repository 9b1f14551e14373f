"""Checking a public function's arguments by the rules of the settings."""

from typing import Any, TypeVar

from pydantic import ValidationError

from attractorlab.checks.errors import InputError
from attractorlab.checks.settings import Settings

Model = TypeVar("Model", bound=Settings)


def checked(model: type[Model], **arguments: Any) -> Model:
    try:
        return model(**arguments)
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ")
        where = f"{first['loc'][0]} = {first['input']!r}: " if first["loc"] else ""
        raise InputError(where + cause) from None
