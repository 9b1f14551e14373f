"""The self-test: the least planted faults that a baseline notices in held-out normal windows.

A low false-alarm rate says nothing of what is caught. So a gain, a tone and a knock are planted in
one channel of a few windows, which are judged without their folds, and their sizes are bisected.
"""

import math
from collections.abc import Callable, Iterator
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from attractorlab.recordings.baseline.training import HeldOut, TrainingWindows
from attractorlab.recordings.baseline.window_model import Judgement, WindowModel
from attractorlab.recordings.windows import batches, evenly_chosen

# The sizes that are tried. A gain is a factor. A tone's RMS and a knock's peak are in standard
# deviations of the window.
SIZES = {
    "gain": (1.1, 1.25, 1.5, 2, 3, 5, 10),
    "tone": (0.05, 0.1, 0.2, 0.5, 1, 2, 5),
    "knock": (2, 3, 5, 10, 20, 50, 100),
}
GROSS = {"gain": 3, "tone": 1, "knock": 20}  # what anyone would see in a plot
_FREQUENCIES = (0.04, 0.11, 0.19, 0.29, 0.41)  # in cycles a sample: one for each trial
_KNOCK_DECAY = 4  # samples
_SHORT = 128  # samples; a shorter window shows only plain faults


class Trial(NamedTuple):
    held_out: int  # the window's place among those that were held out
    channel: int
    frequency: float


def planted(
    window: NDArray[Any], channel: int, fault: str, size: float, frequency: float
) -> NDArray[np.float64]:
    """A copy of a window (channel, time), with a fault in one channel that varies."""
    faulty = window.astype(np.float64)
    signal, time = faulty[channel], np.arange(window.shape[1])
    present = signal[~np.isnan(signal)]
    span = np.ptp(present)  # dividing by it keeps squares from overflowing
    deviation = span * (present / span).std()
    if fault == "gain":
        signal += (size - 1) * (signal - present.mean())
    elif fault == "tone":
        signal += size * deviation * math.sqrt(2) * np.sin(2 * np.pi * frequency * time)
    else:
        struck = signal[len(time) // 2 :][: 10 * _KNOCK_DECAY]
        since = time[: len(struck)]
        struck += (
            size * deviation * np.exp(-since / _KNOCK_DECAY) * np.cos(2 * np.pi * frequency * since)
        )
    return faulty


def _trials(model: WindowModel, held_out: HeldOut) -> list[Trial]:
    """In windows that pass as normal, and in channels that vary."""
    varies = held_out.varies
    usable = np.flatnonzero((held_out.scores <= model.threshold) & varies.any(axis=1))
    trials = []
    for turn, index in enumerate(evenly_chosen(usable.tolist(), len(_FREQUENCIES))):
        channels = np.flatnonzero(varies[index])
        channel = channels[turn * len(channels) // len(_FREQUENCIES)]
        trials.append(Trial(index, channel, _FREQUENCIES[turn]))
    return trials


def least_noticed(
    model: WindowModel,
    windows: TrainingWindows,
    held_out: HeldOut,
    judge: Callable[..., Judgement],
    faults: list[str],
) -> dict[str, float]:
    """For each fault, the least of its ``SIZES`` that every trial notices, or infinity.

    ``judge`` takes a model, a batch of windows, and what to judge them without.
    """
    trials = _trials(model, held_out)
    if not trials:
        return {}
    model = model._replace(mahalanobis=held_out.mahalanobis)

    def misses(cases: list[tuple[str, Trial, float]]) -> Iterator[bool]:
        samples = [windows.samples[held_out.windows[trial.held_out]] for _, trial, _ in cases]
        remaining = iter(cases)
        for batch in batches(samples, cores=1):
            faulty, places = [], []
            for window, (fault, trial, size) in zip(batch, remaining, strict=False):
                faulty.append(planted(window, trial.channel, fault, size, trial.frequency))
                places.append(trial.held_out)
            examples = held_out.examples._replace(folds=held_out.examples.folds[places])
            yield from judge(model, faulty, (examples, held_out.taught[places])).margin >= 0

    too_small = dict.fromkeys(faults, 0)  # how many of the sizes are
    hardest = dict.fromkeys(faults, trials)  # a trial that noticed what another missed is done
    for step in (4, 2, 1):
        sizes = {fault: SIZES[fault][too_small[fault] + step - 1] for fault in faults}
        cases = [(fault, trial, sizes[fault]) for fault in faults for trial in hardest[fault]]
        missed = list(compress(cases, misses(cases)))
        for fault in faults:
            if failed := [trial for kind, trial, _ in missed if kind == fault]:
                too_small[fault] += step
                hardest[fault] = failed
    return {fault: float((*SIZES[fault], math.inf)[too_small[fault]]) for fault in faults}


def misses_gross_faults(least: dict[str, float]) -> bool:
    return any(size > GROSS[fault] for fault, size in least.items())


def self_test_in_words(least: dict[str, float], model: WindowModel, unit_kind: str) -> str:
    """What it would notice, and the likely cause if it would miss gross faults."""
    if not least:
        return "No self-test was made, since no channel varies."
    phrases = {
        "gain": "a gain of {:g}",
        "tone": "a tone of {:g} times the signal's RMS",
        "knock": "a knock that peaks at {:g} times its RMS",
    }
    noticed = [phrases[f].format(size) for f, size in least.items() if size < math.inf]
    unnoticed = [phrases[f].format(SIZES[f][-1]) for f, size in least.items() if size == math.inf]
    words = f"Self-test, on held-out windows of {model.length} samples: it notices "
    words += "; ".join(noticed) or "nothing"
    words += f". It misses even {' or '.join(unnoticed)}." if unnoticed else "."
    if not misses_gross_faults(least):
        return words
    return f"{words} So it would miss gross faults: {_cause(least, model, unit_kind)}."


def _cause(least: dict[str, float], model: WindowModel, unit_kind: str) -> str:
    deviations = model.guards.deviations(model.guards.taught)
    span = (deviations.max(axis=0) / deviations.min(axis=0)).max()
    only_gain = not misses_gross_faults({f: size for f, size in least.items() if f != "gain"})
    if only_gain and span > GROSS["gain"]:
        return (
            f"the loudest normal window is {span:.3g} times the quietest, so a louder one can pass "
            "for another that was taught. Fit a baseline for each condition"
        )
    if unit_kind == "groups":
        return (
            "the groups differ from each other by as much. If they are conditions of one machine, "
            "give them as conditions; if they are machines, fit a baseline for each"
        )
    if model.length < _SHORT:
        return f"windows of {model.length} samples show little. Give it longer recordings"
    return (
        "the normal recordings differ from each other by as much. Leave out any that is not "
        "normal, and give several of each condition"
    )
