import shutil
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.needs import program
from tests.support.servers import PostgreSQL, Redis
from tests.support.sites import Site


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory):
    """Migrating takes seconds, so it is done once for each kind of database."""
    site = Site(tmp_path_factory.mktemp("migrated"))
    site.run("manage", "migrate")
    return site.home


@pytest.fixture(scope="session")
def migrated_server(tmp_path_factory):
    with closing(PostgreSQL()) as server:
        Site(tmp_path_factory.mktemp("migrated"), {"DATABASE_URL": server.url}).run("manage", "migrate")
        server.stop()
        yield server


@pytest.fixture
def site(tmp_path, migrated_home):
    with closing(Site(tmp_path / "site")) as own:
        shutil.copytree(migrated_home, own.home)
        yield own


@pytest.fixture
def postgresql(migrated_server):
    with closing(PostgreSQL(migrated_server)) as server:
        yield server


@pytest.fixture
def redis(tmp_path):
    with closing(Redis(tmp_path)) as server:
        yield server


@pytest.fixture
def on_services(tmp_path, postgresql, redis):
    env = {"DATABASE_URL": postgresql.url, "REDIS_URL": redis.url, "PARIBUS_FILES": str(tmp_path / "volume")}
    with closing(Site(tmp_path / "on-services", env)) as own:
        yield own


@pytest.fixture(params=["site", "on_services"], ids=["embedded", "postgresql-redis"])
def any_site(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def chromium():
    path = program("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=90_000)
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=path)) as browser,
    ):
        yield browser


@pytest.fixture
def page(chromium):
    """Fails its test on any error in the console, a breach of the content security policy among them."""
    page, errors = chromium.new_page(), []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on(
        "console",
        lambda line: line.type == "error" and "status of 400" not in line.text and errors.append(line.text),
    )
    yield page
    assert errors == []
