"""The settings of Carroll's reservoir."""

from typing import Annotated, Any

from pydantic import Field

from attractorlab.checks.settings import (
    Ascending,
    Count,
    Distinct,
    Natural,
    Number,
    Positive,
    Settings,
)

Nodes = Annotated[Count, Field(ge=2, le=5000)]


class NodeSettings(Settings):
    alpha: Number = Field(-3, description="α of Eq. 1, which describes the cubic nodes")
    beta: Number = Field(1, description="β of Eq. 1")
    gamma: Number = Field(-1, description="γ of Eq. 1")
    time_constant: Positive = Field(7, description="λ of Eq. 1")
    sample_time: Positive = Field(0.1, description="Time for which each sample is held")
    substeps: Count | None = Field(
        None, description="RK4 steps a sample; null is 2 up to λ = 7, and more above"
    )
    sigmoid_gain: Number = Field(0.35, description="α of Eq. 14, which describes the sigmoid nodes")

    def options(self, node: str) -> dict[str, Any]:
        """The keywords of ``Reservoir`` for "cubic" or "sigmoid" nodes."""
        if node == "sigmoid":
            return {"node": node, "gain": self.sigmoid_gain}
        return {"node": node, **self.model_dump(exclude={"sigmoid_gain"})}


class ReadoutSettings(Settings):
    transient: Natural = Field(1000, description="Samples of each section that are not fitted")
    max_delay: Natural = Field(
        12, description="Largest τ; this many samples at the end are not fitted"
    )
    ridge: Positive = Field(1e-5, ge=1e-100, description="δ of Eq. 6")


class SelectionSettings(Settings):
    candidates: Count = Field(100, description="Random networks, of which the best is kept")
    density: Positive = Field(0.2, le=1, description="Share of A that is not zero")
    spectral_bound: Positive = Field(
        0.5, description="Largest size of the real parts of A's eigenvalues"
    )
    input_scale: Positive = Field(0.5, description="W is uniform within ± this")
    flow: str = Field("B", description="Flow whose signal the candidates must fit")
    time_constant: Positive = Field(1, description="λ while selecting")
    substeps: Count | None = Field(1, description="RK4 steps a sample while selecting")


class TuningSettings(Settings):
    time_constants: Annotated[list[Positive], Distinct, Ascending] = Field(
        [n / 2 for n in range(1, 21)], description="Values of λ"
    )
    sections: Count = Field(8, description="Sections of each system that are fitted at each λ")


class ReservoirSettings(Settings):
    nodes: Nodes = Field(100, description="M, the number of nodes")
    dynamics: NodeSettings = Field(NodeSettings(), description="The nodes")
    readout: ReadoutSettings = Field(ReadoutSettings(), description="The fit (Eqs. 2 to 7)")
    selection: SelectionSettings = Field(
        SelectionSettings(), description="The choice of A and W (section IV)"
    )
    tuning: TuningSettings = Field(TuningSettings(), description="The sweep of λ (Fig. 4)")
