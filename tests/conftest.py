import os
import signal

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")
# Parallel tests would otherwise each start a thread for every core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# A shell's background jobs ignore Ctrl-C, which some tests send.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    """The longest tests first, so that no core is left idle at the end."""
    longest = ("test_reruns.py", "test_install.py")
    items.sort(key=lambda item: item.path.name not in longest)


@pytest.fixture(scope="session")
def sprott_sections():
    """40 sections of 1,400 samples: more than one wide pass, and not a whole number of them."""
    import attractorlab as al

    return al.sprott("B", 40 * 1400).reshape(40, -1)
