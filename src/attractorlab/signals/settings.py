"""The settings of the signals to identify."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from attractorlab.checks.settings import Count, Distinct, NonNegative, Number, Settings
from attractorlab.signals.catalogue import CHAOTIC_START_OF_A, FROM_ONE_START, SPROTT
from attractorlab.signals.flow import Flow, Sampling

DEFAULT_READING = "default"
Name = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]


class Source(Settings):
    """One signal: a system, from its own start or from another."""

    system: str
    reading: str
    flow: Flow


class StatisticsSettings(Settings):
    lags: Count = Field(
        60, ge=2, description="Lags of the autocorrelation, which gives each τi (Fig. 3)"
    )
    information_delays: Count = Field(
        12, description="Largest τ of the mutual information (Fig. 6)"
    )
    ordinal_window: Count = Field(4, ge=2, le=6, description="Points in an ordinal pattern")
    stretches: Count = Field(10, ge=2, description="Parts of each signal, resampled for intervals")


class SignalSettings(Settings):
    sections: Count = Field(100, ge=2, description="Sections of each signal")
    section_length: Count = Field(6000, description="Samples in a section")
    noise: NonNegative = Field(
        0, description="Measurement noise, over the signal's deviation, where none is swept"
    )
    sampling: Sampling = Field(Sampling(), description="How flows are integrated")
    statistics: StatisticsSettings = Field(
        StatisticsSettings(), description="What is measured of each signal"
    )
    lyapunov_samples: Count = Field(
        100_000, description="Samples over which Lyapunov exponents are measured"
    )
    systems: Annotated[list[Name], Distinct] | None = Field(
        None, description="Names of the flows to tell apart; null is all of them"
    )
    other_starts: dict[Name, list[Number]] = Field(
        {"A": CHAOTIC_START_OF_A},
        description="A second start for a system, scored as another reading; {} for none",
    )
    flows: dict[Name, Flow] = Field(
        FROM_ONE_START, description="Every flow, by name. Add your own here"
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name in self.systems or ():
            if name not in self.flows:
                raise ValueError(
                    f"systems names {name}, which is not in flows ({', '.join(self.flows)})"
                )
        if len(self.systems or self.flows) < 2:
            raise ValueError("systems and flows must leave at least two systems to tell apart")
        for name, start in self.other_starts.items():
            if name not in self.flows:
                raise ValueError(f"other_starts names {name}, which is not in flows")
            if len(start) != len(self.flows[name].start):
                raise ValueError(f"other_starts.{name} needs {len(self.flows[name].start)} values")
        least = 2 * max(self.statistics.lags, self.statistics.information_delays + 6)
        if self.sections * self.section_length < self.statistics.stretches * least:
            raise ValueError(
                f"statistics.stretches must leave each stretch {least} samples or more"
            )
        return self

    @property
    def sources(self) -> dict[str, Source]:
        """Every signal by name: the systems, and then their other starts."""
        systems = self.systems or list(self.flows)
        sources = {
            name: Source(system=name, reading=DEFAULT_READING, flow=self.flows[name])
            for name in systems
        }
        for system, start in self.other_starts.items():
            if system in systems and start != self.flows[system].start:
                name = f"{system} from ({', '.join(f'{value:g}' for value in start)})"
                flow = self.flows[system].model_copy(update={"start": start})
                reading = f"chaotic {system}" if flow == SPROTT["A"] else name
                sources[name] = Source(system=system, reading=reading, flow=flow)
        return sources
