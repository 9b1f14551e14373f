"""The settings of the signals to identify, and the sets of signals that they describe."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import Field, model_validator

from attractorlab.checks.errors import InputError
from attractorlab.checks.settings import Count, Distinct, NonNegative, Number, Settings, UserPath
from attractorlab.io.settings import ReadingSettings
from attractorlab.signals.dysts_catalogue import ALL, DystsFlow, dysts_flows, is_dysts
from attractorlab.signals.flow import Flow, KeepEvery, Sampling
from attractorlab.signals.sprott_flows import CHAOTIC_START_OF_A, SPROTT

if TYPE_CHECKING:
    import xarray as xr

DEFAULT_READING = "default"
Name = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]


class SignalFile(ReadingSettings):
    """With any option that reading it needs."""

    path: UserPath = Field(description="A recording, in any format that can be read")
    channel: Name | None = Field(None, description="Its column or variable, if it has several")
    keep_every: KeepEvery | None = Field(
        None,
        description="Its points from one sample to the next, or auto; null is 1, and such files "
        "must share a rate",
    )

    @model_validator(mode="before")
    @classmethod
    def _path_alone(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str | Path) else value


class Source(Settings):
    """One signal: a system, from its own start or from another."""

    system: str
    reading: str
    flow: Flow | DystsFlow | SignalFile

    @property
    def is_sprott(self) -> bool:
        """Whether it is the paper's system of that name, from any start."""
        flow, sprott = self.flow, SPROTT.get(self.system)
        if not (sprott and isinstance(flow, Flow)) or any(flow.noise_levels()):
            return False
        return flow.terms() == sprott.terms() and flow.kind == "flow"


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
        None,
        description="Flows and files to tell apart, or dysts, or dysts.NAME; null is all below",
    )
    other_starts: dict[Name, list[Number]] = Field(
        {"A": CHAOTIC_START_OF_A},
        description="A second start for a system, scored as another reading; {} for none",
    )
    files: dict[Name, SignalFile] = Field(
        {}, description="Your recorded signals, by name: a path, or {path, channel, keep_every}"
    )
    flows: dict[Name, Flow] = Field(
        SPROTT, description="Every flow and map, by name. Add your own here"
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        known = [*self.flows, *self.files]
        for name in self.files:
            if name in self.flows:
                raise ValueError(f"{name} names both a flow and a file")
        for name in self.systems or ():
            if name not in known and not is_dysts(name):
                raise ValueError(
                    f"systems names {name}, which is not in flows or files ({', '.join(known)})"
                )
        if len(self.systems or known) < 2 and (self.systems != [ALL] or ALL in known):
            raise ValueError("systems and flows must leave at least two systems to tell apart")
        for name, flow in self.flows.items():
            try:
                flow.time_step(self.sampling)
            except InputError as error:
                raise ValueError(f"flows.{name}: {error}") from None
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

    def _systems(self) -> Iterator[tuple[str, Flow | DystsFlow | SignalFile]]:
        defined: dict[str, Flow | SignalFile] = {**self.flows, **self.files}
        for entry in self.systems or defined:
            if entry in defined:
                yield entry, defined[entry]
            else:
                for flow in dysts_flows(entry):
                    yield f"{ALL}.{flow.name}" if flow.name in defined else flow.name, flow

    @property
    def sources(self) -> dict[str, Source]:
        """Every signal by name: the systems, and then their other starts."""
        sources = {
            name: Source.model_construct(system=name, reading=DEFAULT_READING, flow=flow)
            for name, flow in self._systems()
        }
        for system, start in self.other_starts.items():
            if system in sources and start != self.flows[system].start:
                name = f"{system} from ({', '.join(f'{value:g}' for value in start)})"
                flow = self.flows[system].model_copy(update={"start": start})
                is_chaotic_a = start == CHAOTIC_START_OF_A and flow.terms() == SPROTT["A"].terms()
                reading = f"chaotic {system}" if is_chaotic_a else name
                sources[name] = Source(system=system, reading=reading, flow=flow)
        return sources

    @property
    def signal_count(self) -> int:
        return len(self.sources)

    @property
    def all_sprott(self) -> bool:
        """Whether every signal comes from one of the paper's flows."""
        return all(source.is_sprott for source in self.sources.values())

    def generation(self, seed: int) -> dict[str, Any]:
        """The arguments of ``stages.generate``. Runs share signals that no seed would change."""
        sources = self.sources
        flows = (source.flow for source in sources.values() if isinstance(source.flow, Flow))
        return {
            "sources": sources,
            "sampling": self.sampling,
            "sections": self.sections,
            "section_length": self.section_length,
            "seed": seed if any(any(flow.noise_levels()) for flow in flows) else 0,
        }


# Redefining a flow in an overlay, where a plain merge would keep the old order of variables.


def _mapping(settings: Any, key: str) -> Any:
    """What is malformed passes for empty here, and is refused when the config is validated."""
    value = settings.get(key) if isinstance(settings, Mapping) else None
    return value if isinstance(value, Mapping) else {}


def _reordered(start: Any, old: list[str], new: list[str]) -> list[Any] | None:
    if set(old) != set(new) or not isinstance(start, list) or len(start) != len(old):
        return None
    return [start[old.index(variable)] for variable in new]


def ready_for_overlay(base: Any, overlay: Any) -> Any:
    """The ``signals`` section ``base``, less what the section ``overlay`` redefines.

    A flow is redefined by equations for all its variables, or by equations with a start of their
    length. Starts that it inherits then follow their variables, or are dropped with them. Fewer
    equations change only themselves.
    """
    base = deepcopy(base)
    flows, other_starts = _mapping(base, "flows"), _mapping(base, "other_starts")
    for name, redefined in _mapping(overlay, "flows").items():
        old = list(_mapping(flows.get(name), "equations"))
        new = list(_mapping(redefined, "equations"))
        if not (old and new):
            continue
        has_start = isinstance(redefined.get("start"), list) and len(redefined["start"]) == len(new)
        if not has_start and set(old) - set(new):
            continue
        # A copy, since a YAML anchor may share this mapping with another flow.
        flow = flows[name] = {**flows[name], "equations": {}}
        for starts, key in ((flow, "start"), (other_starts, name)):
            if start := _reordered(starts.pop(key, None), old, new):
                starts[key] = start
    return base


# Readings of the paper: which signal stands for each system.


def system_sets(data: "xr.Dataset | xr.DataArray") -> dict[str, list[int]]:
    """For each reading, the default first, the index along ``signal`` of each system's signal."""
    signals = list(enumerate(zip(data.system.values, data.used_in.values, strict=True)))
    sets = {}
    for reading in dict.fromkeys(data.used_in.values.tolist()):
        chosen = {
            system: at for at, (system, used) in signals if used in (DEFAULT_READING, reading)
        }
        sets[reading] = list(chosen.values())
    return sets


def default_signals(data: "xr.Dataset | xr.DataArray") -> list[int]:
    """The index along ``signal`` of each system's signal, from its default start."""
    return next(iter(system_sets(data).values()))
