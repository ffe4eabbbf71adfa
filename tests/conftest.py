import pytest
from hypothesis import HealthCheck, settings

from tests.support.needs import shared_data

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_home(tmp_path_factory, monkeypatch):
    """Each test has its own cache and slots."""
    monkeypatch.setenv("PARIBUS_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture(scope="session")
def bird():
    return shared_data("bird")
