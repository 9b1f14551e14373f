"""An experiment laid out: its axes, and the point at each combination of their values."""

import json
from itertools import product
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python

from attractorlab.checks.errors import InputError
from attractorlab.config.schema import Config
from attractorlab.config.variants import value_at
from attractorlab.experiments.points import Point


class Design(NamedTuple):
    axes: dict[str, list[Any]]  # each varied key's labels, and then the seeds
    points: list[Point]  # the last axis runs fastest


def _labels(values: list[Any]) -> list[Any]:
    """Numbers stay numbers. An axis with anything else is text."""
    values = to_jsonable_python(values)
    if all(type(value) in (int, float) for value in values):
        return values
    return [value if isinstance(value, str) else json.dumps(value) for value in values]


def _design(config: Config, name: str) -> Design:
    experiment, config = config.experiments[name], config.model_copy(update={"experiments": {}})
    given = experiment.vary | {"seed": list(range(config.seed, config.seed + experiment.seeds))}
    grid = {
        place: Point.of(
            experiment.measure,
            config,
            {key: values[i] for (key, values), i in zip(given.items(), place, strict=True)},
        )
        for place in product(*(range(len(values)) for values in given.values()))
    }
    axes = {}
    for axis, (key, values) in enumerate(given.items()):
        along = {place[axis]: point for place, point in grid.items()}
        # As validated, so that 0.50 is a number and a default is filled in.
        axes[key] = _labels([value_at(point.config, key) for point in along.values()])
        if len(set(axes[key])) < len(values):
            raise InputError(f"{key} holds the same value twice")
        if len(values) > 1 and all(
            point.name == grid[(*place[:axis], 0, *place[axis + 1 :])].name
            for place, point in grid.items()
        ):
            raise InputError(f"{key} has no effect on {experiment.measure}")
    return Design(axes, list(grid.values()))


def design(config: Config, name: str) -> Design:
    """Raises ``InputError`` for a wrong key, value or combination."""
    try:
        return _design(config, name)
    except InputError as error:
        raise InputError(f"experiments.{name}.vary: {error}") from None
