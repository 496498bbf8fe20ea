import pytest

from tests.cluster.services import Services


@pytest.fixture(scope="module")
def services():
    services = Services()
    yield services
    services.close()
