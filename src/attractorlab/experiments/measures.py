"""The built-in measures of Carroll's reservoir. Each is a function of a point, as a user's is."""

from pkgutil import resolve_name
from typing import Any

import numpy as np
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view

from attractorlab.checks.errors import InputError
from attractorlab.compiled.threads import one_blas_thread
from attractorlab.config.variants import SIGNAL_DISTANCES, score_arguments
from attractorlab.experiments.point import Point
from attractorlab.identification.ensemble import score_reservoir
from attractorlab.identification.methods import score_methods
from attractorlab.reservoir.readout import fit_readouts, fitted_rows
from attractorlab.statistics.intervals import Estimate, resampled_mean
from attractorlab.statistics.randomness import stream


def scoring_arguments(point: Point, methods: list[str], length: int | None) -> dict[str, Any]:
    """What scoring these methods takes from a point. Only a reservoir needs a network selected."""
    arguments = score_arguments(point.config) | {"signals": point.part("signals")}
    has_reservoir = any(map(arguments["setup"].uses_reservoir, methods))
    for name in ("statistics", "network"):
        arguments[name] = point.part(name) if has_reservoir else None
    if "signal_distances" in methods:
        # Not imported, since every P_E would then depend on the code of the monitor.
        arguments["matrices"] = {
            "signal_distances": resolve_name(f"attractorlab.{SIGNAL_DISTANCES}")
        }
    return arguments | {"methods": methods, "length": length or arguments["length"]}


def scores(
    point: Point,
    methods: list[str],
    length: int | None = None,
    coefficients: xr.Dataset | None = None,
) -> xr.Dataset:
    """P_E of each method under every reading, with its resamples: a point of Figs. 8 to 10."""
    return score_methods(**scoring_arguments(point, methods, length), coefficients=coefficients)


def ensemble_member(point: Point, seed: int, sections: int, **sweeps: list[Any]) -> xr.Dataset:
    """One reservoir's P_E. Only its network has the point's seed; all members share ``seed``."""
    arguments = score_arguments(point.config)
    return score_reservoir(
        point.part("signals").isel(section=slice(sections)),
        point.part("statistics"),
        point.part("network"),
        arguments["setup"].model_copy(update={"seed": seed}),
        arguments["noise"],
        **sweeps,
    )


def error_probability(
    point: Point, method: str | None = None, length: int | None = None
) -> Estimate:
    """The probability P_E of an identification error (Carroll's Eq. 12).

    Parameters
    ----------
    point : Point
    method : str, optional
        "sigmoid", "density", "density_untuned", "control", "signal_distances", or a name in
        ``identification.features``. By default it is the reservoir with the configured nodes.
    length : int, optional
        Score only this many samples from the start of each section.

    Returns
    -------
    named tuple (value, low, high)
        The 95% interval resamples sections. With no error seen, ``high`` is an upper bound.

    Examples
    --------
    >>> from attractorlab.config.schema import Config
    >>> point = Point(Config(signals={"systems": ["B", "J"], "sections": 10}))
    >>> error_probability(point, method="control")
    Estimate(value=0.0, low=0.0, high=0.15)
    """
    methods = [method or point.config.reservoir.dynamics.name]
    scored = score_methods(**scoring_arguments(point, methods, length), paper_only=True)
    return Estimate(*(scored[f"error_probability{end}"].item() for end in ("", "_low", "_high")))


def training_error(point: Point, delay: int = 0) -> Estimate:
    """The readout's training error E_T (Carroll's Eq. 9), as a mean over systems and sections.

    Parameters
    ----------
    point : Point
    delay : int
        How many samples ahead the target lies.

    Returns
    -------
    named tuple (value, low, high)
        The 95% interval resamples sections.

    Examples
    --------
    >>> from attractorlab.config.schema import Config
    >>> small = {"nodes": 20, "selection": {"candidates": 2}}
    >>> point = Point(Config(signals={"systems": ["B", "J"], "sections": 2}, reservoir=small))
    >>> training_error(point).value < training_error(point, delay=4).value
    True
    """
    readout, (systems, _, length) = point.config.reservoir.readout, point.sections.shape
    rows = fitted_rows(length, readout.transient, readout.max_delay)
    sections = point.sections.reshape(-1, length)
    errors = fit_readouts(point.reservoir, sections, [delay], rows, readout.ridge).training_error
    if not np.isfinite(errors).all():
        raise point.reservoir.divergence("a section")
    by_section = xr.DataArray(errors.reshape(systems, -1).mean(axis=0), dims="section")
    return Estimate.of(resampled_mean(by_section, "section", point.seed))


def memory_capacity(point: Point, lags: int | None = None, samples: int = 10_000) -> float:
    """The reservoir's short-term memory capacity (Jaeger 2001, GMD Report 152).

    Independent uniform samples s(t) drive the reservoir. For each lag k ≥ 1, a linear readout is
    fitted to s(t − k), and its squared correlation with s(t − k) is taken on fresh samples. The
    capacity is the sum over k, which in theory is at most the number of nodes. The input has
    deviation 1, as the normalised signals do, and the readout has the config's ridge.

    Parameters
    ----------
    point : Point
    lags : int, optional
        The longest lag; by default twice the number of nodes.
    samples : int
        To fit on, and again to test on. Chance adds about ``lags / samples`` to the sum.

    Returns
    -------
    float

    Examples
    --------
    >>> from attractorlab.config.schema import Config
    >>> point = Point(Config(reservoir={"nodes": 20, "selection": {"candidates": 2}}))
    >>> 1 < memory_capacity(point) < 20
    True
    """
    reservoir, readout = point.reservoir, point.config.reservoir.readout
    lags = lags or 2 * reservoir.nodes
    if samples <= 2 * reservoir.nodes:
        raise InputError(f"options.samples must be over twice the {reservoir.nodes} nodes")
    start = max(readout.transient, lags)
    signal = stream(point.seed, "memory").uniform(-(3**0.5), 3**0.5, start + 2 * samples)
    states = np.column_stack([reservoir.run(signal)[start:], np.ones(2 * samples)])
    past = sliding_window_view(signal[start - lags : -1], lags)[:, ::-1].copy()
    with one_blas_thread():  # so that the rounding is the same on any number of cores
        U, S, Vt = np.linalg.svd(states[:samples], full_matrices=False)
        weights = Vt.T * (S / (S**2 + readout.ridge**2)) @ (U.T @ past[:samples])
        recalled = states[samples:] @ weights
    recalled, true = (x - x.mean(axis=0) for x in (recalled, past[samples:]))
    covariance = (recalled * true).sum(axis=0)
    variances = (recalled**2).sum(axis=0) * (true**2).sum(axis=0)
    return float((covariance[variances > 0] ** 2 / variances[variances > 0]).sum())
