"""Tests that `paribus demo` works from a wheel that is installed away from the checkout."""

import json
import re
import subprocess
import sys
import sysconfig
import zipfile
from contextlib import closing

from playwright.sync_api import expect

from tests.support.needs import ROOT
from tests.support.sites import Site


def install(folder):
    """Build the wheel, and install only it in a new environment that borrows this one's dependencies."""
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True
    )
    (wheel,) = folder.glob("*.whl")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "venv"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "venv/bin/python"]
    subprocess.run([*pip, "install", "--quiet", "--no-deps", "--no-index", wheel], check=True)
    (packages,) = folder.glob("venv/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return wheel, packages


def test_the_demo_from_a_wheel(tmp_path, page):
    wheel, packages = install(tmp_path)
    with zipfile.ZipFile(wheel) as archive:
        assert {re.split("[/-]", name)[0] for name in archive.namelist()} == {"paribus"}

    with closing(Site(tmp_path / "site", command=[str(tmp_path / "venv/bin/paribus")])) as site:
        printed = site.serve(command="demo").log.read_text()
        assert str(packages) in printed
        assert "Warning" not in printed
        reply = site.get("/benchmarks/example-sql/board")
        assert [(row["rank"], row["correct"]) for row in reply["ranked"]] == [
            (1, 36),
            (2, 33),
            (2, 33),
            (4, 30),
            (5, 26),
        ]
        standings = {row["standing"] for row in reply["ranked"] + reply["unranked"]}
        assert standings == {"verified", "regraded", "self_reported", "other_revision", "unknown_revision"}

        examples = packages / "paribus/_site/examples/text-to-sql"
        offline = site.run(
            "score", examples / "2026-09", examples / "predictions/curlew-coder.json", "--json"
        )
        assert json.loads(offline).items() >= {"correct": 36, "revision": reply["fingerprint"]}.items()

        user, password = re.search(r"Sign in as (\S+) with the password (\S+)", printed).groups()
        page.goto(re.search(r"http://\S+", printed)[0])
        expect(page.locator("#verdict-mix svg text", has_text="Curlew")).to_have_count(1)
        page.get_by_role("link", name="Sign in").click()
        page.get_by_label("Username").fill(user)
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()

        site.close()
        assert password not in site.serve(command="demo").log.read_text()
        assert site.get("/benchmarks/example-sql/board") == reply
