"""The control rule of Fig. 7, for many chases in step with each other."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from attractorlab.tracking.kernels.control import CELL, CHASER, MISSED, Chasers, control
from attractorlab.tracking.sensor import Sensor
from attractorlab.tracking.settings import SensorSettings

# Few enough chases at a time to stay in the core's cache.
AT_ONCE = 2**15
# Rounding targets this finely hides the last bits of sines, which differ between machines, and
# makes a target that should lie on an axis lie on it exactly.
_TARGET_GRAIN = 2.0**-16
# Chases that can no longer succeed are ended at every so many steps.
_GIVE_UP_EVERY = 16
_FAR = 2**30  # beyond any position that the object reaches
_PERFECT = SensorSettings()


class Search(Protocol):
    """How the object moves."""

    connectivity: int  # r while searching, which may change between chases
    trials: int
    seed: int

    def start(self, chasers: Chasers) -> None:
        """Set each trial's state, and the move that counts as its last."""

    def advance(self, chasers: Chasers, time: int) -> None:
        """Set the move that ends at ``time``."""


class Controller:
    """Chases targets along ``paths`` (target, time, 2), from the origin.

    A chase captures when it comes within the radius at any moment. The radius decides only when a
    chase ends, so one chase serves several ascending ``radii``. ``units`` is N/4, the longest move.
    """

    def __init__(
        self,
        paths: NDArray[np.float64],
        radii: Sequence[float],
        units: int,
        sensor: SensorSettings = _PERFECT,
    ) -> None:
        scaled = np.rint(paths * (units / _TARGET_GRAIN)) * _TARGET_GRAIN
        speeds = np.abs(np.diff(scaled, axis=1)).max(axis=(1, 2))
        self._radii, self._sensor = units * np.array(radii, float), sensor
        self._paths = np.ascontiguousarray(scaled.swapaxes(0, 1))
        cells = np.empty(self._paths.shape[:2], CELL)
        cells["x"], cells["y"] = np.moveaxis(np.floor(self._paths).clip(-_FAR, _FAR), 2, 0)
        cells["near"] = (self._radii[-1] + speeds + units + 2).clip(max=2 * _FAR - 1)
        self._targets = (self._paths, cells, np.maximum(speeds, units))

    def capture_times(self, search: Search) -> NDArray[np.int16]:
        """(radius, target, trial): the step of capture, or MISSED."""
        every = range(self._paths.shape[1])
        times = np.full((len(self._radii), len(every), search.trials), MISSED, np.int16)
        for trial in range(0, search.trials, AT_ONCE):
            trials = range(search.trials)[trial : trial + AT_ONCE]
            batches = -(-len(every) // (AT_ONCE // len(trials)))
            for batch in range(batches):
                self._run(search, every[batch::batches], trials, times)
        return times

    def record(self, search: Search, trial: int) -> tuple[int, Chasers]:
        """One trial's capture time after the first target, and its chaser at every step."""
        times = np.full((len(self._radii), 1, search.trials), MISSED, np.int16)
        seen: list[Chasers] = []
        self._run(search, range(1), range(trial, trial + 1), times, seen)
        return int(times[0, 0, trial]), np.concatenate(seen)

    def _run(
        self,
        search: Search,
        targets: range,
        trials: range,
        times: NDArray[np.int16],
        seen: list[Chasers] | None = None,
    ) -> None:
        chasers = np.zeros(len(targets) * len(trials), CHASER)
        chasers["target"] = np.repeat(targets, len(trials))
        chasers["trial"] = np.tile(trials, len(targets))
        noted, sensor = np.empty(len(chasers) + 1, np.uint32), None
        if self._sensor != _PERFECT:
            sensor = Sensor(self._sensor, search.seed, targets, trials, len(self._paths))
        search.start(chasers)
        for time in range(len(self._paths)):
            if time:
                search.advance(chasers, time)
            give_up = seen is None and time % _GIVE_UP_EVERY == 0
            left = control(chasers, time, self._targets, self._radii, give_up, noted, times)
            if sensor:
                sensor.read(chasers, time)
            if seen is not None:
                seen.append(chasers.copy())
            if not left:
                break
            chasers = chasers[:left]
