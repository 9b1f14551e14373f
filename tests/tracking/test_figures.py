"""The stages and figures on the least that a config may ask for."""

import numpy as np
import pytest
from PIL import Image

from attractorlab.figures.li_nara import (
    animation,
    chases,
    heat_maps,
    own_target,
    slices,
    surfaces,
    trajectories,
)
from attractorlab.figures.li_nara import scan as scan_figure
from attractorlab.figures.li_nara import searches as searches_figure
from attractorlab.studies.tracking_robustness import variant
from attractorlab.tracking import grid, samples, scan, searches, waypoints
from attractorlab.tracking.settings import ChaseSettings, GridSettings, TrackingSettings

CELL = GridSettings(connectivities=[20], step_lengths=[0.3])
RULES = ChaseSettings(trials=2, steps=12, start_distance=9)
SAMPLES = TrackingSettings().samples


def results(network, targets):
    stored = network.to_dataset()
    rates = grid.gather([grid.block(stored, targets, CELL, RULES, 0)])
    return rates, samples.run(stored, targets, SAMPLES, RULES, 0)


@pytest.mark.parametrize("name", ["circle", "LT3"])
def test_one_cell_of_one_trajectory_can_be_drawn(network, name):
    rates, sampled = results(network, [name])
    stored = network.to_dataset()
    scanned = scan.gather([scan.at_distance(stored, [name], CELL, 9, [1], 12, 2, 0)])
    plates = [
        *(draw(rates) for draw in (surfaces.draw_circle, surfaces.draw_lines, slices.draw)),
        *(draw(sampled) for draw in (chases.draw_circle, chases.draw_line)),
        heat_maps.draw(rates),
        scan_figure.draw(scanned, rates),
    ]
    assert all(name in plate.caption and "nan" not in plate.caption for plate in plates)
    assert "d = 9" in trajectories.draw(sampled).caption
    compared = searches.compare(stored, [name], [20], [0.3], RULES, 0)
    assert "chaos, r = 20" in searches_figure.draw(compared).caption
    for dataset in (rates, sampled, scanned):
        assert all("long_name" in dataset[variable].attrs for variable in dataset.variables)


def test_a_targets_name_stays_text(network, tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n5,5\n9,-3\n")
    name = r"$\no_maths$"
    plate = own_target.draw(*results(network, waypoints.read(tmp_path / "a.csv", name, 2)))
    plate.save(tmp_path / "a.png")
    assert name in plate.title


def test_the_animation_moves(network, tmp_path):
    animation.save_animation(results(network, ["circle"])[1], tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames > 3


def test_robustness_variants_differ_from_the_baseline():
    small = TrackingSettings(
        network={"neurons": 100},
        basins={"samples": 500},
        bifurcation={"transient": 0, "periods": 2},
        motions={"steps": 50, "trials": 5},
        staying={"steps": 300},
    )
    stages = (small.network, small.basins, small.bifurcation, small.motions, small.staying)
    values = [
        variant(*stages, ["circle"], CELL, RULES, 0, **change)["value"].sel(name="staying_grows")
        for change in ({}, {"repeat": 1}, {"redrawn": True})
    ]
    assert np.isfinite(values).all()
    assert len(np.unique(values)) == 3
