"""Cutting a run at its steps: split it wherever it may step, then drop each split that the stretch
between its neighbours does not bear out. Drifts are looked for between the steps that are left.
"""

from functools import cache, partial
from itertools import pairwise

import numpy as np

from attractorlab.recordings.changes.drifts import best_ramp, find_drifts
from attractorlab.recordings.changes.run import Change, Run
from attractorlab.recordings.changes.steps import refined, steps_between

_TRIAL_STRENGTH = 0.6  # steps hide each other until all are split off, so a first split may be weak
# Parts are searched down to 1/12 of the run, or 1/40 of a long one, if they have these samples.
_PARTS = ((12, 300), (40, 1200))
_SETTLED = 0.001  # of the run; moving a cut less would only repeat its neighbours' tests
_WEAK, _WEAK_SHARE = 3.0, 1.5  # a step this weak gives way to a drift this many times as strong


def _is_gradual(run: Run, first: int, last: int, step: Change) -> bool:
    """Whether a drift in the step's channel accounts for it."""
    stretch = run.stretch(step.track, (first, last))
    assert stretch
    _, gain = refined(stretch, run.place_of(step.track, first, last, step.start), step.size)
    ramp_fits = best_ramp(stretch, step.size)[1] > gain
    if not ramp_fits and step.strength > _WEAK:
        return False
    side, channel = run.side(step.track), run.tracks[step.track].channel
    return any(
        drift.start - 2 * side <= step.start <= drift.stop + 2 * side
        and (
            (drift.track == step.track and ramp_fits)
            or drift.strength > _WEAK_SHARE * step.strength
        )
        for drift in find_drifts(run, first, last, {step.track}, channel)
    )


def _ends(run: Run, drift: Change, step: Change) -> bool:
    """Whether a weak step is only the end of a drift in the same dynamics. The measures are not
    linear in what drifts, so some move at its end alone."""
    tracks = run.tracks[drift.track], run.tracks[step.track]
    return (
        step.start in (drift.start, drift.stop)
        and step.strength < min(_WEAK, drift.strength)
        and {(track.channel, track.aspect) for track in tracks} == {(tracks[0].channel, "dynamics")}
    )


def segment(run: Run) -> list[Change]:
    between = cache(partial(steps_between, run))
    shortest = min(max(run.length / parts, samples) for parts, samples in _PARTS)

    @cache
    def borne_out(first: int, last: int) -> Change:
        steps = between(first, last)
        return next(s for s in steps if s.strength <= 1 or not _is_gradual(run, first, last, s))

    def splits(first: int, last: int) -> list[int]:
        # A change that is soon undone shows only in a short stretch.
        parts = 1
        while parts == 1 or (last - first) / parts > shortest:
            ends = np.linspace(first, last, 2 * parts + 1).astype(int).tolist()
            best = max(between(*span)[0] for span in zip(ends, ends[2:], strict=False))
            if best.strength > _TRIAL_STRENGTH:
                return [*splits(first, best.start), best.start, *splits(best.start, last)]
            parts *= 2
        return []

    cuts = [0, *splits(0, run.length), run.length]
    while True:
        found = []
        for at in range(1, len(cuts) - 1):
            found.append(borne_out(cuts[at - 1], cuts[at + 1]))
            if found[-1].strength > 1 and abs(found[-1].start - cuts[at]) > run.length * _SETTLED:
                cuts[at] = found[-1].start
        if not found or min(found).strength > 1:
            break
        del cuts[1 + found.index(min(found))]
    found = [s._replace(start=at, stop=at) for s, at in zip(found, cuts[1:-1], strict=True)]
    drifts = []
    for first, last in pairwise(cuts):
        changed = {step.track for step in between(first, last) if step.strength > 1}
        drifts += find_drifts(run, first, last, changed)
    return [step for step in found if not any(_ends(run, drift, step) for drift in drifts)] + drifts
