from contextlib import ExitStack, closing
from functools import cache

import pytest
from hypothesis import HealthCheck, settings

from paribus.judging import endpoint
from tests.support.judges import StandIn
from tests.support.needs import shared_data
from tests.support.scratch import Scratch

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


@pytest.fixture(scope="session")
def scratch_servers():
    """Each is started when it is first asked for."""
    with ExitStack() as running:
        yield cache(lambda name: running.enter_context(closing(Scratch(name))))


@pytest.fixture(params=["postgresql", "mariadb", "mysql"])
def scratch(request, scratch_servers, monkeypatch):
    server = scratch_servers(request.param)
    monkeypatch.setenv(server.setting, server.url)
    return server
