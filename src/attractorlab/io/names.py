"""Moved to checks.channels."""

from attractorlab.checks.channels import find_channels as find_channels
from attractorlab.checks.channels import fitting
from attractorlab.checks.channels import match_channels as match_channels


def is_chosen(variable: str, wanted: list[str]) -> bool:
    return any(fitting(name, [variable]) for name in wanted)
