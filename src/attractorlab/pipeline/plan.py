"""The workflow's jobs, declared as calls of library functions.

A rule file says::

    level = plan.rule("noise_level", "cache/noise/{part}.nc", "identification.sweeps:score")
    job = level.job(0.2, signals=signals, noise=0.2, seed=seed)

The job calls the function with those keyword arguments and saves what it returns. An argument
that is a Job (alone, or in a list or mapping) arrives as that job's dataset, a Job's ``files``
and a UserFile as paths, and all else as settings, validated against the function's annotations.
The function sees nothing more, so its arguments and code decide whether a result is current.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from attractorlab.caching.codehash import code_hash, source_file
from attractorlab.checks.errors import InputError
from attractorlab.pipeline.receipts import file_digest, text_digest

BRIEF = 2  # seconds, of a job that does little more than start
CACHE = "cache/"
FIGURE = (".png", ".pdf", ".txt")


def function_hash(function: str) -> str:
    """The hash of all the code that a job runs, given ``package.module:function``."""
    modules = (function.partition(":")[0], "pipeline.execute")
    files = [source_file(f"attractorlab.{module}") for module in modules]
    if None in files:
        raise InputError(f"{function}: attractorlab has no such module")
    return code_hash(*files)


def safe_name(text: object) -> str:
    """Users' text as part of a file name: unchanged if plain, or else cleaned and kept distinct."""
    cleaned = re.sub(r"[^A-Za-z0-9_.-]+", "_", str(text)).lstrip(".-")[:60]
    if cleaned and cleaned == str(text):
        return cleaned
    return f"{cleaned}-{text_digest(ascii(str(text)))[:8]}"


@dataclass(frozen=True)
class UserFile:
    """A file of the user's. The job reruns when its content changes."""

    path: Path

    @cached_property
    def digest(self) -> str:
        try:
            return file_digest(self.path)
        except OSError as error:
            raise InputError(f"{self.path}: cannot be read: {error.strerror}") from error


@dataclass(frozen=True)
class Files:
    """A job's outputs, passed on as a list of paths."""

    job: "Job"


@dataclass(eq=False)
class Job:
    rule: "Rule"
    part: str
    function: str
    arguments: dict[str, Any]
    mem_mb: int
    seconds: float

    @cached_property
    def needs(self) -> list["Job"]:
        """The jobs whose outputs it reads."""
        return list(dict.fromkeys(_jobs_in(self.arguments)))

    @property
    def name(self) -> str:
        return f"{self.rule.name}/{self.part}" if self.part else self.rule.name

    @property
    def outputs(self) -> list[str]:
        """Paths under the results folder."""
        return [pattern.format(part=self.part) for pattern in self.rule.outputs]

    @property
    def is_published(self) -> bool:
        return not self.outputs[0].startswith(CACHE)

    @property
    def files(self) -> Files:
        return Files(self)

    @cached_property
    def key(self) -> str:
        """All that decides the outputs. Inputs enter by their own keys' digests."""
        described = {
            "function": self.function,
            "code_hash": function_hash(self.function),
            "seed": self.rule.plan.seed,
            "note": self.rule.plan.note,
            "arguments": _encode(self.arguments),
            "outputs": self.outputs,
        }
        return json.dumps(described, indent=1)

    @cached_property
    def digest(self) -> str:
        return text_digest(self.key)


def _jobs_in(value: Any) -> Iterator[Job]:
    if isinstance(value, Job | Files):
        yield value if isinstance(value, Job) else value.job
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _jobs_in(item)


def _encode(value: Any) -> Any:
    if isinstance(value, Job):
        return {"$dataset": value.outputs[0], "digest": value.digest}
    if isinstance(value, Files):
        return {"$files": value.job.outputs, "digest": value.job.digest}
    if isinstance(value, UserFile):
        return {"$path": str(value.path), "digest": value.digest}
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    if isinstance(value, Mapping):
        return {name: _encode(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_encode(item) for item in value]
    return value


@dataclass(eq=False)
class Rule:
    plan: "Plan"
    name: str
    outputs: tuple[str, ...]
    function: str
    study: str
    jobs: dict[str, Job] = field(default_factory=dict)

    @property
    def is_split(self) -> bool:
        return "{part}" in self.outputs[0]

    def job(
        self,
        part: object = "",
        function: str = "",
        /,
        *,
        mem_mb: float = 400,
        seconds: float = BRIEF,
        **arguments: Any,
    ) -> Job:
        """Add a job. ``part`` fills ``{part}`` in the outputs; ``function`` replaces the rule's.

        ``mem_mb`` and ``seconds`` are the job's expected peak memory and time on one core.
        """
        if str(part) in self.jobs:
            raise InputError(f"rule {self.name} has two jobs named {part!r}")
        job = Job(self, str(part), function or self.function, arguments, round(mem_mb), seconds)
        self.jobs[job.part] = job
        return job


@dataclass(eq=False)
class Plan:
    """All rules. ``seed`` and ``note`` are recorded in every output."""

    seed: int
    note: str = ""
    rules: list[Rule] = field(default_factory=list)

    def rule(
        self,
        name: str,
        output: str,
        function: str = "",
        *,
        suffixes: tuple[str, ...] = ("",),
        study: str = "",
    ) -> Rule:
        """Add a rule, with one output a suffix. One of a ``study`` runs only if that is on.

        Outputs under ``cache/`` are intermediates; all others are results for the user.
        """
        rule = Rule(self, name, tuple(output + suffix for suffix in suffixes), function, study)
        self.rules.append(rule)
        return rule

    def wanted(self, studies: Mapping[str, bool]) -> list[Rule]:
        """The rules that have jobs, less those of the studies that are switched off."""
        return [
            rule for rule in self.rules if rule.jobs and (not rule.study or studies[rule.study])
        ]

    def __iter__(self) -> Iterator[Job]:
        return (job for rule in self.rules for job in rule.jobs.values())
