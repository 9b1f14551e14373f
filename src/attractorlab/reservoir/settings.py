"""The settings of Carroll's reservoir."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, TypeAdapter, WrapValidator, model_validator

from attractorlab.caching.user_code import UserFunction
from attractorlab.checks.settings import (
    Ascending,
    Count,
    Distinct,
    Natural,
    NonNegative,
    Number,
    Positive,
    Settings,
    UserPath,
)
from attractorlab.reservoir.nodes import NODE_TYPES, node_type_for, used_parameters

MOST_NODES = 5000
Nodes = Annotated[Count, Field(ge=2, le=MOST_NODES)]


def usable_ridge(ridge: float) -> float:
    """δ, unless its square would vanish or overflow."""
    if not 1e-100 <= ridge <= 1e100:
        raise ValueError(f"must be above 0 (from 1e-100 to 1e100), not {ridge:g}")
    return ridge


def _file_or_function(value: Any, handler: Any) -> Any:
    """Validate a network's source, with one error in place of one for each type of the union."""
    if isinstance(value, str | Path) and str(value).lower().endswith(".npz"):
        return TypeAdapter(UserPath).validate_python(value)
    if isinstance(value, dict | UserFunction) or ":" in str(value):
        return UserFunction.model_validate(value)
    raise ValueError(f"must be FILE.npz or FILE.py:FUNCTION, not {value}")


NetworkSource = Annotated[Path | UserFunction, WrapValidator(_file_or_function)]


# Keys of NodeSettings that are a formula's parameters, and keywords that a parameter cannot share.
_NAMED = ("alpha", "beta", "gamma", "leak", "bias")
_TAKEN = {
    *("self", "cls", "A", "W", "node", "rate", "update", "time_constant", "sample_time"),
    *("substeps", "nodes", "seed", "candidate", "density", "spectral_bound", "spectral_radius"),
    *("input_scale", "channels"),
}


class NodeSettings(Settings):
    node: Literal["cubic", "sigmoid", "leaky", "tanh"] = Field(
        "cubic", description="Built-in node; tanh is the leaky echo state network"
    )
    rate: str | None = Field(
        None, description="Your own node: dr/dt over λ, as a formula in r and u = A r + W s"
    )
    update: str | None = Field(None, description="Your own node: r after each sample, likewise")
    parameters: dict[str, Number] = Field({}, description="Values of other names in your formula")
    alpha: Number = Field(-3, description="α of Eq. 1, which describes the cubic nodes")
    beta: Number = Field(1, description="β of Eq. 1")
    gamma: Number = Field(-1, description="γ of Eq. 1")
    time_constant: Positive = Field(7, description="λ of Eq. 1")
    sample_time: Positive = Field(0.1, description="Time for which each sample is held")
    substeps: Count | None = Field(
        None, description="RK4 steps a sample; null is 2 up to λ = 7, and more above or if stiff"
    )
    sigmoid_gain: Number = Field(0.35, description="α of Eq. 14, which describes the sigmoid nodes")
    leak: Positive | None = Field(
        None, description="Share of r that a sample replaces; null is 0.4 for tanh, 1 for leaky"
    )
    bias: Number | None = Field(None, description="Added to u; null is 0.1 for tanh, 0 for leaky")

    @model_validator(mode="after")
    def _describes_a_node(self) -> Self:
        if taken := _TAKEN & {*self.parameters}:
            raise ValueError(f"a parameter cannot be named {min(taken)}")
        if self.parameters and self.name != "formula":
            raise ValueError("parameters belong to a formula, but neither rate nor update is set")
        node_type_for(self.node, self.rate, self.update, self._values())
        return self

    @property
    def name(self) -> str:
        """What a legend calls the nodes."""
        return self.node if self.rate is None and self.update is None else "formula"

    @property
    def continuous(self) -> bool:
        """Whether the nodes have a rate, and so a time constant."""
        return node_type_for(self.node, self.rate, self.update, self._values()).continuous

    def used_keys(self, method: str = "cubic") -> set[str]:
        """The keys that these nodes read, or Eq. 14's for the method "sigmoid"."""
        if method == "sigmoid":
            return {"sigmoid_gain"}
        keys = {"node", "rate", "update"} | (self._values().keys() - self.parameters.keys())
        if self.name == "formula":
            keys.add("parameters")
        if self.name == "sigmoid":
            keys = keys - {"gain"} | {"sigmoid_gain"}
        if self.name in ("leaky", "tanh"):
            keys |= {"leak", "bias"}  # also while they are null
        if self.continuous:
            keys |= {"time_constant", "sample_time", "substeps"}
        return keys

    def _values(self) -> dict[str, float]:
        """The nodes' parameters. A formula may name the keys of the built-in nodes too."""
        offered = self.model_dump(include={*_NAMED}, exclude_none=True)
        formula = self.update if self.rate is None else self.rate
        if formula is None:
            offered["gain"] = self.sigmoid_gain
            return {
                name: offered[name] for name in NODE_TYPES[self.node].defaults if name in offered
            }
        offered |= self.parameters
        return {name: offered[name] for name in used_parameters(formula, offered)} | self.parameters

    def options(self, method: str = "cubic") -> dict[str, Any]:
        """The keywords of ``Reservoir``: Eq. 14's for the method "sigmoid", else these nodes'."""
        if method == "sigmoid":
            return {"node": method, "gain": self.sigmoid_gain}
        return self.model_dump(exclude={*_NAMED, "parameters", "sigmoid_gain"}) | self._values()


class ReadoutSettings(Settings):
    transient: Natural = Field(1000, description="Samples of each section that are not fitted")
    max_delay: Natural = Field(
        12, description="Largest τ; this many samples at the end are not fitted"
    )
    ridge: Annotated[Number, AfterValidator(usable_ridge)] = Field(1e-5, description="δ of Eq. 6")


class SelectionSettings(Settings):
    candidates: Count = Field(100, description="Random networks, of which the best is kept")
    density: Positive = Field(0.2, le=1, description="Share of A that is not zero")
    spectral_bound: Positive = Field(
        0.5, description="Largest size of the real parts of A's eigenvalues"
    )
    spectral_radius: NonNegative | None = Field(
        None, description="Largest size of A's eigenvalues; if set, it replaces spectral_bound"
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
    network: NetworkSource | None = Field(
        None,
        description="Your own A and W, with no selection: FILE.npz, which also sets M, "
        "or FILE.py:FUNCTION of (nodes, rng)",
    )
    dynamics: NodeSettings = Field(NodeSettings(), description="The nodes")
    readout: ReadoutSettings = Field(ReadoutSettings(), description="The fit (Eqs. 2 to 7)")
    selection: SelectionSettings = Field(
        SelectionSettings(), description="The choice of A and W (section IV)"
    )
    tuning: TuningSettings = Field(TuningSettings(), description="The sweep of λ (Fig. 4)")

    @model_validator(mode="after")
    def _take_size_from_file(self) -> Self:
        if isinstance(self.network, Path):
            from attractorlab.reservoir.user_networks import read_network  # it imports NumPy

            nodes = len(read_network(self.network, "W")[0])
            if not 2 <= nodes <= MOST_NODES:
                raise ValueError(f"{self.network} must have 2 to {MOST_NODES} nodes, not {nodes}")
            object.__setattr__(self, "nodes", nodes)  # frozen from here on
        return self

    @property
    def has_fixed_size(self) -> bool:
        """Whether the network comes from a file, so that M cannot be swept."""
        return isinstance(self.network, Path)

    def unread_keys(self) -> set[str]:
        """The keys, below ``reservoir``, that have no effect on the configured nodes."""
        unread = NodeSettings.model_fields.keys() - self.dynamics.used_keys()
        keys = {f"dynamics.{key}" for key in unread}
        if self.selection.spectral_radius is not None:
            keys.add("selection.spectral_bound")
        if not self.dynamics.continuous:
            keys |= {"selection.time_constant", "selection.substeps"}
        if self.network is not None:
            keys |= {f"selection.{key}" for key in SelectionSettings.model_fields}
        return keys | {"nodes"} if self.has_fixed_size else keys
