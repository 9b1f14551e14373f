"""Identify chaotic signals with reservoirs, and track targets with chaotic networks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from attractorlab.checks.errors import InputError as InputError
    from attractorlab.fingerprints.signal_distances import signal_distances as signal_distances
    from attractorlab.identification.error_rate import error_probability as error_probability
    from attractorlab.io.recording import read_recording as read_recording
    from attractorlab.recordings.changes.search import find_changes as find_changes
    from attractorlab.recordings.classifier import FingerprintClassifier as FingerprintClassifier
    from attractorlab.reservoir.model import Reservoir as Reservoir
    from attractorlab.reservoir.readout import coefficients as coefficients
    from attractorlab.signals.sprott import sprott as sprott
    from attractorlab.tracking.network import CycleNetwork as CycleNetwork
    from attractorlab.tracking.success import success_rate as success_rate

_HOMES = {
    "CycleNetwork": "tracking.network",
    "FingerprintClassifier": "recordings.classifier",
    "InputError": "checks.errors",
    "Reservoir": "reservoir.model",
    "coefficients": "reservoir.readout",
    "error_probability": "identification.error_rate",
    "find_changes": "recordings.changes.search",
    "read_recording": "io.recording",
    "signal_distances": "fingerprints.signal_distances",
    "sprott": "signals.sprott",
    "success_rate": "tracking.success",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
