"""Figs. 2, 3 and 6: an attractor, autocorrelation and mutual information."""

import numpy as np
import xarray as xr

from attractorlab.figures.style import BLUE, GREY, ORANGE, PAGE, Plate, band, panels, plain, styled
from attractorlab.signals.readings import lineups
from attractorlab.statistics.intervals import with_interval

_EMBEDDING_DELAY = 2


def _systems(data: xr.Dataset) -> xr.Dataset:
    return data.isel(signal=next(iter(lineups(data).values())))


def _example(statistics: xr.Dataset) -> str:
    """The paper's example if it is there."""
    names = statistics.signal.values.tolist()
    return "B" if "B" in names else names[0]


@styled
def draw_attractor(statistics: xr.Dataset, lyapunov: xr.Dataset) -> Plate:
    name = _example(statistics)
    x = statistics.excerpt.sel(signal=name).values
    height = max(3, 0.13 * lyapunov.sizes["signal"])
    figure, (left, right) = panels(1, 2, width=PAGE, height=height)
    left.plot(
        x[:-_EMBEDDING_DELAY], x[_EMBEDDING_DELAY:], ".", markersize=1.2, alpha=0.7, rasterized=True
    )
    left.set(
        xlabel="$x(t)$",
        ylabel=f"$x(t + {_EMBEDDING_DELAY})$",
        title=f"(a) System {plain(name)}, embedded",
    )
    exponent, rows = lyapunov.exponent, np.arange(lyapunov.sizes["signal"])
    right.hlines(rows, lyapunov.exponent_low, lyapunov.exponent_high, color=BLUE)
    right.plot(exponent, rows, "o", markersize=2.5)
    right.axvline(0, color=GREY, linewidth=0.6)
    right.set_yticks(rows, map(plain, lyapunov.signal.values))
    right.set(
        xlabel="Largest Lyapunov exponent", title="(b) All signals", ylim=(len(rows) - 0.3, -0.7)
    )
    right.grid(axis="y", linewidth=0.3)
    return Plate(
        figure,
        "An embedded attractor, and how chaotic each signal is",
        f"(a) {len(x):,} samples of {name}. (b) Exponents, with 95% intervals, run from "
        f"{exponent.min():z.3f} ({exponent.idxmin().item()}) to {exponent.max():.3f} "
        f"({exponent.idxmax().item()}).",
        "Sprott B, embedded with a delay of 2. All 19 systems are called chaotic.",
    )


@styled
def draw_autocorrelation(statistics: xr.Dataset) -> Plate:
    name, systems = _example(statistics), _systems(statistics)
    one, last = statistics.sel(signal=name), statistics.lag.values[-1]
    figure, (left, right) = panels(1, 2, width=PAGE)
    left.axhline(0, color=GREY, linewidth=0.6)
    band(
        left,
        one.lag,
        one.autocorrelation,
        one.autocorrelation_low,
        one.autocorrelation_high,
        marker=".",
    )
    left.set(
        xlabel="Delay τ (samples)", ylabel="Autocorrelation", title=f"(a) System {plain(name)}"
    )
    places, labels = np.arange(systems.sizes["signal"]), list(map(plain, systems.signal.values))
    right.plot(places, systems.crossing, "o", label="first below 0")
    right.plot(
        places,
        systems.minimum,
        "s",
        color=ORANGE,
        markerfacecolor="none",
        markersize=5,
        label="first minimum",
    )
    right.set_xticks(places, labels, rotation=90 * (max(map(len, labels)) > 2))
    right.set(xlabel="System", ylabel="Delay τ (samples)", title="(b) All systems", ylim=(0, None))
    right.legend()
    crossing = (
        f"first drops below 0 at τ = {one.crossing.item():g}"
        if np.isfinite(one.crossing)
        else f"stays above 0 up to τ = {last}"
    )
    latest = systems.crossing.idxmax().item()
    return Plate(
        figure,
        "Autocorrelation",
        f"That of {name} {crossing}. Each system's own delay τi, the earlier of its crossing and "
        f"its first minimum, runs from {systems.own_delay.min().item()} to "
        f"{systems.own_delay.max().item()}. "
        f"The last to cross is {latest}, at {systems.crossing.max().item():g}.".replace(
            "at inf", f"after {last}"
        ),
        "Sprott B's first drops below 0 at τ = 4 and the others' at 2 to 6, except C's, which "
        "crosses at 33 and has its first minimum at 5.",
    )


@styled
def draw_information(statistics: xr.Dataset) -> Plate:
    information = _systems(statistics).information
    mean = with_interval("mean", "mean", information.mean("signal"))
    figure, axes = panels()
    each = axes.plot(
        information.delay,
        information.isel(resample=0).transpose("delay", ...),
        color=GREY,
        linewidth=0.4,
    )
    each[0].set_label("each system")
    band(
        axes,
        mean.delay,
        mean["mean"],
        mean.mean_low,
        mean.mean_high,
        marker="o",
        color=BLUE,
        label="mean",
    )
    axes.set(
        xlabel="Delay τ (samples)", ylabel="Mutual information $I(0, \\tau)$ (nats)", ylim=(0, None)
    )
    axes.legend()
    values = ", ".join(f"{v.item():.2f} at τ = {v.delay.item()}" for v in mean["mean"][:7:3])
    return Plate(
        figure,
        "Mutual information between a signal and its delayed copy",
        f"The mean over {information.sizes['signal']} systems, from ordinal patterns, is {values}. "
        "Its 95% band may be narrower than the line.",
        "It falls sharply up to τ = 3, and then levels off.",
    )
