"""The settings of Li & Nara's experiments."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pydantic import Field, ValidationError, ValidationInfo, model_validator

from attractorlab.checks.errors import InputError
from attractorlab.checks.settings import (
    Ascending,
    Count,
    Distinct,
    Natural,
    NonNegative,
    Positive,
    Settings,
    explained,
)

Trajectory = Literal["circle", "LT1", "LT2", "LT3", "LT4", "LT5", "LT6", "LT7", "LT8"]
TRAJECTORIES: tuple[Trajectory, ...] = get_args(Trajectory)
# The limits keep capture times within 16 bits, and positions within 32.
Steps = Annotated[Count, Field(le=30_000)]
Length = Annotated[Positive, Field(le=100_000)]
Connectivities = Annotated[list[Count], Distinct, Ascending]
Lengths = Annotated[list[Length], Distinct, Ascending]


class NetworkSettings(Settings):
    neurons: Count = Field(
        400, multiple_of=4, le=4000, description="N, a multiple of 4, since a state has four parts"
    )
    cycle_length: Count = Field(6, description="K, the patterns in each of the four memory cycles")
    redraw_inputs: bool = Field(
        False, description="whether G, the r inputs of each neuron, changes at every step"
    )

    @model_validator(mode="after")
    def _patterns_fit(self) -> Self:
        if self.neurons < 8 * self.cycle_length:
            raise ValueError(
                f"neurons must be at least 8 times cycle_length ({8 * self.cycle_length}), "
                f"not {self.neurons}"
            )
        return self


class SensorSettings(Settings):
    wrong_quadrant: NonNegative = Field(
        0, le=1, description="chance that a reading names another quadrant; at 0.75 it is blind"
    )
    delay: Natural = Field(0, le=1000, description="steps until a reading arrives")


class ChaseSettings(Settings):
    start_distance: Length = Field(20, description="d, from object to target (not in the paper)")
    capture_radius: Length = Field(2, description="coming this close captures (not in the paper)")
    steps: Steps = Field(600, description="steps before a chase is given up")
    trials: Count = Field(100, description="chases in each cell of a grid, spread over networks")
    sensor: SensorSettings = Field(
        SensorSettings(), description="How the object learns the target's quadrant"
    )

    @model_validator(mode="after")
    def _starts_free(self) -> Self:
        if self.capture_radius >= self.start_distance:
            raise ValueError(
                f"capture_radius must be below start_distance ({self.start_distance:g}), "
                f"not {self.capture_radius:g}"
            )
        return self


class GridSettings(Settings):
    connectivities: Connectivities = Field(
        list(range(1, 61)), description="values of r while searching, each below neurons"
    )
    step_lengths: Lengths = Field(
        [n / 100 for n in range(1, 101)], description="values of SL, the target's speed"
    )


class CoarseGridSettings(GridSettings):
    connectivities: Connectivities = Field(
        [4, 10, 16, 24, 30, 37, 44, 51, 57], description="values of r, spread evenly over the grid"
    )
    step_lengths: Lengths = Field(
        [n / 100 for n in range(5, 100, 10)], description="values of SL, spread likewise"
    )


class BasinSettings(Settings):
    samples: Count = Field(
        100_000,
        description="random states to follow: in the typical network, and spread over all",
    )
    periods: Count = Field(50, description="periods of K steps that a state has to converge")


class BifurcationSettings(Settings):
    transient: Natural = Field(100, description="periods of K steps left out at each r")
    periods: Count = Field(100, ge=2, description="periods whose overlap is kept")


class MotionSettings(Settings):
    connectivity: Count = Field(40, description="r of the chaotic motion")
    steps: Steps = Field(500, description="steps of each motion")
    trials: Count = Field(100, description="random initial states; the first is drawn")


class SampleSettings(Settings):
    connectivity: Count = Field(30, description="r while searching")
    step_length: Length = Field(0.2, description="SL of the target")


class StayingSettings(Settings):
    connectivities: Connectivities = Field([15, 50], description="values of r")
    steps: Count = Field(
        100_000,
        description="T, the steps of wandering: in the typical network, and spread over all",
    )


class ScanSettings(Settings):
    start_distances: Lengths = Field([10, 20, 30, 50, 100], description="values of d")
    capture_radii: Lengths = Field([0.5, 1, 2, 5], description="values of the capture radius")

    @model_validator(mode="after")
    def _starts_free(self) -> Self:
        if max(self.capture_radii) >= min(self.start_distances):
            raise ValueError(
                f"capture_radii must all be below the least of start_distances "
                f"({min(self.start_distances):g}), not {max(self.capture_radii):g}"
            )
        return self


class MeanSuccessSettings(Settings):
    """All that the mean success rate depends on."""

    network: NetworkSettings = Field(NetworkSettings(), description="Each network (Fig. 4)")
    networks: Count = Field(
        10, description="random networks in the ensemble; at most chase.trials are used"
    )
    chase: ChaseSettings = Field(ChaseSettings(), description="The rules of every chase")
    trajectories: Annotated[list[Trajectory], Distinct] = Field(
        list(TRAJECTORIES), description="the paper's targets to chase (Fig. 8)"
    )
    coarse_grid: CoarseGridSettings = Field(
        CoarseGridSettings(), description="The grid of the scan, the studies and experiments"
    )

    @property
    def ensemble_size(self) -> int:
        """The networks that are used: no more than the trials, since each needs one."""
        return min(self.networks, self.chase.trials)


class TrackingSettings(MeanSuccessSettings):
    basins: BasinSettings = Field(BasinSettings(), description="Basin volumes (Fig. 2)")
    bifurcation: BifurcationSettings = Field(
        BifurcationSettings(), description="The overlap at every r (Fig. 3)"
    )
    motions: MotionSettings = Field(MotionSettings(), description="Free motion (Figs. 5 and 6)")
    samples: SampleSettings = Field(SampleSettings(), description="Sample chases (Figs. 9 and 10)")
    grid: GridSettings = Field(GridSettings(), description="The success grid (Figs. 11 to 13)")
    connectivities_per_job: Count = Field(
        10, description="one job computes each block of this many values of r; changes no result"
    )
    staying: StayingSettings = Field(StayingSettings(), description="Staying times (Fig. 14)")
    scan: ScanSettings = Field(ScanSettings(), description="The scan of what the paper leaves out")
    targets: dict[Annotated[str, Field(min_length=1)], Path] = Field(
        {}, description="your own targets, each as name: a CSV file of x, y waypoints"
    )
    search_connectivities: Connectivities = Field(
        [30, 51],
        description="values of r at which chaos is compared with chance and with other searches; "
        "the main claim is judged at the first",
    )

    @model_validator(mode="after")
    def _connectivities_fit(self, info: ValidationInfo) -> Self:
        if info.context:  # a point of an experiment, which reads none of the paper's grids
            return self
        largest = {
            "grid.connectivities": max(self.grid.connectivities),
            "coarse_grid.connectivities": max(self.coarse_grid.connectivities),
            "staying.connectivities": max(self.staying.connectivities),
            "search_connectivities": max(self.search_connectivities),
            "motions.connectivity": self.motions.connectivity,
            "samples.connectivity": self.samples.connectivity,
        }
        for key, connectivity in largest.items():
            if connectivity >= self.network.neurons:
                raise ValueError(
                    f"{key} must be from 1 to {self.network.neurons - 1}, "
                    f"below network.neurons, not {connectivity}"
                )
        return self


Model = TypeVar("Model", bound=Settings)


def checked(model: type[Model], **arguments: Any) -> Model:
    """A public function's arguments, checked by the rules of the settings."""
    try:
        return model(**arguments)
    except ValidationError as error:
        raise InputError("; ".join(explained(error, model))) from None
