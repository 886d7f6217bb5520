import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """On matrices this small, threads only wait for each other, and for long on a busy machine."""
    with threadpool_limits(1):
        yield
