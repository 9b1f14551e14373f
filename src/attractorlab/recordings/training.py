"""Models of files: a classifier, with the form of the recordings that it takes."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import xarray as xr

from attractorlab.io.recording import Recording
from attractorlab.recordings.accuracy import accuracy_of
from attractorlab.recordings.classifier import FingerprintClassifier
from attractorlab.recordings.standard import Standard, conform
from attractorlab.recordings.validation import cross_validate


class Verdict(NamedTuple):
    label: str  # the likeliest, even of a recording that is unknown
    probability: float
    is_unknown: bool


class Model(NamedTuple):
    classifier: FingerprintClassifier
    standard: Standard

    @classmethod
    def fit(
        cls, measured: Sequence[xr.Dataset], labels: Sequence[str], standard: Standard, seed: int
    ) -> Self:
        classifier = FingerprintClassifier(random_state=seed).fit(measured, labels)
        classifier.standard_ = standard
        return cls(classifier, standard)

    def to_dataset(self) -> xr.Dataset:
        return self.classifier.to_dataset()

    @classmethod
    def load(cls, path: Path) -> Self:
        """Also one that ``FingerprintClassifier.save`` wrote."""
        classifier = FingerprintClassifier.load(path)
        return cls(classifier, classifier.standard_)

    def identify(self, recording: Recording) -> Verdict:
        series = conform(recording, self.standard, self.classifier.least_length_)
        (probabilities,), (is_unknown,) = self.classifier.judge([series])
        label = self.classifier.classes_[probabilities.argmax()]
        return Verdict(str(label), float(probabilities.max()), bool(is_unknown))


def validate(measured: Sequence[xr.Dataset], labels: Sequence[str], seed: int) -> xr.Dataset:
    """Accuracy by recording with its interval, the confusion matrix and each prediction."""
    found = cross_validate(FingerprintClassifier(random_state=seed), measured, labels)
    sources = [one.attrs["source"] for one in measured]
    return found.assign(accuracy_of(found)).assign(
        source=("series", sources, {"long_name": "recording"})
    )
