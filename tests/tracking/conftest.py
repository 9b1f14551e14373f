import pytest

from attractorlab.tracking.network import CycleNetwork


@pytest.fixture(scope="session")
def network():
    return CycleNetwork.random(seed=0)
