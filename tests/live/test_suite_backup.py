"""A suite that the command adds survives a backup and a restore, with its permanent links."""

from contextlib import closing
from datetime import UTC, datetime
from urllib.parse import urlencode

from tests.support.benchmarks import answers, numbered, write_benchmark
from tests.support.sites import Site

ITEMS = numbered(10)
SUITE = """
suite = "both"
revision = "r1"
released = 2026-02-01
parts = [{ benchmark = "north", revision = "v1" }, { benchmark = "south", revision = "v1", weight = 3 }]
"""


def test_a_suite_survives_backup_and_restore(site, tmp_path):
    for slug in ("north", "south"):
        site.run("add-revision", write_benchmark(tmp_path / slug, ITEMS, benchmark=slug))
    (tmp_path / "suite.toml").write_text(SUITE)
    site.run("add-suite", tmp_path / "suite.toml")
    _, token = site.add_user("owner")
    site.serve()
    for slug, right in (("north", 2), ("south", 6)):
        site.wait_until_scored(site.upload(token, slug, file=answers(ITEMS, right)))
    path = "/suites/both/board?" + urlencode({"at": datetime.now(UTC).isoformat()})
    before = site.get(path)
    assert before["ranked"][0]["score"] == 50
    site.run("backup", tmp_path / "site.zip")

    with closing(Site(tmp_path / "restored")) as restored:
        restored.run("restore", tmp_path / "site.zip")
        assert "on the site already" in restored.run("add-suite", tmp_path / "suite.toml")
        restored.serve()
        assert restored.get(path) == before
