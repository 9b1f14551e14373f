"""Each criterion holds on data made to meet it, and fails on data made to break it."""

from dataclasses import replace

import numpy as np
import pytest
import xarray as xr

from attractorlab.claims.li_nara import CLAIMS, PAPER, Evidence, verdicts
from attractorlab.claims.verdicts import judge

TESTS = {claim.name: claim.test for claim in CLAIMS}


def over(name, values):
    return xr.DataArray(np.array(values), {name: list(values)}, name)


R, SPEED = over("connectivity", [16, 30, 51]), over("step_length", [0.1, 0.4, 0.5, 0.6, 0.9])
NAME, TRIAL = over("trajectory", ["circle", "LT1", "LT2"]), over("trial", range(200))
EVERY_R = over("connectivity", range(1, 400))
SLOW, FAST = SPEED <= 0.2, SPEED >= 0.8
CIRCLE = xr.where(SLOW, 1.1 - R / 100, xr.where(FAST, 0.75, 1))
LINES = xr.where(FAST, 0.1, CIRCLE) * xr.where(NAME == "LT2", 1, 0.3)


def chases(circle=CIRCLE, lines=LINES):
    rate = xr.where(NAME == "circle", circle, lines) * xr.ones_like(R * SPEED)
    return {"capture_time": 77 * (rate * len(TRIAL) > TRIAL)}


def basins(memory, twin=0):
    memory, twin = np.broadcast_to(memory, 24), np.broadcast_to(twin, 24)
    counts = {"memory": ("pattern", memory), "twin": ("pattern", twin), "samples": 24_000}
    return {"basins": xr.Dataset(counts)}


def bifurcation(exact_from=200, periodic_from=55):
    overlap = xr.where(exact_from <= EVERY_R, 1, 0.99).expand_dims(period=3)
    return {"bifurcation": xr.Dataset({"overlap": overlap, "periodic": periodic_from <= EVERY_R})}


def motions(chaotic=0.2, monotonic=0.99):
    straightness = xr.DataArray([chaotic, monotonic], {"connectivity": [40, 399]}) + 0 * TRIAL
    return {"motions": straightness.expand_dims(time=[50]).to_dataset(name="straightness")}


def staying(short=1.5, long=4):
    stays = over("block", range(90, 110))
    means = xr.DataArray([short, long], {"connectivity": [15, 50]})
    return {"staying": xr.Dataset({"stays": stays + 0 * means, "steps": stays * means})}


MEETING = Evidence(
    **basins(495, 495), **bifurcation(), **motions(), **chases(), **staying(), seed=0
)
BREAKING = [
    ("states_converge", basins(900)),
    ("basins_even", basins([2500] + [900] * 23)),
    ("basins_even", basins([300] + [1000] * 23)),
    ("cycles_ruined", bifurcation(exact_from=301)),
    ("cycles_ruined", bifurcation(periodic_from=40)),
    ("two_motions", motions(chaotic=0.6)),
    ("two_motions", motions(monotonic=0.9)),
    ("circle_high", chases(circle=0.5)),
    ("r16_falls", chases(circle=SPEED)),
    ("r51_rises", chases(circle=1 - SPEED)),
    ("lines_fall", chases(lines=1 - SPEED / 3)),
    ("circle_beats_lines", chases(circle=0.2)),
    ("excellent_line", chases(lines=0.5)),
    ("slow_targets", chases(circle=xr.where(R == 30, 1, CIRCLE))),
    ("slow_targets", chases(lines=xr.where(R == 51, 1, LINES))),
    ("staying_grows", staying(long=1.4)),
]


@pytest.mark.parametrize("name", TESTS)
def test_criterion_holds_on_data_made_to_meet_it(name):
    assert TESTS[name](MEETING).verdict == "holds"


@pytest.mark.parametrize(("name", "change"), BREAKING)
def test_criterion_fails_on_data_made_to_break_it(name, change):
    assert TESTS[name](replace(MEETING, **change)).verdict == "fails"


def test_every_claim_has_data_that_break_it():
    assert {name for name, _ in BREAKING} == set(TESTS)


def test_differences_are_paired():
    # Apart, rates of 0.5 and 0.55 over 200 trials could not be told from each other.
    assert TESTS["circle_beats_lines"](replace(MEETING, **chases(0.55, 0.5))).verdict == "holds"


@pytest.mark.parametrize("name", ["r16_falls", "lines_fall", "circle_beats_lines", "slow_targets"])
def test_no_captures_at_all_is_inconclusive(name):
    assert TESTS[name](replace(MEETING, **chases(0, 0))).verdict == "inconclusive"


def test_a_claim_that_the_config_leaves_out_says_so():
    times = MEETING.capture_time.sel(trajectory=["circle"], connectivity=[16, 30])
    rows = judge(PAPER, CLAIMS, replace(MEETING, capture_time=times), {})
    for name, lacking in [("r51_rises", "connectivity 51"), ("lines_fall", "a linear trajectory")]:
        assert rows["verdict"].sel(name=name) == "inconclusive"
        assert lacking in rows["statistic"].sel(name=name).item()


def test_readings_that_turn_a_claim_are_named():
    grid = xr.Dataset(chases(), {"start_distance": 20, "capture_radius": 2})
    far = xr.Dataset(chases(circle=CIRCLE / 2)).expand_dims(start_distance=[50], capture_radius=[2])
    rows = verdicts(
        MEETING.basins, MEETING.bifurcation, MEETING.motions, grid, MEETING.staying, far, 0
    )
    for name, reading in [("states_converge", "twins"), ("circle_high", "d = 50, radius 2")]:
        assert rows["verdict"].sel(name=name) == "depends"
        assert reading in rows["readings"].sel(name=name).item()
    assert rows["verdict"].sel(name="staying_grows") == "holds"
