"""A reservoir: its network, its input weights and its node type."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from attractorlab.checks.arrays import finite_array, whole_number
from attractorlab.checks.errors import DivergenceError, InputError
from attractorlab.compiled.threads import one_blas_thread
from attractorlab.reservoir.driver import Circuit, accurate_substeps, trajectory
from attractorlab.reservoir.nodes import NODE_TYPES, node_term, node_type_for
from attractorlab.statistics.randomness import stream

if TYPE_CHECKING:
    import xarray as xr

# The longest RK4 step, in units of 1/λ, that is stable for normalised signals with room to spare.
_STABLE_STEP = 0.35
_MOST_SUBSTEPS = 10_000
# The attributes that only nodes with a rate read.
_TIMING = ("time_constant", "sample_time", "substeps")


def with_channels(values: ArrayLike, name: str, *dimensions: str) -> NDArray[np.float64]:
    """A finite array of ``dimensions``, and a last one of channels if there are several."""
    try:
        has_channels = np.ndim(values) == len(dimensions) + 1
    except ValueError:  # rows of different lengths
        has_channels = False
    if not has_channels:
        return finite_array(values, name, *dimensions)
    array = finite_array(values, name, *dimensions, "channel")
    return array[..., 0] if array.shape[-1] == 1 else array


def _dense(values: Any) -> Any:
    """Sparse arrays are told by their methods, since SciPy is slow to import."""
    return values.toarray() if hasattr(values, "toarray") else values


def _read_only_matrix(A: Any) -> Any:
    """A copy of A, which stays sparse if it is."""
    if not hasattr(A, "tocsr"):
        matrix = finite_array(A, "A", "row", "column").copy()
        matrix.flags.writeable = False
        return matrix
    from scipy.sparse import csr_array

    matrix = csr_array(A, copy=True)
    matrix.sum_duplicates()
    if matrix.dtype.kind == "c" or not np.isfinite(matrix.data).all():
        raise InputError("A must hold real, finite numbers")
    matrix = matrix.astype(np.float64)
    matrix.data.flags.writeable = False
    return matrix


class Reservoir:
    """A network of nodes that a signal drives, as in Carroll (2018).

    Parameters
    ----------
    A : array or SciPy sparse matrix (node, node)
        ``A[i, j]`` is the weight of the link from node j to node i. ReservoirPy calls it W.
    W : array (node) or (node, channel)
        The input weights, which ReservoirPy calls Win.
    node : {"cubic", "sigmoid", "leaky", "tanh"}
        A built-in node: Carroll's Eqs. 1 and 14, and echo state nodes with a softsign or tanh.
    rate, update : str, optional
        A node of your own, as a formula in its state ``r`` and its drive ``u`` = A r + W s.
        dr/dt is λ times ``rate``; ``update`` is the state after each sample.
    time_constant, sample_time : float
        λ, and the time for which each sample is held. They apply to rates alone.
    substeps : int, optional
        RK4 steps a sample. The paper's single step diverges, so the default is 2 up to λ = 7 and
        more above, or for a ``rate`` that is too stiff for that. It never depends on the signal.
    **parameters : float or array (node)
        The values of the other names in the formula.

    Examples
    --------
    >>> reservoir = Reservoir([[0.0]], [1.0], update="keep*r + u", keep=0.5)
    >>> reservoir.run([1, 0, 0])[:, 0].tolist()
    [1.0, 0.5, 0.25]
    """

    _circuit: Circuit | None = None

    def __init__(
        self,
        A: ArrayLike,
        W: ArrayLike,
        node: str = "cubic",
        *,
        rate: str | None = None,
        update: str | None = None,
        time_constant: float = 7.0,
        sample_time: float = 0.1,
        substeps: int | None = None,
        **parameters: ArrayLike,
    ) -> None:
        self.A = _read_only_matrix(A)
        self.W = with_channels(_dense(W), "W", "node").copy()
        self.W.flags.writeable = False
        if self.A.shape != (self.nodes, self.nodes):
            raise InputError(
                f"A must be {self.nodes} × {self.nodes}, since W has the shape {self.W.shape}, "
                f"not {self.A.shape}"
            )
        self.node_type = node_type_for(node, rate, update, parameters)
        for name, value in (("time_constant", time_constant), ("sample_time", sample_time)):
            if finite_array(value, name) <= 0:
                raise InputError(f"{name} must be above 0, not {value}")
        may_be_stiff = substeps is None and rate is not None
        if substeps is None:
            needed = min(time_constant * sample_time / _STABLE_STEP, _MOST_SUBSTEPS + 1)
            substeps = max(2, math.ceil(needed - 1e-9))
        self.node = node if rate is None and update is None else repr(self.node_type.formula)
        self.time_constant, self.sample_time = time_constant, sample_time
        self.substeps = whole_number(substeps, "substeps", 1)
        if self.substeps > _MOST_SUBSTEPS and self.node_type.continuous:
            raise InputError(
                f"a sample cannot take more than {_MOST_SUBSTEPS:,} steps of RK4: "
                "lower time_constant, sample_time or substeps"
            )
        self.parameters = {
            name: self._for_each_node(value, name)
            for name, value in (self.node_type.defaults | parameters).items()
        }
        if may_be_stiff:
            self.substeps = accurate_substeps(self.circuit)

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
        spectral_radius: float | None = None,
        input_scale: float = 0.5,
        channels: int = 1,
        **options: Any,
    ) -> "Reservoir":
        """Draw A and W as in the paper's section IV.

        Parameters
        ----------
        nodes : int
        seed, candidate : int
            Each pair draws another network.
        density : float
            The share of A that is uniform in ±1. Every node takes input from another.
        spectral_bound : float
            A is scaled so that its eigenvalues' real parts reach this in size.
        spectral_radius : float, optional
            If given, A is scaled so that the eigenvalues themselves reach this instead.
        input_scale : float
            W is uniform within ± this.
        channels : int
            How many inputs there are, each with a column of W.
        **options
            The constructor's keywords, which describe the nodes.

        Returns
        -------
        Reservoir

        Examples
        --------
        >>> Reservoir.random(50, node="tanh", spectral_radius=0.9)
        <Reservoir of 50 tanh nodes>
        """
        nodes = whole_number(nodes, "nodes", 2)
        channels = whole_number(channels, "channels", 1)
        if not 0 < finite_array(density, "density") <= 1:
            raise InputError(f"density must be above 0 and at most 1, not {density}")
        sizes = {"spectral_bound": spectral_bound, "spectral_radius": spectral_radius}
        for name, size in (sizes | {"input_scale": input_scale}).items():
            if size is not None and finite_array(size, name) < 0:
                raise InputError(f"{name} must be 0 or more, not {size}")
        random = stream(seed, "reservoir", nodes, candidate)
        largest_real_part = 0.0
        while largest_real_part < 1e-3:  # a tiny network's eigenvalues can all be imaginary
            # The links of least priority are made, and among them one into each node.
            priority = random.random((nodes, nodes))
            rows = np.arange(nodes)
            priority[rows, (rows + random.integers(1, nodes, nodes)) % nodes] = -1
            links = max(nodes, round(density * nodes**2))
            linked = priority <= np.partition(priority, links - 1, axis=None)[links - 1]
            A = np.where(linked, random.uniform(-1, 1, priority.shape), 0)
            with one_blas_thread():
                eigenvalues = np.linalg.eigvals(A)
            largest_real_part = np.abs(eigenvalues.real).max()
        W = random.uniform(-input_scale, input_scale, (nodes, channels))
        if spectral_radius is None:
            return cls(A * (spectral_bound / largest_real_part), W, **options)
        return cls(A * (spectral_radius / np.abs(eigenvalues).max()), W, **options)

    @property
    def nodes(self) -> int:
        """The number of nodes, M."""
        return len(self.W)

    @property
    def channels(self) -> int:
        """The number of inputs."""
        return self.W.size // self.nodes

    @property
    def circuit(self) -> Circuit:
        """The reservoir as the compiled code takes it, kept for as long as nothing changes.

        :meta private:
        """
        W = self.W.reshape(self.nodes, -1)
        parameters = np.reshape([*self.parameters.values()], (-1, self.nodes))
        step = self.time_constant * self.sample_time / self.substeps
        circuit = self._circuit
        if (
            circuit is None
            or (circuit.substeps, circuit.step) != (self.substeps, step)
            or not np.array_equal(circuit.W, W)
            or not np.array_equal(circuit.parameters, parameters)
            or (circuit.A != self.A).sum()
        ):
            term = node_term(self.node_type.formula, self.parameters)
            network = (self.A.copy(), W.copy())
            circuit = Circuit(self.node_type, term, *network, parameters, self.substeps, step)
            self._circuit = circuit
        return circuit

    def checked_input(self, values: ArrayLike, name: str, *dimensions: str) -> NDArray[np.float64]:
        """A finite array of ``dimensions`` with this reservoir's channels, or an InputError.

        :meta private:
        """
        array = with_channels(values, name, *dimensions)
        if array.shape[len(dimensions) :] != self.W.shape[1:]:
            layout = ", ".join([*dimensions, *map(str, self.W.shape[1:])])
            raise InputError(
                f"{name} must be an array ({layout}), since W has {self.channels} input "
                f"channel(s), not of shape {array.shape}"
            )
        return array

    def run(self, signal: ArrayLike, start: ArrayLike | None = None) -> NDArray[np.float64]:
        """Drive the reservoir with a signal. The reservoir keeps no state between runs.

        Parameters
        ----------
        signal : array (time) or (time, channel)
            Taken as given, without normalising.
        start : array (node), optional
            The state before the first sample; by default 0. Give a run's last row to go on with it.

        Returns
        -------
        array (time, node)
            Row t is the state after sample t.

        Raises
        ------
        InputError
            If the run diverges.

        Examples
        --------
        >>> reservoir = Reservoir([[0.0]], [[1.0, -1.0]], update="r/2 + u")
        >>> reservoir.run([[3, 1], [0, 0]], start=[4]).tolist()
        [[4.0], [2.0]]
        """
        samples = self.checked_input(signal, "signal", "time")
        state: Any = 0 if start is None else start
        if np.shape(state) == (1, self.nodes):  # as a slice of the states is
            state = np.ravel(state)
        states = trajectory(self.circuit, samples, self._for_each_node(state, "start"))
        if states is None:
            raise self.divergence("the signal")
        return states

    def divergence(self, culprit: str) -> DivergenceError:
        """The error for a run that blew up.

        :meta private:
        """
        cure = "use a smaller A or input"
        if self.node_type.continuous:
            cure = f"use more than {self.substeps} substeps, or a smaller A or input"
        if self.node not in NODE_TYPES:
            cure += ", and check that the formula is stable and defined for every r and u"
        return DivergenceError(f"the reservoir of {self.node} nodes diverged on {culprit}: {cure}")

    def to_dataset(self) -> "xr.Dataset":
        """The whole reservoir, to be saved as netCDF and taken back by ``from_dataset``.

        Returns
        -------
        xarray.Dataset
            ``A``, ``W`` and each parameter as variables, and the node type in the attributes.

        Examples
        --------
        >>> Reservoir.from_dataset(Reservoir.random(5, node="tanh").to_dataset())
        <Reservoir of 5 tanh nodes>
        """
        import xarray as xr  # slow to import, and only this needs it

        attributes: dict[str, Any] = {"node": self.node}
        if self.node not in NODE_TYPES:
            kind = "rate" if self.node_type.continuous else "update"
            attributes = {kind: self.node_type.formula, "parameters": " ".join(self.parameters)}
        if self.node_type.continuous:
            attributes |= {name: getattr(self, name) for name in _TIMING}
        variables = {
            "A": (("node", "source"), _dense(self.A), {"long_name": "network matrix"}),
            "W": (("node", "input")[: self.W.ndim], self.W, {"long_name": "input weight"}),
            **{name: ("node", values, {}) for name, values in self.parameters.items()},
        }
        return xr.Dataset(variables, attrs=attributes)

    @classmethod
    def from_dataset(cls, dataset: "xr.Dataset") -> "Reservoir":
        """The inverse of ``to_dataset``.

        Parameters
        ----------
        dataset : xarray.Dataset
            As ``to_dataset`` gives it.

        Returns
        -------
        Reservoir
        """
        keywords = ("node", "rate", "update", *_TIMING)
        options = {name: dataset.attrs[name] for name in keywords if name in dataset.attrs}
        if not options.keys() & {"node", "rate", "update"}:
            raise InputError(
                "the dataset does not say what its nodes are: use Reservoir(dataset.A, dataset.W)"
            )
        if options.get("node") in NODE_TYPES:
            names = list(NODE_TYPES[options["node"]].defaults)
        else:
            names = dataset.attrs.get("parameters", "").split()
        if missing := [name for name in ("A", "W", *names) if name not in dataset]:
            raise InputError(f"the dataset has no variable {missing[0]}")
        options |= {name: dataset[name].values for name in names}
        return cls(dataset["A"].values, dataset["W"].values, **options)

    def __repr__(self) -> str:
        return f"<Reservoir of {self.nodes} {self.node} nodes>"
