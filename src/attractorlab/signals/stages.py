"""The signals of an experiment, and what is measured of them, as datasets."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from attractorlab.signals.correlation import autocorrelation, first_crossing, first_minimum
from attractorlab.signals.flow import Sampling
from attractorlab.signals.integrate import integrate
from attractorlab.signals.lyapunov import lyapunov_exponents
from attractorlab.signals.ordinal import ordinal_information
from attractorlab.signals.settings import Source, StatisticsSettings
from attractorlab.statistics.intervals import resample_counts, with_interval

_EXCERPT = 6000


def _labels(sources: Mapping[str, Source]) -> dict[str, Any]:
    return {
        "signal": ("signal", list(sources), {"long_name": "signal"}),
        "system": ("signal", [s.system for s in sources.values()], {"long_name": "its system"}),
        "used_in": (
            "signal",
            [s.reading for s in sources.values()],
            {"long_name": "reading that brings it in"},
        ),
    }


def _resampled_mean(stretches: xr.DataArray, seed: int) -> xr.DataArray:
    count = stretches.sizes["stretch"]
    shares = xr.DataArray(
        resample_counts(count, seed, "stretches") / count, dims=("resample", "stretch")
    )
    return xr.dot(stretches, shares, dim="stretch")


def generate(
    sources: dict[str, Source], sampling: Sampling, sections: int, section_length: int
) -> xr.Dataset:
    """``x`` (signal, section, time): each flow's one long run, cut into sections."""
    flows = {name: source.flow for name, source in sources.items()}
    x = integrate(flows, sections * section_length, sampling).reshape(len(flows), sections, -1)
    described = {"long_name": "observed variable"}
    return xr.Dataset({"x": (("signal", "section", "time"), x, described)}, _labels(sources))


def lyapunov(
    sources: dict[str, Source], sampling: Sampling, samples: int, stretches: int, seed: int
) -> xr.Dataset:
    flows = {name: source.flow for name, source in sources.items()}
    rates = lyapunov_exponents(flows, sampling, samples, stretches)
    resampled = _resampled_mean(xr.DataArray(rates, _labels(sources), ("signal", "stretch")), seed)
    return with_interval("exponent", "largest Lyapunov exponent", resampled)


def statistics(signals: xr.Dataset, settings: StatisticsSettings, seed: int) -> xr.Dataset:
    """Each signal's autocorrelation, its own delay τi and its ordinal mutual information."""
    delays = range(settings.information_delays + 1)
    correlations, informations, excerpts = [], [], []
    for signal in signals.x:
        x = signal.values.ravel()
        stretches = x[: len(x) - len(x) % settings.stretches].reshape(settings.stretches, -1)
        correlations.append(autocorrelation(stretches, settings.lags))
        informations.append(
            [ordinal_information(s, delays, settings.ordinal_window) for s in stretches]
        )
        excerpts.append(x[:_EXCERPT].copy())
    correlation = _resampled_mean(
        xr.DataArray(correlations, dims=("signal", "stretch", "lag")), seed
    )
    information = _resampled_mean(
        xr.DataArray(informations, dims=("signal", "stretch", "delay")), seed
    )
    found = with_interval("autocorrelation", "autocorrelation", correlation)
    crossing = first_crossing(found.autocorrelation.values)
    minimum = first_minimum(found.autocorrelation.values)
    own = np.minimum(np.minimum(crossing, minimum), settings.lags).astype(int)
    return (
        found.assign_coords(signals.coords)
        .assign(
            crossing=("signal", crossing, {"long_name": "first lag with autocorrelation below 0"}),
            crossing_low=(
                "signal",
                first_crossing(found.autocorrelation_low.values),
                {"long_name": "its 95% interval's low end"},
            ),
            crossing_high=(
                "signal",
                first_crossing(found.autocorrelation_high.values),
                {"long_name": "its 95% interval's high end"},
            ),
            minimum=(
                "signal",
                minimum,
                {"long_name": "lag of the autocorrelation's first minimum"},
            ),
            own_delay=(
                "signal",
                own,
                {"long_name": "τi, the earlier of the crossing and the minimum"},
            ),
            information=information.assign_attrs(long_name="ordinal mutual information (nats)"),
            excerpt=(
                ("signal", "time"),
                np.array(excerpts),
                {"long_name": "the signal's beginning"},
            ),
        )
        .assign_coords(
            lag=("lag", np.arange(settings.lags + 1), {"long_name": "lag (samples)"}),
            delay=("delay", np.array(delays), {"long_name": "delay τ (samples)"}),
        )
    )
