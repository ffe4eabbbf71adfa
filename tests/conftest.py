from contextlib import closing

import pytest
from hypothesis import HealthCheck, settings

from paribus.judging import endpoint
from tests.support.judges import StandIn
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


@pytest.fixture
def judge(monkeypatch):
    with closing(StandIn()) as server:
        monkeypatch.setenv("PARIBUS_JUDGE_URL", server.url)
        monkeypatch.setenv("PARIBUS_JUDGE_KEY", "the-key")
        monkeypatch.setenv("PARIBUS_JUDGE_TIMEOUT", "2")
        monkeypatch.setattr(endpoint, "FIRST_PAUSE_SECONDS", 0)
        yield server
