"""Whatever the network's pattern, the kernel's tables hold each link exactly once."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import attractorlab as al
from attractorlab.reservoir.driver import WIDEST, Driver


@given(st.integers(1, 40), st.sampled_from([0.3, 1, 3, 30]), st.integers(0, 100))
def test_any_pattern_gives_the_matrix_product(nodes, skew, seed):
    """Rows range from empty to full. Whole numbers make every order of adding exact."""
    random = np.random.default_rng(seed)
    linked = random.random((nodes, nodes)) < random.random((nodes, 1)) ** skew
    A, W = linked * random.integers(-9, 10, linked.shape), random.integers(-9, 10, nodes)
    gains = random.integers(1, 4, nodes)
    driver = Driver(al.Reservoir(A, W, update="gain*u", gain=gains).circuit, WIDEST, 1)
    state, samples = random.integers(-9, 10, (nodes, WIDEST)), random.integers(-9, 10, (WIDEST, 1))
    driver.state[:] = state
    expected = gains[:, None] * (A @ state + np.outer(W, samples))
    np.testing.assert_array_equal(driver.advance(samples)[0], expected)
    np.testing.assert_array_equal(driver.state, expected)


@pytest.mark.parametrize("nodes", [100, 200])
def test_few_slots_of_the_papers_networks_are_empty(nodes):
    reservoir = al.Reservoir.random(nodes)
    slots = 4 * (len(reservoir.circuit.tables.words) - nodes)
    assert 1 <= slots / np.count_nonzero(reservoir.A) < 1.05
