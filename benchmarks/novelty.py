"""``NoveltyDetector`` beside the distance to the nearest training series in two peers' features.

Each learns the training series of the normal class only, and scores the whole test part.
"""

import warnings
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from aeon.transformations.collection.convolution_based import MiniRocket
from scipy.signal import lfilter, welch
from sklearn.metrics import pairwise_distances, roc_auc_score

from attractorlab.recordings.detector import FewRecordingsWarning, NoveltyDetector
from attractorlab.statistics.randomness import stream
from benchmarks.classifier import SETS
from benchmarks.compare import Row, best_time, speed_row

# The normal labels of each set. With none given, each class is normal in turn.
NORMAL = {
    "gearbox_load": ["healthy"],
    "itsc_severity": ["healthy"],
    "bonn_eeg": ["Z", "O"],
    "heart_sounds": ["N"],
    "fsdd_speaker": [],
    "cwru_crossload": [],
    "acsf1": [],
    "racket_sports": [],
}
TARGET = 0.027


class Task(NamedTuple):
    normal: np.ndarray  # (series, channel, time)
    tests: np.ndarray
    is_normal: np.ndarray


def _tasks(name: str) -> list[Task]:
    data = np.load(SETS / f"{name}.npz")
    X, tests = (x.reshape(len(x), -1, x.shape[-1]) for x in (data["X_train"], data["X_test"]))
    choices = [NORMAL[name]] if NORMAL[name] else np.unique(data["y_train"])
    return [
        Task(X[np.isin(data["y_train"], labels)], tests, np.isin(data["y_test"], labels))
        for labels in choices
    ]


def _ours(task: Task) -> np.ndarray:
    return NoveltyDetector().fit(task.normal).score_samples(task.tests)


def _nearest(features: Callable[[np.ndarray], np.ndarray], task: Task) -> np.ndarray:
    return -pairwise_distances(features(task.tests), features(task.normal)).min(axis=1)


def _minirocket(task: Task) -> np.ndarray:
    return _nearest(MiniRocket(n_kernels=2000, random_state=0).fit(task.normal).transform, task)


def _spectrum(task: Task) -> np.ndarray:
    def features(X: np.ndarray) -> np.ndarray:
        return np.log(welch(X, nperseg=min(256, X.shape[2]))[1] + 1e-20).reshape(len(X), -1)

    return _nearest(features, task)


def _run(method: Callable[[Task], np.ndarray], tasks: list[Task]) -> tuple[float, float, list]:
    """The mean of 1 − AUROC, the CPU seconds once compiled, and the scores."""
    method(Task(*(part[:3] for part in tasks[0])))
    seconds, scores = best_time(lambda: [method(task) for task in tasks], 1)
    areas = map(roc_auc_score, (task.is_normal for task in tasks), scores)
    return 1 - float(np.mean(list(areas))), seconds, scores


def public_rows() -> Iterator[Row]:
    if not all((SETS / f"{name}.npz").exists() for name in NORMAL):
        yield Row(f"public sets: not all in {SETS}", "MiniRocket", "", "", "not run", "", False)
        return
    found = []
    for name in NORMAL:
        tasks = _tasks(name)
        ours, rocket, spectrum = (_run(how, tasks) for how in (_ours, _minirocket, _spectrum))
        found.append([ours[:2], rocket[:2], spectrum[:2]])
        novel = np.hstack(ours[2]) < 0
        is_normal = np.hstack([task.is_normal for task in tasks])
        rates = f"{novel[is_normal].mean():.0%} false alarms, {novel[~is_normal].mean():.0%} caught"
        errors = f"{ours[0]:.3f}", f"{rocket[0]:.3f}, {spectrum[0]:.3f}"
        yield Row(f"1 − AUROC, {name}", "MiniRocket, spectrum", *errors, rates, "", True)
    errors, seconds = np.mean(found, axis=0)[:, 0], np.sum(found, axis=0)[:, 1]
    for peer, error in zip(("MiniRocket", "spectrum"), errors[1:], strict=True):
        cells = f"{errors[0]:.3f}", f"{error:.3f}", f"{errors[0] / error:.2f} of its errors"
        yield Row("1 − AUROC, mean", peer, *cells, f"≤ {TARGET}", errors[0] <= TARGET)
    yield speed_row("fit + score, all sets", "MiniRocket", seconds[0], seconds[1], 2, "s")


def _noise(random: np.random.Generator, count: int, length: int, memory: float = 0.7) -> np.ndarray:
    return lfilter([1], [1, -memory], random.normal(size=(count, length + 50)))[:, 50:]


def _machines(random: np.random.Generator, count: int, each: int) -> np.ndarray:
    """Each machine has its own memory and gain."""
    kinds = zip(random.uniform(0.3, 0.9, count), random.lognormal(0, 0.3, count), strict=True)
    return np.vstack([gain * _noise(random, each, 128, memory) for memory, gain in kinds])


def false_alarm_rows(draws: int = 10, tested: int = 200) -> Iterator[Row]:
    random = stream(0, "false alarms")
    machines = np.repeat(np.arange(6), 10)
    cases = {
        "200 recordings": (
            lambda: _noise(random, 200, 64),
            None,
            lambda: _noise(random, tested, 64),
            (0.01, 0.05, 0.2),
        ),
        "20 recordings": (
            lambda: _noise(random, 20, 256),
            None,
            lambda: _noise(random, tested, 256),
            (0.05,),
        ),
        "5 recordings": (
            lambda: _noise(random, 5, 256),
            None,
            lambda: _noise(random, tested, 128),
            (0.05,),
        ),
        "one of 400 samples": (
            lambda: _noise(random, 1, 400),
            None,
            lambda: _noise(random, tested, 40),
            (0.05,),
        ),
        "6 machines as groups, on new ones": (
            lambda: _machines(random, 6, 10),
            machines,
            lambda: _machines(random, tested, 1),
            (0.05,),
        ),
        "the same without groups": (
            lambda: _machines(random, 6, 10),
            None,
            lambda: _machines(random, tested, 1),
            (0.05,),
        ),
    }
    for name, (normal, groups, new, rates) in cases.items():
        for rate in rates:
            fitted = [NoveltyDetector(rate).fit(normal(), groups=groups) for _ in range(draws)]
            got = np.mean([detector.predict(new()) < 0 for detector in fitted])
            promised = np.mean([detector.promised_false_alarms_ for detector in fitted])
            cells = f"{got:.1%}", "", f"{rate:.0%} asked, {promised:.0%} promised"
            yield Row(f"false alarms, {name}", "", *cells, "", True)


def rows() -> Iterator[Row]:
    with warnings.catch_warnings(action="ignore", category=FewRecordingsWarning):
        yield from public_rows()
        yield from false_alarm_rows()
