"""Each criterion holds on data made to meet it, and fails on data made to break it."""

from string import ascii_uppercase

import numpy as np
import pytest
import xarray as xr

from attractorlab.claims.carroll import CLAIMS, judge_claims
from attractorlab.claims.table import claims_table

SYSTEMS = list(ascii_uppercase[:19])
LABELS = {
    "signal": [*SYSTEMS, "torus"],
    "system": ("signal", [*SYSTEMS, "A"]),
    "used_in": ("signal", ["default"] * 19 + ["torus"]),
}
CURVES = {
    "delay": {0: 0.3, 2: 0.2, 5: 0.1, 10: 0.2},
    "added_delay": {0: 0.2, 2: 0.1, 4: 0.2},
    "length": {1200: 0.3, 2000: 0.2, 6000: 0.1},
    "nodes": {20: 0.5, 50: 0.3, 100: 0.1},
    "noise": {0: 0.1, 0.2: 0.11},
}


def spread(values, **coords):
    data = xr.DataArray(np.array(values, float), coords, list(coords))
    return data.expand_dims(signal=LABELS["signal"], resample=5).copy()


def as_the_paper_says():
    each = xr.DataArray(np.ones(20), LABELS, "signal")
    statistics = xr.Dataset(
        {
            "crossing": 4 * each,
            "minimum": 5 * each,
            "information": spread([3, 1, 0.9], delay=[0, 3, 6]),
        }
    )
    statistics.crossing.loc["C"] = 33
    statistics = statistics.assign(crossing_low=4 * each, crossing_high=4 * each)
    errors = spread([1, 0.1, 0.15], time_constant=[1, 6, 7])
    training = xr.Dataset(
        {"training_error": errors, "single_step_error": errors.isel(resample=0).copy()}, LABELS
    )
    scores = {}
    for dimension, curve in CURVES.items():
        resampled = spread(list(curve.values()), **{dimension: list(curve)}).isel(
            signal=0, drop=True
        )
        by_method = xr.DataArray([1, 1.1, 1.5], {"method": ["cubic", "sigmoid", "density"]})
        resampled = (resampled * by_method).expand_dims(reading=["default", "torus"])
        scores[dimension] = resampled.copy().to_dataset(name="resampled")
    lyapunov = xr.Dataset({f"exponent{end}": 0.1 * each for end in ("", "_low", "_high")})
    return {"statistics": statistics, "lyapunov": lyapunov, "training": training, "scores": scores}


def judged(where=None, labels=None, value=None):
    evidence = as_the_paper_says()
    if where:
        datasets = evidence | evidence["scores"]
        name, _, variable = where.partition(".")
        for data in [datasets[name][variable]] if variable else datasets[name].values():
            data.loc[labels] = value
    return judge_claims(**evidence)


BREAKS = [
    ("chaotic", "lyapunov", {"signal": "I"}, 0.004),
    ("b_crosses", "statistics", {"signal": "B"}, 5),
    ("others_cross", "statistics.crossing", {"signal": "K"}, 7),
    ("others_cross", "statistics.crossing", {"signal": "C"}, 20),
    ("others_cross", "statistics.minimum", {"signal": "C"}, 4),
    ("small_at_seven", "training.training_error", {"time_constant": 7}, 0.21),
    ("small_at_seven", "training.training_error", {"time_constant": 7, "signal": "B"}, np.nan),
    ("same_best", "training.training_error", {"time_constant": 1, "signal": "F"}, 0.01),
    ("single_step", "training.single_step_error", {"time_constant": 7, "signal": "D"}, np.nan),
    ("delay_helps", "delay", {"delay": 0}, 0.05),
    ("best_delay", "delay", {"delay": 2}, 0.05),
    ("best_delay", "delay", {"delay": 10}, 0.05),
    ("information", "statistics.information", {"delay": 6}, 0.3),
    ("best_added_delay", "added_delay", {"added_delay": 0}, 0.05),
    ("best_added_delay", "added_delay", {"added_delay": 4}, 0.05),
    ("more_points", "length", {"length": 1200}, 0.05),
    ("beats_density", "length", {"length": 2000, "method": "density"}, 0.1),
    ("sigmoid", "length", {"method": "sigmoid"}, 0.41),
    ("sigmoid", "length", {"method": "sigmoid"}, 0.09),
    ("nodes_matter", "nodes", {"nodes": 20}, 0.05),
    ("large_scatter", "nodes", {"nodes": 50}, 0.19),
    ("noise", "noise", {"noise": 0.2}, 0.13),
]


def test_every_claim_holds_on_data_that_agree_and_has_a_way_to_break():
    assert set(judged().verdict.values) == {"holds"}
    assert {name for name, *_ in BREAKS} == {claim.name for claim in CLAIMS}


@pytest.mark.parametrize(("name", "where", "labels", "value"), BREAKS)
def test_a_claim_fails_on_data_made_to_break_it(name, where, labels, value):
    assert judged(where, labels, value).verdict.sel(name=name) == "fails"


def test_a_tie_at_zero_errors_is_inconclusive():
    assert judged("delay", {}, 0).verdict.sel(name="delay_helps") == "inconclusive"


def test_an_interval_across_the_threshold_is_inconclusive():
    assert (
        judged("noise", {"noise": 0.2, "resample": 3}, 0.2).verdict.sel(name="noise")
        == "inconclusive"
    )


def test_the_reading_that_turns_a_claim_is_named():
    row = claims_table([judged("lyapunov", {"signal": "torus"}, 0)], "small run").iloc[0]
    assert row.verdict == "depends"
    assert row.statistic.endswith("[holds by default; fails with torus] [small run]")


def test_a_value_that_the_config_lacks_is_said_to_be_unmeasured():
    evidence = as_the_paper_says()
    evidence["scores"]["noise"] = evidence["scores"]["noise"].isel(noise=[0])
    row = judge_claims(**evidence).sel(name="noise")
    assert row.verdict == "inconclusive"
    assert "lacks noise 0.2" in row.found.item()
