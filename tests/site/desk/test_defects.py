"""The defect ledger: reporting and reviewing defects, trying other gold, and exchanging records."""

import hashlib
import json

import pytest

from apps.benchmarks.models import Revision
from apps.defects.models import Defect
from apps.defects.records import import_records
from apps.defects.rules import ItemNameIndex, audit_sample
from apps.defects.services import report, review
from apps.desk.models import Trial
from apps.revalidation.lineage import invalidate
from paribus import Refusal
from tests.support.benchmarks import answers

RECORD = {
    "schema_version": "v5.defect-artifact.1",
    "id": "shop__a__b__issue-1",
    "benchmark_name": "shop",
    "scope": "task_specific",
    "task_names": ["shop__101"],
    "resolution": "found",
    "title": "An example",
    "summary": "Made up.",
    "canonical_source_url": "https://example.org/a/b/issues/1",
    "evidence_urls": ["https://example.org/a/b/issues/1"],
    "audit_level": "L1",
    "first_reported_at": "2026-01-01T00:00:00Z",
    "last_reviewed_at": "2026-01-02T00:00:00Z",
    "decision_note": "An example.",
}


@pytest.fixture
def revision(shop):
    return Revision.objects.get()


def confirmed(revision, *names):
    """Report a defect in the named items, confirm it, and return it."""
    return review(
        None, report(None, revision, title=f"On {names}", names=list(names)), confirmation="confirmed"
    )


def import_record(revision, record):
    return import_records(None, revision, [("r.json", json.dumps(record).encode())], None)


def test_an_audit_takes_every_item_up_to_20_and_otherwise_five_by_hash():
    names = [f"item {number}" for number in range(21)]
    assert audit_sample(names[:20], "seed") == names[:20]
    by_hash = {hashlib.sha256(f"seed{name}".encode()).hexdigest(): name for name in names}
    assert (
        audit_sample(names, "seed")
        == [by_hash[digest] for digest in sorted(by_hash)[:5]]
        != audit_sample(names, "other")
    )


def test_an_item_is_found_under_each_name_that_a_report_may_use():
    names = ItemNameIndex([("16", 3, "shop"), ("16", 8, "shop")])
    assert [names.positions(name) for name in ("16", "shop__16", "dev question 16")] == [[3, 8]] * 3
    assert [names.positions(name) for name in ("bank__16", "train question 16", "3")] == [[]] * 3


def test_a_user_reports_from_an_item_page_and_cannot_review(shop, outsider, read):
    link = read("/benchmarks/shop/items/2").link("a[href*='report']")
    assert outsider.page(link).text("#id_names") == "103"
    assert "Name the items" in outsider.fill(link, title="<b>Wrong</b>", scope="items").text()
    for _ in range(2):
        page = outsider.fill(link, title="<b>Wrong</b>", scope="items", names="103")
    assert (page.text("h1"), page.text("#state"), Defect.objects.count()) == (
        "<b>Wrong</b>",
        "Unconfirmed Not fixed",
        1,
    )
    assert "reported in this item: <b>Wrong</b>" in read("/benchmarks/shop/items/2").text()
    assert outsider.fill(page.path, confirmation="confirmed").status == 403


def test_what_a_review_is_refused_for(revision, shop, add_revision):
    defect = confirmed(revision, "101")
    other = confirmed(revision, "102")
    unrelated = add_revision([shop[0], *shop[2:]], revision="v2", released="2026-02-01")
    review(None, other, duplicate_of=defect)
    cases = [
        ({"resolution": "fixed"}, "Fixed needs evidence"),
        ({"resolution": "fixed", "fix_url": "https://example.org/a/b/issues/1"}, "closed thread"),
        ({"resolution": "fixed", "fixed_in": revision}, "not later than v1"),
        ({"resolution": "fixed", "fixed_in": unrelated}, "changes neither the prompt nor the gold of '101'"),
        ({"resolution": "fixed", "fixed_in": unrelated, "names": ["1O1"]}, "No earlier revision has"),
        ({"level": "L3"}, "needs a record of the run"),
        ({"scope": "benchmark"}, "names no items"),
        ({"sources": ["javascript:alert(1)"]}, "not an http or https address"),
        ({"duplicate_of": other}, "itself a duplicate"),
    ]
    for fields, cause in cases:
        with pytest.raises(Refusal, match=cause):
            review(None, defect, **fields)


def test_defects_and_items_are_counted_apart_and_scores_shown_without_them(
    revision, shop, owner, settle, read, add_revision
):
    for name, right in (("a", 8), ("b", 2)):
        owner.upload(answers(shop, right), system=name)
    first = confirmed(revision, "109", "shop__110")
    confirmed(revision, "110", "absent")
    confirmed(revision)
    review(None, confirmed(revision, "101"), duplicate_of=first)
    report(None, revision, title="Unconfirmed", names=["102"])
    add_revision(shop[:8], revision="v2", released="2026-02-01")
    review(None, first, resolution="fixed", fixed_in=Revision.objects.last())
    settle()
    assert read("/benchmarks/shop/defects", revision="v1").texts("#counts b") == ["3", "3", "1", "1"]
    assert read("/benchmarks/shop/defects", revision="v2").texts("#counts b") == ["2", "0", "1", "1"]
    invalidate(None, Revision.objects.last(), "A mistake.")
    assert "Fixed in v2, which is invalid" in read(first.get_absolute_url()).text("#state")
    rows = read("/benchmarks/shop/without-defects", revision="v1").rows("#remainder")
    assert [(row[0], row[1], row[3]) for row in rows] == [
        ("a owner", "100.00", "80.00"),
        ("b owner", "14.29", "20.00"),
    ]


def test_a_trial_counts_who_would_gain_and_lose_and_changes_no_score(
    revision, shop, owner, maintainer, settle, board
):
    for name, right in (("a", 1), ("b", 0), ("c", 0)):
        owner.upload(answers(shop, right), system=name)
    settle()
    before = board()
    path = f"/defects/{confirmed(revision, '101').pk}/try"
    broken, sound = (
        maintainer.fill(path, name="101", revision="v1", gold=sql).path for sql in ("SELECT x", "SELECT 'no'")
    )
    settle()
    assert "no such column: x" in maintainer.page(broken).text()
    assert maintainer.fill(f"{broken}/confirm").status == 400
    assert maintainer.page(sound).texts("#tally b") == ["3", "2", "1"]
    assert board() == before
    maintainer.fill(f"{sound}/confirm")
    assert f"Trial {Trial.objects.last().pk} ran" in Defect.objects.get(level="L3").run_record


def test_a_changed_record_updates_only_what_changed_in_it(revision):
    import_record(revision, RECORD)
    review(None, Defect.objects.get(), title="Ours", level="L2")
    closed = import_record(revision, RECORD | {"resolution": "fixed"})
    assert closed.counts["updated"] == 1
    assert "no link to a change" in closed.notes[0]
    assert Defect.objects.values_list("title", "level", "resolution").get() == ("Ours", "L2", "fixing")
    import_record(
        revision, RECORD | {"resolution": "fixed", "evidence_urls": ["https://example.org/a/b/pull/2"]}
    )
    assert Defect.objects.get().resolution == "fixed"


def test_one_bad_record_imports_nothing(revision):
    for bad, cause in (({"audit_level": "L9"}, "audit_level"), ({"task_names": []}, "Name the items")):
        with pytest.raises(Refusal, match=f"r.json: .*{cause}"):
            import_record(revision, [RECORD, RECORD | {"id": "another"} | bad])
    assert not Defect.objects.exists()


def test_an_export_can_be_imported_here_and_elsewhere(revision, shop, add_revision, api):
    confirmed(revision, "101")
    report(None, revision, title="Unconfirmed")
    exported = api("/benchmarks/shop/defects")
    assert exported[0].keys() >= RECORD.keys()
    assert import_record(revision, exported).counts == {"unchanged": 1}
    import_records(
        None, add_revision(shop, benchmark="twin"), [("r.json", json.dumps(exported).encode())], "shop"
    )
    assert api("/benchmarks/twin/defects") == exported
