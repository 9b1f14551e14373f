"""What decides a recording's rate: the user, then what the file states, then its times."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from attractorlab.checks.errors import InputError
from attractorlab.checks.series import same_rate
from attractorlab.io.times import Times
from attractorlab.io.units import StatedRate

_PAUSE = 2.5  # usual steps. Times rounded to about a step differ by up to 2
_FEW_PAUSES = 3  # from this many, they may be the waits between packets
_OFTEN = 0.05  # of the steps: waits this common are how the times were stamped
_EXACT = 0.01  # relative spread of the steps of a sample clock
_AGREE = 0.03  # a stated rate, and that by another clock's stamps
_AGREE_IN_PACKETS = 0.1
_UNITS = (1e-3, 1e-6, 1e-9, 1e-12, 60, 3600, 86400)  # that unmarked times may turn out to have


class Rate(NamedTuple):
    hertz: float | None
    origin: str  # completes "at 100 Hz …"
    times: Times | None  # None if they do not fit the rate
    overruled: str = ""  # what the file says against the user


def rates_of(seconds: NDArray[np.float64]) -> tuple[list[float], bool]:
    """The span over the count, without pauses; and whether the times are stamped by packet.

    Where long waits may be pauses or the time between packets, there are two rates.
    """
    steps = np.diff(seconds)
    if steps.min() * _PAUSE > steps.max():
        return [len(steps) / (seconds[-1] - seconds[0])], False
    ticks = np.flatnonzero(steps > 0) + 1  # the first rows of runs of equal times
    if len(ticks) < 2:
        return [], True
    return _rates_between(np.r_[0, ticks] if steps.all() else ticks, seconds)


def _rates_between(
    ticks: NDArray[np.intp], seconds: NDArray[np.float64]
) -> tuple[list[float], bool]:
    counts, spans = np.diff(ticks), np.diff(seconds[ticks])
    steps = spans / counts
    usual = np.median(steps)
    waits = steps > _PAUSE * usual
    within = counts[~waits].sum() / spans[~waits].sum()
    share, is_often = spans[waits].sum() / spans.sum(), waits.mean() > _OFTEN
    is_exact = steps[~waits].std() < _EXACT * usual
    if waits.sum() < _FEW_PAUSES or (is_exact and (share < 0.5 or not is_often)):
        return [within], bool(counts.max() > 1 or not is_exact)
    if not is_often and share < 0.5:  # pauses, or else stalls that the next stamps catch up with
        whole = counts.sum() / spans.sum()
        return [min(within, whole, key=lambda rate: abs(rate * usual - 1))], True
    across = _rates_between(ticks[1:][waits], seconds)[0][-1]
    return [across] if is_often else [within, across], True


def _rate_up_to_longest_wait(seconds: NDArray[np.float64]) -> float:
    """That of whole packets, however few they are, should the waits be no pauses."""
    last = int(np.diff(seconds).argmax()) + 1
    return last / (seconds[last] - seconds[0])


def decide_rate(
    source: str, stated: list[StatedRate], times: Times | None, given: float | None
) -> Rate:
    is_usable = times is not None and times.is_usable
    measured, in_packets = rates_of(times.seconds) if times and is_usable else ([], False)

    def fitted(hertz: float) -> Times | None:
        """The times, in the unit under which they agree with a rate, if there is one."""
        if times is None or not measured:
            return None
        rates = [*measured, _rate_up_to_longest_wait(times.seconds)]
        most = _AGREE_IN_PACKETS if in_packets else _AGREE
        for unit in (1, *_UNITS) if times.unit is None else (1,):
            if any(abs(rate / unit / hertz - 1) <= most for rate in rates):
                return times if unit == 1 else replace(times, seconds=times.seconds * unit)
        return None

    if given:
        against = [f"{one.source!r} says {one.hertz:g} Hz" for one in stated]
        if any(same_rate(one.hertz, given) for one in stated):
            against = []
        if times and measured and not any(abs(rate / given - 1) <= _AGREE for rate in measured):
            against.append(
                f"{times.name} gives {measured[-1]:g} Hz" + ", if in seconds" * (not times.unit)
            )
        return Rate(given, "as given", fitted(given), " and ".join(dict.fromkeys(against)))
    if borne_out := [one for one in stated if fitted(one.hertz)]:
        stated = borne_out
    elif times and measured and times.unit:
        stated = [one for one in stated if one.certain]
    options = {f"{one.hertz:g} Hz by {one.source!r}": one.hertz for one in stated}
    # Times lose to a stated rate if they have no unit.
    if times and not borne_out and not (stated and stated[0].certain and times.unit is None):
        options |= {f"{rate:g} Hz by the times in {times.name}": rate for rate in measured}
    if not all(same_rate(hertz, min(options.values())) for hertz in options.values()):
        raise InputError(
            f"{source}: its rate may be {' or '.join(list(options)[:4])}. Set the option rate"
        )
    if stated:
        name = stated[0].source if stated[0].source.startswith("the ") else repr(stated[0].source)
        return Rate(_rounded(stated[0].hertz, 12), f"from {name}", fitted(stated[0].hertz))
    if times and measured:
        assumed = ", taken as seconds" * (times.unit is None)
        return Rate(_rounded(measured[0], 7), f"from the times in {times.name}{assumed}", times)
    unknown = f"(the option time_unit gives one to {times.name})" if times and not is_usable else ""
    return Rate(None, unknown, None)


def _rounded(hertz: float, digits: int) -> float:
    return float(f"{hertz:.{digits}g}")
