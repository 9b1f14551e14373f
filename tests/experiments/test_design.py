import pytest

from attractorlab.checks.errors import InputError
from attractorlab.config.schema import Config
from attractorlab.experiments.design import design
from attractorlab.experiments.points import BATCH_SECONDS, batches


def laid_out(vary, measure="error_probability", seeds=1):
    experiment = {"measure": measure, "vary": vary, "seeds": seeds}
    return design(Config(seed=3, experiments={"mine": experiment}), "mine")


def test_every_combination_is_a_point_and_shares_what_it_can():
    vary = {"signals.noise": [0, "0.50"], "reservoir.dynamics.node": ["cubic", "tanh"]}
    axes, points = laid_out(vary, seeds=2)
    assert axes == {**vary, "signals.noise": [0, 0.5], "seed": [3, 4]}
    assert len({point.name for point in points}) == 8
    last = points[-1].config
    assert (last.signals.noise, last.reservoir.dynamics.node, last.seed) == (0.5, "tanh", 4)
    assert {point.arguments["generation"] for point in points} == {None}
    assert len({point.parts[1] for point in points}) == 4


def test_a_point_is_not_bound_by_the_papers_sweeps():
    (point,) = laid_out({"signals.section_length": [2000]}).points
    assert point.arguments["generation"]["section_length"] == 2000


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ({"reservoir.dynamics.gama": [1]}, "Did you mean reservoir.dynamics.gamma?"),
        ({"gamma": [1]}, "Did you mean reservoir.dynamics.gamma?"),
        ({"reservoir.nodes.x": [1]}, "reservoir.nodes.x is not a key"),
        ({"reservoir.dynamics.node": ["cubic", "tahn"]}, "not 'tahn'. Did you mean tanh?"),
        ({"reservoir.nodes": [10, -1]}, "reservoir.nodes: should be greater"),
        ({"signals.section_length": [500]}, "transient must be below 488"),
        ({"signals.noise": [0.5, "0.50"]}, "holds the same value twice"),
        ({"tracking.chase.trials": [20, 30]}, "has no effect on error_probability"),
    ],
)
def test_a_mistake_is_refused_with_the_nearest_right_one(vary, message):
    with pytest.raises(InputError, match=f"experiments.mine.vary: .*{message}"):
        laid_out(vary)


def test_too_many_points_are_refused_before_they_are_laid_out():
    with pytest.raises(ValueError, match="has 1,000,000,000 points"):
        laid_out({}, seeds=10**9)


def test_cheap_points_share_jobs_and_one_more_value_changes_few_of_them():
    def batched(levels, seconds):
        points = laid_out({"signals.noise": [n / 1000 for n in range(levels)]}).points
        made = batches(points, lambda *_: seconds)
        assert sum(map(len, made.values())) == levels
        return set(made)

    assert 2 < len(before := batched(300, BATCH_SECONDS / 40)) < 20
    assert 1 <= len(batched(301, BATCH_SECONDS / 40) - before) <= 2
    assert len(batched(10, BATCH_SECONDS)) == 10
