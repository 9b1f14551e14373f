"""An unreliable sensor, whose readings of the target's quadrant are late or wrong."""

import numpy as np

from attractorlab.statistics.randomness import stream
from attractorlab.tracking.kernels.control import Chasers
from attractorlab.tracking.settings import SensorSettings

# Wrong this often, a reading says nothing about the target.
BLIND = SensorSettings(wrong_quadrant=0.75)
_QUADRANTS = np.arange(4, dtype=np.uint8)
# The quadrant of a move by the signs of dx and dy; a move along an axis has none.
_HEADING = np.array([[4, 4, 4], [4, 0, 3], [4, 1, 2]], np.uint8)


class Sensor:
    """For one batch of chases. A trial meets the same faults in every cell.

    A wrong reading names any of the other three quadrants alike. Until the first delayed reading
    arrives, the object acts on that of the start.
    """

    def __init__(
        self, settings: SensorSettings, seed: int, targets: range, trials: range, times: int
    ) -> None:
        self._targets, self._trials, self._delay = targets, trials, settings.delay
        self._history = np.empty((settings.delay + 1, len(targets) * len(trials)), np.uint8)
        self._told = np.empty((times, len(trials), len(_QUADRANTS)), np.uint8)
        # A fault replaces the reading by any of the four, so that a blind chase is the same for
        # every target. Only a sensor that is worse than blind must avoid the right one too.
        faults = settings.wrong_quadrant / BLIND.wrong_quadrant
        for n, trial in enumerate(trials):
            chance, first, second = (
                stream(seed, "sensor", trial).random((times, 3, 1)).swapaxes(0, 1)
            )
            told = np.where(chance < faults, (4 * first).astype(int), _QUADRANTS)
            avoided = (told == _QUADRANTS) & (chance < 3 * (faults - 1))
            self._told[:, n] = (told + avoided * (1 + (3 * second).astype(int))) % 4

    def read(self, chasers: Chasers, time: int) -> None:
        """Replace each chaser's quadrant by the reading, and match its last move against that."""
        trial, quadrant = chasers["trial"] - self._trials.start, chasers["quadrant"]
        if self._delay:
            own = chasers["target"] // self._targets.step * len(self._trials) + trial
            self._history[time % len(self._history), own] = quadrant
            quadrant = self._history[max(time - self._delay, 0) % len(self._history), own]
        chasers["quadrant"] = told = self._told[time, trial, quadrant]
        chasers["matched"] = told == _HEADING[np.sign(chasers["dx"]), np.sign(chasers["dy"])]
