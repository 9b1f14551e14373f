"""The signals of an experiment, and their Lyapunov exponents, as datasets."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from attractorlab.checks.errors import InputError
from attractorlab.compiled.threads import thread_map
from attractorlab.signals.dysts_catalogue import DystsFlow
from attractorlab.signals.dysts_flows import refuse_if_escaped, run_dysts
from attractorlab.signals.flow import Flow, Sampling
from attractorlab.signals.integrate import integrate
from attractorlab.signals.lyapunov import lyapunov_exponents
from attractorlab.signals.settings import SignalFile, Source
from attractorlab.statistics.intervals import resampled_mean, with_interval

Rows = dict[str, NDArray[np.float64]]


def _labels(sources: Mapping[str, Source]) -> dict[str, Any]:
    """The coordinates along ``signal``."""

    def label(long_name: str, values: list[Any]) -> Any:
        return "signal", values, {"long_name": long_name}

    is_sprott = [int(source.is_sprott) for source in sources.values()]
    return {
        "signal": label("signal", list(sources)),
        "system": label("its system", [source.system for source in sources.values()]),
        "used_in": label(
            "reading that brings it in", [source.reading for source in sources.values()]
        ),
        "is_sprott": label("1 for a system of the paper", is_sprott),
    }


def _of_equations(
    sources: Mapping[str, Source],
    measure: Callable[[dict[str, Flow]], NDArray[np.float64]],
    check: Callable[[str, NDArray[np.float64]], None] = lambda *_: None,
) -> tuple[Rows, dict[str, str]]:
    """A row of ``measure`` for each source but files, and why any of dysts' flows has none."""
    flows = {name: s.flow for name, s in sources.items() if isinstance(s.flow, Flow)}
    from_dysts = {name: s.flow for name, s in sources.items() if isinstance(s.flow, DystsFlow)}
    rows, failures = dict(zip(flows, measure(flows), strict=True)), {}

    def attempt(name: str) -> None:
        try:
            rows[name] = run_dysts(
                from_dysts[name].name, lambda flow: measure({name: flow})[0], check
            )
        except InputError as error:
            if from_dysts[name].required:
                raise
            failures[name] = str(error)

    thread_map(attempt, from_dysts)
    return rows, dict(sorted(failures.items()))


def generate(
    sources: dict[str, Source],
    sampling: Sampling,
    sections: int,
    section_length: int,
    seed: int = 0,
) -> xr.Dataset:
    """``x`` (signal, section, time): each system's one long run or recording, cut into sections.

    ``seed`` is for dynamical noise. If flows of dysts cannot be used, the attribute ``left_out``
    says which and why, in JSON.
    """
    rows: Rows = {}
    if files := {name: s.flow for name, s in sources.items() if isinstance(s.flow, SignalFile)}:
        from attractorlab.signals.files import read_signal_files  # the readers are slow to import

        rows = read_signal_files(files, sections, section_length)
    computed, left_out = _of_equations(
        sources,
        lambda flows: integrate(flows, sections * section_length, sampling, seed),
        refuse_if_escaped,
    )
    rows |= computed
    kept = {name: source for name, source in sources.items() if name in rows}
    x = np.array([rows[name] for name in kept]).reshape(len(kept), sections, section_length)
    return xr.Dataset(
        {"x": (("signal", "section", "time"), x, {"long_name": "observed variable"})},
        _labels(kept),
        {"left_out": json.dumps(left_out)} if left_out else {},
    )


def lyapunov(
    sources: dict[str, Source], sampling: Sampling, samples: int, stretches: int, seed: int
) -> xr.Dataset:
    """``exponent`` (signal) with its interval. It is NaN for a file, or a flow that failed."""
    rows, _ = _of_equations(
        sources, lambda flows: lyapunov_exponents(flows, sampling, samples, stretches, seed)
    )
    rates = [rows.get(name, np.full(stretches, np.nan)) for name in sources]
    by_stretch = xr.DataArray(rates, _labels(sources), ("signal", "stretch"))
    return with_interval(
        "exponent", "largest Lyapunov exponent", resampled_mean(by_stretch, "stretch", seed)
    )
