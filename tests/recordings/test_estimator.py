"""scikit-learn's checks. They pass tables of a few columns, which are too short to be series."""

import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import attractorlab as al

FIXED_WIDTH = "series may differ in length, so there is no number of features to keep to"
DO_NOT_APPLY = {
    "check_n_features_in": FIXED_WIDTH,
    "check_n_features_in_after_fitting": FIXED_WIDTH,
    "check_classifiers_train": FIXED_WIDTH,
    "check_transformer_general": FIXED_WIDTH,
    "check_estimators_empty_data_messages": "an empty series is refused for its length",
    "check_dtype_object": "what is not a number is an InputError, like all bad input",
}


def as_series(X):
    """Each row of a table, as the sizes of a chord's tones."""
    if not (isinstance(X, list) or hasattr(X, "__array__")):
        return X
    table = np.asarray(X)
    if table.ndim != 2 or table.dtype.kind not in "iuf":
        return X
    tones = np.sin(np.outer(np.linspace(0.4, 2.7, table.shape[1] + 1), np.arange(32)))
    return np.vecdot(np.nan_to_num(table)[:, None], tones[1:].T) + 5 * tones[0]


class OnTables(al.FingerprintClassifier):
    def fit(self, X, y):
        return super().fit(as_series(X), y)

    def _collect(self, X):
        return super()._collect(as_series(X))


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks([OnTables(nodes=2)], expected_failed_checks=lambda _: DO_NOT_APPLY)
def test_estimator_checks(estimator, check):
    check(estimator)
