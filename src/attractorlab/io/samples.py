"""A recording's samples, with all that is known of how they were taken and read."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.channels import unnamed
from attractorlab.io.contents import column_name

_LISTED = 8


@dataclass(frozen=True)
class Recording:
    source: str  # how messages name it
    values: NDArray[np.float64]  # (channel, time); NaN in a gap
    channels: list[str]
    rate: float | None = None
    seconds: NDArray[np.float64] | None = None  # the file's own times
    full_scale: float | None = None
    labels: list[str] | None = None  # where the channels are the series of a set; "" for none
    epoch: float | None = None  # when ``seconds`` is 0, counted from 1970, if the file has dates
    origin: str = ""  # of the rate
    left_out: dict[str, str] = field(default_factory=dict)  # each with the reason
    overruled: str = ""  # what the file says against the options
    is_reordered: bool = False  # by its times

    @property
    def gaps(self) -> NDArray[np.bool_]:
        return np.logical_or.reduce(np.isnan(self.values))

    @property
    def dated(self) -> bool:
        return self.epoch is not None

    @property
    def summary(self) -> str:
        """What was taken from the file, in one line."""
        names = _some(self.channels) if self.labels is None else "one series a row"
        rate = f"at {self.rate:g} Hz" if self.rate else "at no known rate"
        left_out = _some(
            [f"{column_name(name)} ({reason})" for name, reason in self.left_out.items()]
        )
        return (
            f"{names} {rate} {self.origin}".rstrip()
            + ", rows put in the order of their times" * self.is_reordered
            + f", though {self.overruled}" * bool(self.overruled)
            + f"; left out {left_out}" * bool(left_out)
        )

    def series(self) -> list["Recording"]:
        """Itself, or each series of a set as a recording of its own."""
        if self.labels is None:
            return [self]
        members: dict[str, list[int]] = {}
        for at, name in enumerate(self.channels):
            members.setdefault(name.partition(".")[0], []).append(at)
        return [
            replace(
                self,
                source=f"{self.source}, {name}",
                values=_unpadded(self.values[rows]),
                channels=[unnamed(at + 1) for at in range(len(rows))],
                labels=None,
            )
            for name, rows in members.items()
        ]

    def times(self, samples: NDArray[Any] | slice) -> NDArray[np.float64] | None:
        """The time of some samples in seconds, if it is known."""
        if self.seconds is not None:
            return self.seconds[samples]
        if not self.rate:
            return None
        seconds = np.arange(self.values.shape[1], dtype=float)[samples]
        seconds /= self.rate
        return seconds

    def moments(self, samples: NDArray[Any] | slice) -> NDArray[np.datetime64] | None:
        """The date and time of some samples, if the file has dates."""
        if self.epoch is None or self.seconds is None:
            return None
        return ((self.seconds[samples] + self.epoch) * 1e6).round().astype("datetime64[us]")

    def dates(self, samples: NDArray[Any] | slice) -> list[str] | None:
        """The same in ISO 8601."""
        moments = self.moments(samples)
        return None if moments is None else [str(one).rstrip("0").rstrip(".") for one in moments]


def _unpadded(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """A series without the NaN that brings it to the length of the longest in its set."""
    filled = np.flatnonzero(~np.isnan(values).all(axis=0))
    return values[:, : int(filled.max(initial=-1)) + 1]


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_LISTED]) + f" and {len(names) - _LISTED} more" * (len(names) > _LISTED)
