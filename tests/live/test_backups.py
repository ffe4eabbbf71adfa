"""Live tests of `paribus backup` and `paribus restore`, across databases and across releases."""

import json
import re
import shutil
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from urllib.parse import urlencode

import pytest

import paribus
from paribus.zstd import zstd
from tests.releases.stored import BACKUPS, api_replies
from tests.support.benchmarks import answers, numbered, write_benchmark
from tests.support.needs import ROOT
from tests.support.processes import run_paribus, wait_for
from tests.support.sites import Site

ITEMS = numbered(30)


def test_a_backup_taken_during_uploads_moves_to_postgresql_and_back(site, on_services, tmp_path):
    site.run("add-revision", write_benchmark(tmp_path / "v1", ITEMS))
    _, token = site.add_user("owner")
    site.serve()

    def backed_up_while_busy(source, name):
        source.wait_until_scored(
            source.upload(token, system=f'模型, "é" {name}', file=answers(ITEMS, 3) | {"101": "\0\udc80"})
        )
        stop = threading.Event()
        sent = []

        def keep_uploading():
            while not stop.wait(0.5):
                sent.append(
                    source.upload(token, system=f"{name} {len(sent)}", file=answers(ITEMS, len(sent) % 30))
                )

        with ThreadPoolExecutor(1) as pool:
            uploads = pool.submit(keep_uploading)
            wait_for(lambda: len(sent) > 2 and source.wait_until_scored(sent[2]), "some scores")
            before = list(sent)
            moment = datetime.now(UTC).isoformat()
            try:
                source.run("backup", tmp_path / name)
            finally:
                stop.set()
            uploads.result()
        assert len(sent) > len(before)
        return before, "/benchmarks/shop/board?" + urlencode({"at": moment})

    with closing(Site(tmp_path / "third")) as third:
        for source, target, name in [(site, on_services, "first.zip"), (on_services, third, "second.zip")]:
            accepted, dated_board_path = backed_up_while_busy(source, name)
            target.run("restore", tmp_path / name)
            target.serve()
            assert len(target.get(dated_board_path)["ranked"]) > 3
            assert target.get(dated_board_path) == source.get(dated_board_path)
            for (number,) in target.query("SELECT id FROM submissions_submission"):
                restored, original = (
                    compared_site.wait_until_scored(number)["evaluation"]
                    for compared_site in (target, source)
                )
                assert restored["correct"] == original["correct"]
                assert restored["metrics"] == original["metrics"]
            for path in (f"/submissions/{accepted[-1]}/file", "/submissions/1/file", "/evaluations/1"):
                assert target.request("GET", f"/api/v1{path}") == source.request("GET", f"/api/v1{path}")
            source.close()


@pytest.mark.parametrize("backup", sorted(BACKUPS.glob("*.zip")), ids=lambda path: path.stem)
def test_what_a_release_stored_opens_whole(any_site, backup):
    any_site.run("restore", backup)
    any_site.serve("--no-worker")
    expected = json.loads(backup.with_suffix(".json").read_text())
    actual = api_replies(any_site, expected)
    assert expected
    assert without_wording(without_new_fields(expected, actual)) == without_wording(expected)


def test_a_site_that_the_first_release_stored_scores_a_new_upload_of_each_kind(any_site):
    any_site.run("restore", BACKUPS / "0.1.0.zip")
    _, token = any_site.add_user("newcomer")
    any_site.serve()
    for slug, file in {
        "example-sql": "text-to-sql/predictions/skua-search.json",
        "example-fields": "fields/predictions/dunlin-14b.jsonl",
        "example-choice": "choice/predictions/wren-1b.jsonl",
        "example-judged": "judged/predictions/heron-70b.jsonl",
    }.items():
        path = ROOT / "examples" / file
        manifest = next(path.parents[1].glob("2026-09/benchmark.toml"), path.parents[1])
        status = any_site.wait_until_scored(any_site.upload(token, slug, revision="2026-09", file=path))
        assert status["standing"] == "verified"
        assert status["rank"] is not None
        assert status["evaluation"]["metrics"] == paribus.score(manifest, path)["metrics"]


def test_a_restored_upload_is_compressed_as_it_was_when_it_was_sent(site, tmp_path):
    site.run("add-revision", write_benchmark(tmp_path / "v1", ITEMS))
    _, token = site.add_user("owner")
    site.serve("--no-worker")
    large = tmp_path / "large.json"
    large.write_text(json.dumps(answers(ITEMS, 3)) + " " * 2**20)
    site.upload(token, file=large)
    site.upload(token, file=answers(ITEMS, 4))
    site.run("backup", tmp_path / "site.zip")

    locations_query = "SELECT location FROM benchmarks_storedfile ORDER BY location"
    with closing(Site(tmp_path / "restored")) as restored:
        restored.run("restore", tmp_path / "site.zip")
        assert restored.query(locations_query) == site.query(locations_query)
        [packed] = restored.home.rglob("*.zst")
        assert zstd.decompress(packed.read_bytes()) == large.read_bytes()


def without_wording(reply):
    """Keep only the numbers and dates of each row's reason, which is a sentence for people to read."""
    if isinstance(reply, list):
        return list(map(without_wording, reply))
    if not isinstance(reply, dict):
        return reply
    kept = {key: without_wording(value) for key, value in reply.items()}
    if "standing" in reply and "reason" in reply:
        kept["reason"] = sorted(re.findall(r"\d[\d-]*", reply["reason"]))
    return kept


def without_new_fields(old, new):
    """Return `new` without the fields that `old` lacks, since a later release may add fields to a reply."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: without_new_fields(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(without_new_fields, old, new))
    return new


def test_what_backup_and_restore_refuse(site, tmp_path):
    site.run("add-revision", write_benchmark(tmp_path / "v1", ITEMS))
    site.run("backup", good := tmp_path / "good.zip")
    assert good.stat().st_mode & 0o077 == 0
    (cut := tmp_path / "cut.zip").write_bytes(good.read_bytes()[:-100])
    with zipfile.ZipFile(later := tmp_path / "later.zip", "w") as archive:
        archive.writestr("backup.json", '{"format": 99, "paribus": "9.0"}')

    def refusal(*arguments):
        process = run_paribus(*arguments, env=site.env)
        assert process.returncode == 2, process.stderr
        assert process.stderr.count("\n") == 1, process.stderr
        return process.stderr

    assert "exists already" in refusal("backup", good)
    assert "not empty" in refusal("restore", good)
    next(site.home.glob("files/*/*")).write_text("damaged")
    partial = run_paribus("backup", tmp_path / "partial.zip", env=site.env)
    assert partial.returncode == 1
    assert "lacks 1 file" in partial.stderr

    site.env["PARIBUS_HOME"] = str(tmp_path / "new")
    assert "not a whole backup" in refusal("restore", cut)
    assert "Paribus 9.0" in refusal("restore", later)
    partial = run_paribus("restore", tmp_path / "partial.zip", env=site.env)
    assert "Restored 0" in partial.stdout
    assert "lacks 1 file" in partial.stderr


RENAMING = """
from django.db import migrations
from django.db.models import Value
from django.db.models.functions import Concat

def rename(apps, editor):
    apps.get_model("submissions", "System").objects.update(name=Concat("name", Value("!")))

class Migration(migrations.Migration):
    dependencies = [("submissions", "{}")]
    operations = [migrations.RunPython(rename)]
"""


def test_a_later_version_migrates_a_backups_rows_once(site, tmp_path):
    code = tmp_path / "later"
    for name in ("paribus", "apps", "static"):
        shutil.copytree(ROOT / name, code / name)
    folder = code / "apps/submissions/migrations"
    (folder / "9999_rename.py").write_text(RENAMING.format(max(folder.glob("0*.py")).stem))
    later = Site(tmp_path / "site-later", {"PYTHONPATH": str(code)})
    shutil.copytree(site.home, later.home)
    later.run("restore", BACKUPS / "0.1.0.zip")
    later.run("backup", tmp_path / "later.zip")
    assert {name.count("!") for (name,) in later.query("SELECT name FROM submissions_system")} == {1}
    refused = run_paribus("restore", tmp_path / "later.zip", env=site.env)
    assert refused.returncode == 2
    assert "a later version" in refused.stderr
