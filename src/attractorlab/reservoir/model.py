"""A reservoir: its network, its input weights and its node type."""

import math
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from attractorlab.checks.arrays import finite_array, whole_number
from attractorlab.checks.errors import InputError
from attractorlab.reservoir.driver import Circuit, compressed_rows
from attractorlab.reservoir.nodes import NODE_TYPES
from attractorlab.reservoir.trajectory import trajectory
from attractorlab.statistics.randomness import stream

# The longest RK4 step, in units of 1/λ, that is stable for normalised signals with room to spare.
_STABLE_STEP = 0.35


class Reservoir:
    """Carroll's reservoir (2018), with matrix ``A`` (node, node) and input weights ``W`` (node).

    ``node`` is "cubic" (Eq. 1), "sigmoid" (Eq. 14) or "leaky", and ``parameters`` replace that
    type's defaults. Cubic nodes hold each sample for ``sample_time`` and are integrated in
    ``substeps`` RK4 steps. The paper's single step diverges, so the default is 2 up to
    ``time_constant`` (λ) 7 and more above. It never depends on the signal.
    """

    def __init__(
        self,
        A: ArrayLike,
        W: ArrayLike,
        node: str = "cubic",
        *,
        time_constant: float = 7.0,
        sample_time: float = 0.1,
        substeps: int | None = None,
        **parameters: ArrayLike,
    ) -> None:
        self.A = finite_array(A, "A", "row", "column").copy()
        self.W = finite_array(W, "W", "node").copy()
        self.A.flags.writeable = self.W.flags.writeable = False
        if self.A.shape != (self.nodes, self.nodes):
            raise InputError(f"A must be {self.nodes} × {self.nodes} like W, not {self.A.shape}")
        if node not in NODE_TYPES:
            raise InputError(f"node must be one of {', '.join(NODE_TYPES)}, not {node!r}")
        defaults = NODE_TYPES[node].defaults
        if unknown := parameters.keys() - defaults.keys():
            raise InputError(f"{node} nodes take {', '.join(defaults)}, not {min(unknown)}")
        for name, value in (("time_constant", time_constant), ("sample_time", sample_time)):
            if finite_array(value, name) <= 0:
                raise InputError(f"{name} must be above 0, not {value}")
        if substeps is None:
            substeps = max(2, math.ceil(time_constant * sample_time / _STABLE_STEP - 1e-9))
        self.node, self.time_constant, self.sample_time = node, time_constant, sample_time
        self.substeps = whole_number(substeps, "substeps", 1)
        self.parameters = {
            name: self._for_each_node(value, name)
            for name, value in (defaults | parameters).items()
        }

    def _for_each_node(self, value: Any, name: str) -> NDArray[np.float64]:
        values = finite_array(np.atleast_1d(value), name, "node")
        if len(values) not in (1, self.nodes):
            raise InputError(f"{name} must be one number or {self.nodes}, not {len(values)}")
        return np.resize(values, self.nodes)

    @classmethod
    def random(
        cls,
        nodes: int = 100,
        seed: int = 0,
        *,
        candidate: int = 0,
        density: float = 0.2,
        spectral_bound: float = 0.5,
        input_scale: float = 0.5,
        **options: Any,
    ) -> "Reservoir":
        """Draw A and W as in the paper's section IV. ``options`` go to the constructor.

        A share ``density`` of A is uniform in ±1, and every node takes input from another. A is
        scaled so that its eigenvalues' real parts reach ``spectral_bound`` in size.
        """
        nodes = whole_number(nodes, "nodes", 2)
        if not 0 < density <= 1:
            raise InputError(f"density must be above 0 and at most 1, not {density}")
        random = stream(seed, "reservoir", nodes, candidate)
        reach = 0.0
        while reach < 1e-3:  # in a tiny network, all the eigenvalues can be imaginary
            rank = random.random((nodes, nodes))
            every = np.arange(nodes)
            rank[every, (every + random.integers(1, nodes, nodes)) % nodes] = -1
            links = max(nodes, round(density * nodes**2))
            linked = rank <= np.partition(rank, links - 1, axis=None)[links - 1]
            A = np.where(linked, random.uniform(-1, 1, rank.shape), 0)
            reach = np.abs(np.linalg.eigvals(A).real).max()
        W = random.uniform(-input_scale, input_scale, nodes)
        return cls(A * (spectral_bound / reach), W, **options)

    @property
    def nodes(self) -> int:
        return len(self.W)

    @property
    def circuit(self) -> Circuit:
        """What a Driver takes."""
        node_type = NODE_TYPES[self.node]
        return Circuit(
            node_type,
            np.column_stack(list(self.parameters.values())),
            *compressed_rows(self.A),
            self.W.copy(),
            self.substeps if node_type.continuous else 0,
            self.time_constant * self.sample_time / self.substeps,
        )

    def run(self, signal: ArrayLike) -> NDArray[np.float64]:
        """The states (time, node), from rest; row t is the state after sample t.

        The signal is taken as given, without normalising. A run that diverges is an InputError.
        """
        circuit = self.circuit
        states = trajectory(circuit, finite_array(signal, "signal", "time"))
        if circuit.diverged(states[-1]):
            raise self.divergence("the signal")
        return states

    def divergence(self, culprit: str) -> InputError:
        """The error for a run that blew up."""
        if NODE_TYPES[self.node].continuous:
            cure = f"use more than {self.substeps} substeps, or a smaller input"
        else:
            cure = "its network is unstable"
        return InputError(f"the reservoir of {self.node} nodes diverged on {culprit}: {cure}")

    def to_dataset(self) -> xr.Dataset:
        """A and W, which ``Reservoir(dataset.A, dataset.W)`` takes back."""
        return xr.Dataset(
            {
                "A": (("node", "source"), self.A, {"long_name": "network matrix"}),
                "W": ("node", self.W, {"long_name": "input weight"}),
            }
        )

    def __repr__(self) -> str:
        return f"<Reservoir of {self.nodes} {self.node} nodes>"
