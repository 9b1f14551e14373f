"""Fig. 4: the training error against the time constant."""

import xarray as xr
from matplotlib.ticker import MaxNLocator

from attractorlab.figures.style import BLUE, GREY, PAGE, RED, Plate, band, panels, styled
from attractorlab.signals.readings import lineups
from attractorlab.statistics.intervals import with_interval


@styled
def draw(errors: xr.Dataset) -> Plate:
    systems = errors.isel(signal=next(iter(lineups(errors).values())))
    x, single = systems.time_constant, systems.single_step_error
    mean = with_interval("error", "E_T", systems.training_error.mean("signal", skipna=False))
    figure, (left, right) = panels(1, 2, width=PAGE, height=2.8, width_ratios=(3, 2))
    each = left.plot(x, systems.training_error.isel(resample=0), color=GREY, linewidth=0.3)
    each[0].set_label("each system")
    band(
        left,
        x,
        mean.error,
        mean.error_low,
        mean.error_high,
        color=BLUE,
        marker="o",
        label="mean, with substeps",
    )
    left.plot(
        x,
        single.mean("signal", skipna=False),
        "s--",
        color=RED,
        markerfacecolor="white",
        label="mean, one step (while none diverges)",
    )
    left.set(
        xlabel="Time constant λ",
        ylabel="Training error $E_T$",
        yscale="log",
        title="(a) Target equal to the input",
    )
    left.legend()
    diverged = single.isnull().sum("signal")
    right.plot(x, diverged, "s--", color=RED, markerfacecolor="white", label="one step")
    right.plot(
        x,
        systems.training_error.isel(resample=0).isnull().sum("signal"),
        "o-",
        color=BLUE,
        label="with substeps",
    )
    right.set(xlabel="Time constant λ", ylabel="Systems that diverge", title="(b) Stability of RK4")
    right.yaxis.set_major_locator(MaxNLocator(integer=True))
    right.legend()
    near = abs(x - 7).idxmin().item()
    return Plate(
        figure,
        "Training error against the time constant",
        f"With substeps, the mean E_T is least ({mean.error.min():.2g}) at λ = "
        f"{mean.error.idxmin().item():g}, and {mean.error.sel(time_constant=near):.2g} at λ = "
        f"{near:g}. There, with one RK4 step a sample, {diverged.sel(time_constant=near).item()} "
        f"of {systems.sizes['signal']} systems diverge. A kink marks where the number of substeps "
        "rises.",
        "The mean is small at λ = 7, with RK4 at step 0.1, and every system's minimum is near "
        "there.",
    )
