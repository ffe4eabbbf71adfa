"""A real site on a small tmpfs that fills, mounted in a namespace that only its processes see."""

import json
import random
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from tests.support.benchmarks import answers, numbered, write_benchmark
from tests.support.needs import need, program
from tests.support.processes import PARIBUS
from tests.support.sites import Site

ITEMS = numbered(600)
FIELDS = {"system": "Large", "revision": "v1", "track": "single-call"}


@pytest.fixture
def site_on_small_disk(tmp_path, migrated_home):
    """A site whose folder `small` has 16 MB. This process sees that folder as the site's `disk`."""
    small = tmp_path / "small"
    small.mkdir()
    script = 'mount -t tmpfs -o size=16m,mode=700 tmpfs "$0" && echo mounted && exec cat'
    command = [program("unshare"), "--map-root-user", "--mount", "sh", "-c", script, small]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        need(holder.stdout.readline(), "the right to mount a tmpfs")
        enter = [program("nsenter"), f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        with closing(Site(tmp_path / "site", command=[*enter, *PARIBUS])) as site:
            site.small = small
            site.disk = Path(f"/proc/{holder.pid}/root{small}")
            shutil.copytree(migrated_home, site.home)
            yield site


def start(site, setting):
    """Put what a setting names on the small disk, start the site with a benchmark, and return a token."""
    if setting != "PARIBUS_HOME":
        site.env[setting] = str(site.small)
    site.run("add-revision", write_benchmark(site.folder / "v1", ITEMS))
    if setting == "PARIBUS_HOME":
        shutil.copytree(site.home, site.disk, dirs_exist_ok=True, ignore=shutil.ignore_patterns("cache.*"))
        site.env[setting] = str(site.small)
    _, token = site.add_user("owner")
    site.serve("--no-worker")
    return token


def file_that_compresses_to(size):
    """Return predictions of random digits, which compress to half."""
    digits = random.Random(0)
    bytes_for_each = int(size / len(ITEMS))
    return json.dumps(
        {item["question_id"]: f"SELECT '{digits.randbytes(bytes_for_each).hex()}'" for item in ITEMS}
    )


def check_refusal_leaves_nothing(site, token, content):
    file = site.folder / "large.json"
    file.write_text(content)
    free_before = shutil.disk_usage(site.disk).free
    status, reply = site.post_upload(token, "shop", file=file, **FIELDS)
    assert status == 503, reply
    assert "The site's disk is full" in reply["detail"]
    assert shutil.disk_usage(site.disk).free >= free_before - 100_000
    number = site.upload(token, file=answers(ITEMS, 2))
    site.worker()
    assert site.wait_until_scored(number)["evaluation"]["correct"] == 2


@pytest.mark.parametrize("setting", ["PARIBUS_FILES", "TMPDIR"])
def test_a_file_that_does_not_fit(site_on_small_disk, setting):
    site = site_on_small_disk
    token = start(site, setting)
    content = file_that_compresses_to(18_000_000)
    if setting == "TMPDIR":
        form = encode_multipart(BOUNDARY, {"file": SimpleUploadedFile("p.json", content.encode())})
        status, page = site.request(
            "POST", "/benchmarks/shop/upload", form, {"Content-Type": MULTIPART_CONTENT}
        )
        assert (status, b"disk is full" in page) == (503, True)
    check_refusal_leaves_nothing(site, token, content)


def test_a_file_that_fits_while_its_answers_do_not(site_on_small_disk):
    site = site_on_small_disk
    token = start(site, "PARIBUS_HOME")
    # The file and its answers each take that much.
    check_refusal_leaves_nothing(
        site, token, file_that_compresses_to(0.65 * shutil.disk_usage(site.disk).free)
    )
