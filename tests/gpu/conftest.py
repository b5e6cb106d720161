import pytest

from tests.cli.conftest import embedalign, files  # noqa: F401
from tests.gpu.simulator import simulated_gpu


@pytest.fixture
def gpu():
    with simulated_gpu() as simulated:
        yield simulated
