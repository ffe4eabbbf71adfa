"""Stored files go when nothing refers to them, and never before."""

import hashlib
import io
import json
import os
import shutil
from datetime import timedelta
from pathlib import Path

import pytest
from django.core.cache import cache
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from apps.benchmarks import storage
from apps.benchmarks.models import StoredFile
from apps.benchmarks.unused_files import collect_unused_files
from apps.desk.claims.kept_tables import forget_old_tables, keep_table
from apps.desk.drafts.creating import create_draft
from apps.desk.drafts.services import discard_draft, publish_draft
from apps.desk.models import ItemsUpload, KeptTable
from apps.desk.spreadsheets.uploads import forget_abandoned_uploads, keep_upload
from apps.submissions.models import Evaluation, Submission
from apps.submissions.uploads import UploadedFile
from paribus.errors import ServiceUnavailable
from tests.support.benchmarks import answers, items_with_gold, numbered, write_benchmark


def store(content=b"a phone number"):
    return storage.store(io.BytesIO(content))


def is_there(stored):
    has_row = StoredFile.objects.filter(pk=stored.pk).exists()
    assert default_storage.exists(stored.location) == has_row
    return has_row


def collect_once_holds_have_ended():
    cache.clear()
    collect_unused_files()


@pytest.fixture
def draft(maintainer, tmp_path):
    manifest = write_benchmark(tmp_path / "v1", numbered(3))
    return create_draft(maintainer.user, tmp_path, str(manifest.relative_to(tmp_path)))


def test_an_unused_file_is_erased_at_once_with_its_local_copy():
    stored = store()
    copy = storage.local_copy(stored).path
    assert storage.delete_if_unused(stored.sha256)
    assert not is_there(stored)
    assert not copy.exists()
    assert not storage.delete_if_unused(stored.sha256)


def test_files_of_revisions_uploads_and_spreadsheets_stay(shop, owner, maintainer):
    owner.upload(answers(shop, 3))
    keep_upload(maintainer.user, SimpleUploadedFile("quiz.csv", b"question,answer\nOne?,1\nTwo?,2\n"), None)
    used = list(StoredFile.objects.all())
    assert len(used) == 4
    unused = store()
    assert not any(storage.delete_if_unused(stored.sha256) for stored in used)
    collect_once_holds_have_ended()
    assert all(map(is_there, used))
    assert not is_there(unused)


def test_kept_tables_and_abandoned_spreadsheets_go_once_they_are_old(draft, add_plain, maintainer):
    benchmark = add_plain("text", items_with_gold("a"), benchmark="other").benchmark

    def upload(name):
        content = f"question,answer\n{name}?,1\nTwo?,2\n".encode()
        return keep_upload(maintainer.user, SimpleUploadedFile("quiz.csv", content), None)

    def table(name):
        return keep_table(maintainer.user, benchmark, UploadedFile("t.csv", name.encode()))

    old = [upload("Abandoned"), table("Old"), upload("Drafted")]
    old[-1].drafts.add(draft)
    for model in (ItemsUpload, KeptTable):
        model.objects.update(created_at=timezone.now() - timedelta(days=31))
    files = [row.file for row in (*old, upload("Recent"), table("Recent"))]
    forget_old_tables()
    forget_abandoned_uploads()
    collect_once_holds_have_ended()
    assert [is_there(file) for file in files] == [False, False, True, True, True]


def test_a_draft_can_be_published_after_a_collection(draft, maintainer, chunk_worker):
    collect_once_holds_have_ended()
    chunk_worker.drain()
    draft.job.refresh_from_db()
    assert publish_draft(maintainer.user, draft, None).revision.label == "v1"


def test_a_discarded_draft_loses_its_databases_and_keeps_its_page(draft, maintainer):
    [database] = StoredFile.objects.filter(pk__in=draft.databases.values())
    discard_draft(maintainer.user, draft)
    collect_once_holds_have_ended()
    assert not is_there(database)
    assert "discarded" in maintainer.page(draft.get_absolute_url()).text()


def test_a_file_that_was_just_stored_again_is_not_collected():
    stored = store()
    cache.clear()
    store()
    collect_unused_files()
    assert is_there(stored)


def test_an_upload_brings_back_the_bytes_that_a_removal_erased_under_it():
    stored = store(b"the same bytes")
    storage.delete_if_unused(stored.sha256)
    storage.keep_stored(stored.sha256, io.BytesIO(b"the same bytes"))
    assert is_there(stored)


def test_a_failed_request_leaves_a_file_that_another_has_stored_since():
    with storage.tracking_new_files() as new_files:
        only_mine = store(b"only mine")
        shared = store(b"shared")
    store(b"shared")
    storage.discard_new_files(new_files)
    assert (is_there(only_mine), is_there(shared)) == (False, True)


def test_a_file_that_could_not_be_deleted_is_collected_later(monkeypatch):
    stored = store()

    def fail(location):
        raise ConnectionError

    with monkeypatch.context() as patch:
        patch.setattr(default_storage, "delete", fail)
        with pytest.raises(ServiceUnavailable):
            storage.delete_if_unused(stored.sha256)
    collect_once_holds_have_ended()
    assert not is_there(stored)


def test_partial_files_go_and_whole_ones_of_an_unknown_database_stay(settings):
    def write(name, content, *, old=True):
        path = settings.FILES_FOLDER / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
        if old:
            os.utime(path, (0, 0))
        return path

    sha256 = hashlib.sha256(b"whole").hexdigest()
    kept = [write(f"{sha256[:2]}/{sha256}", b"whole"), write("partial/in-progress", b"wh", old=False)]
    gone = [write(f"{sha256[:2]}/{sha256}_a1B2c3D", b"wh"), write("partial/killed", b"wh")]
    collect_unused_files()
    assert [path for path in kept + gone if path.exists()] == kept


def test_a_write_that_fails_midway_leaves_nothing(settings):
    class Unreadable(io.BytesIO):
        def read(self, size=-1):
            if self.tell():
                raise OSError
            return super().read(size)

    shutil.rmtree(settings.FILES_FOLDER)
    with pytest.raises(ServiceUnavailable):
        storage.write_to_storage(Unreadable(bytes(200_000)), "0" * 64)
    assert [path for path in settings.FILES_FOLDER.rglob("*") if path.is_file()] == []


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"{")], ids=["lost", "cut"])
def test_a_bundle_whose_file_is_missing_gives_503(shop, owner, chunk_worker, damage):
    owner.upload(answers(shop, 3))
    chunk_worker.drain()
    damage(Path(default_storage.path(Submission.objects.get().file.location)))
    response = owner.api.get(f"/api/v1/evaluations/{Evaluation.objects.get().pk}/bundle.zip")
    assert response.status_code == 503
    assert "could not be read" in response.json()["detail"]


def test_a_large_upload_is_stored_compressed_and_comes_back_as_it_was_sent(shop, owner):
    content = json.dumps(
        {"101": "SELECT 1 -- " + "and so on " * 90_000, "102": "SELECT 2" + " " * 900_000}
    ).encode()
    number = owner.upload(content)
    stored = StoredFile.objects.get(sha256=hashlib.sha256(content).hexdigest())
    assert default_storage.size(stored.location) < stored.size / 100
    reply = owner.api.get(f"/api/v1/submissions/{number}/file")
    assert b"".join(reply.streaming_content) == content
    assert int(reply["Content-Length"]) == len(content)
    storage.check_available(stored)

    Path(default_storage.path(stored.location)).write_bytes(b"damaged")
    assert owner.api.get(f"/api/v1/submissions/{number}/file").status_code == 503
    owner.upload(content)
    storage.check_available(StoredFile.objects.get(pk=stored.pk))
