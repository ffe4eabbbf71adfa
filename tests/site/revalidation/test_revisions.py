"""Adding revisions, and what that does to the submissions that a site has."""

import shutil

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from apps.benchmarks.items.datasets import dataset_of
from apps.benchmarks.models import GoldRun, Revision
from apps.desk.publishing import publish
from apps.submissions.models import Evaluation
from paribus import Refusal
from paribus.benchmark.manifest import read_manifest
from paribus.loading.revision import load_revision
from tests.support.benchmarks import answers, numbered, write_benchmark


def standings(reply):
    return {row["system"]: (row["standing"], row["score"]) for row in reply["ranked"] + reply["unranked"]}


def test_adding_is_idempotent_and_what_is_stored_has_the_same_fingerprint(add_revision):
    items = numbered(3)
    items[0]["question"] = "NUL \0 and \ud800?"
    revision = add_revision(items)
    assert add_revision(items) == revision
    assert Revision.objects.count() == 1
    assert GoldRun.objects.count() == 1
    assert dataset_of(revision).fingerprint == revision.fingerprint
    with pytest.raises(TypeError, match="never changed"):
        revision.items.first().save()
    with pytest.raises(TypeError, match="never changed"):
        revision.items.update(name="other")


@pytest.mark.parametrize(
    ("count", "keys", "cause"),
    [
        (9, {}, "with other content"),
        (10, {"revision": "v2"}, "on the site already, as 'v1'"),
        (9, {"revision": "v2", "released": None}, "released is missing"),
        (9, {"revision": "v2", "gold": "hidden", "submissions_per_day": 1}, "gold of shop is public"),
    ],
)
def test_a_revision_that_cannot_be_added(shop, add_revision, count, keys, cause):
    with pytest.raises(Refusal, match=cause):
        add_revision(numbered(count), **keys)
    assert Revision.objects.count() == 1


def test_a_revision_no_longer_needs_the_files_it_came_from(tmp_path, owner, chunk_worker):
    items = [numbered(1)[0] | {"SQL": "SELECT count(*) FROM t"}]
    publish(load_revision(read_manifest(write_benchmark(tmp_path / "source", items))))
    shutil.rmtree(tmp_path / "source")
    number = owner.upload({"101": "SELECT 3"})
    chunk_worker.drain()
    assert owner.status(number)["evaluation"]["correct"] == 1


def test_corrected_gold_regrades_and_changed_prompts_unrank(shop, add_revision, owner, chunk_worker, board):
    owner.upload({str(position): item["SQL"] for position, item in enumerate(shop)}, system="before")
    chunk_worker.drain()
    corrected = [shop[0] | {"SQL": "SELECT 0"}, *shop[1:]][::-1]
    add_revision(corrected, revision="v2", released="2026-02-01")
    reworded = [
        item | {"question": f"New {position}?"} if position < 5 else item
        for position, item in enumerate(corrected)
    ]
    add_revision(reworded, revision="v3", released="2026-03-01")
    assert standings(board(revision="v2")) == {"before": ("blocked", None)}
    owner.upload(answers(shop, 4), system="after")
    chunk_worker.drain()

    assert standings(board(revision="v1")) == {"before": ("verified", 100), "after": ("verified", 40)}
    assert standings(board(revision="v2")) == {"before": ("regraded", 90), "after": ("regraded", 30)}
    assert standings(board()) == {"before": ("other_revision", 80), "after": ("other_revision", 60)}
    assert "on the 5 unchanged items: 4 correct" in board()["unranked"][0]["reason"]
    assert Evaluation.objects.count() == 6


def test_an_upload_is_not_scored_on_an_earlier_revision(shop, add_revision, owner, chunk_worker, board):
    owner.upload(answers(shop, 10))
    add_revision([shop[0] | {"SQL": "SELECT 0"}, *shop[1:]], revision="v0", released="2025-01-01")
    chunk_worker.drain()
    assert board()["revision"] == "v1"
    (row,) = board(revision="v0")["unranked"]
    assert row["standing"] == "blocked"
    assert row["score"] is None
    assert "not scored here" in row["reason"]


def test_a_corrected_release_date_reorders_the_revisions(shop, add_revision, owner, chunk_worker, board):
    add_revision(shop[1:], revision="v0", released="2062-01-01")
    owner.upload(answers(shop[1:], 9), revision="v0")
    add_revision(shop[1:], revision="v0", released="2026-01-01")
    chunk_worker.drain()
    assert board()["revision"] == "v1"
    assert standings(board()) == {"S": ("other_revision", 100)}


def test_a_file_is_partial_only_where_it_leaves_items_out(shop, add_revision, owner, chunk_worker, board):
    owner.upload(answers(shop[2:], 8))
    before = timezone.now().isoformat()
    add_revision(shop[2:], revision="v2", released="2026-02-01")
    chunk_worker.drain()
    assert [board(revision=label)["ranked"][0]["flags"] for label in ("v1", "v2")] == [["partial"], []]
    assert board(at=before)["revision"] == "v1"
    assert standings(board(revision="v2", at=before)) == {}


def test_adding_again_puts_back_a_file_that_storage_lost(shop, add_revision):
    location = Revision.objects.get().databases.get().file.location
    default_storage.delete(location)
    add_revision(shop)
    assert default_storage.exists(Revision.objects.get().databases.get().file.location)
