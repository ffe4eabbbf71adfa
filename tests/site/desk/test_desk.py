"""Exclusions, tables of claims, maintainers, the audit log and the admin."""

from datetime import date

import pytest
from django.apps import apps
from django.test import Client
from django.utils import timezone

from apps.audit.models import AuditEntry
from apps.benchmarks.models import Benchmark, GoldRun, Revision
from apps.defects.services import report
from apps.desk.claims.services import import_claims
from apps.desk.claims.table import read_claims
from apps.submissions.models import Evaluation, Exclusion, Submission
from apps.submissions.uploads import UploadedFile
from paribus import Refusal
from tests.support.benchmarks import answers
from tests.support.site.crawling import all_paths

DESK = "/benchmarks/shop/desk"


def standings(reply):
    return [(row["system"], row["standing"]) for row in reply["ranked"] + reply["unranked"]]


def test_an_excluded_system_stays_so_until_it_is_lifted(shop, owner, maintainer, settle, board):
    number = owner.upload(answers(shop, 9))
    settle()
    cited = timezone.now().isoformat()
    maintainer.fill(
        f"{DESK}/exclude", submission=number, whole_system="on", reason="Helped to build the items."
    )
    maintainer.fill(f"{DESK}/exclude", name="Closed", reason="Its weights were never sent.")
    assert "listed already" in maintainer.fill(f"{DESK}/exclude", name="s", reason="Why.").text()
    owner.upload(answers(shop, 8))
    settle()
    assert sorted(standings(board())) == [("Closed", "excluded"), ("S", "excluded")]
    assert {(row["score"], row["reason"][26:]) for row in board()["unranked"]} == {
        (80, "Helped to build the items."),
        (None, "Its weights were never sent."),
    }
    during = timezone.now().isoformat()
    for exclusion in Exclusion.objects.all():
        maintainer.fill(f"{DESK}/exclusions/{exclusion.pk}/lift", reason="A mistake.")
    assert standings(board()) == standings(board(at=cited)) == [("S", "verified")]
    assert len(board(at=during)["unranked"]) == 2


def test_a_table_is_read_as_a_spreadsheet_saves_it():
    text = (
        "Our "
        "results;;;\r\n\r\nModel;Accuracy;Date;Size\r\nA;58,5%;3/4/2026;350M\r\nB;–;;\r\nC;7;25.12.2025;huge\r\n"
    )
    table = read_claims(text.encode("utf-16"), None)
    assert [
        (claim.upload.system, claim.upload.claimed_score, claim.upload.date) for claim in table.claims
    ] == [
        ("A", 58.5, None),
        ("C", 7, date(2025, 12, 25)),
    ]
    assert table.claims[0].upload.metric == "Accuracy"
    assert (table.claims[0].upload.size_billions, len(table.notes)) == (pytest.approx(0.35), 3)


def test_the_note_on_a_size_with_no_unit_says_how_to_write_it():
    table = read_claims(b"system,score,size\nA,60,7\n", None)
    assert table.claims[0].upload.size_billions is None
    assert table.notes == [
        "1 row: the size '7' was not understood, and is left out. "
        "Write a number followed by M, B or T, such as 7B for 7 billion parameters."
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("B,158", "row 3, 'B': A claimed score is a percentage"),
        ("B,high", "not a number"),
        (",5", "name must be"),
    ],
)
def test_one_bad_row_imports_nothing(shop, row, cause):
    with pytest.raises(Refusal, match=cause):
        import_claims(
            None,
            Benchmark.objects.get(),
            UploadedFile("t.csv", f"name,score\nA,5\n{row}\n".encode()),
            None,
            dry_run=False,
        )
    assert not Submission.objects.exists()


def test_a_maintainer_withdraws_an_imported_claim_for_good(shop, maintainer, board):
    for _ in range(2):
        import_claims(
            None, Benchmark.objects.get(), UploadedFile("t.csv", b"name,score\nA,5\n"), None, dry_run=False
        )
        if not AuditEntry.objects.filter(action="withdraw"):
            maintainer.fill(f"/submissions/{Submission.objects.get().pk}/withdraw")
    assert standings(board()) == []


@pytest.mark.thorough
def test_only_its_own_maintainers_change_a_benchmark(shop, add_revision, owner, outsider, maintainer, settle):
    add_revision(shop, benchmark="other").benchmark.maintainers.add(outsider.user)
    number = owner.upload(answers(shop, 5))
    settle()
    revision = Revision.objects.get(benchmark__slug="shop")
    ids = {
        number,
        revision.pk,
        report(None, revision, title="T", names=["101"]).pk,
        Evaluation.objects.get().pk,
    }
    others = {*Revision.objects.exclude(pk=revision.pk).values_list("id", flat=True)}
    others |= {*GoldRun.objects.exclude(revision=revision).values_list("id", flat=True)}
    paths = [path for path in all_paths(sorted(ids - others), number) if "?" not in path]

    def try_everything(browser, api):
        """Post to every URL, and return the kinds of action that the audit log then holds."""
        fields = {
            "reason": "Why.",
            "maintainers": "outsider",
            "revision": "v1",
            "submission": number,
            "minutes": 5,
            "settings": "time_limit = 5",
        }
        for path in paths:
            if path.startswith("/api"):
                body = {"reason": fields["reason"]}
                if path.endswith("revalidations"):
                    body["revision"] = fields["revision"]
                assert api.post(path, body, content_type="application/json").status_code < 500, path
            elif not path.endswith(("withdraw", "upload")):
                assert browser.post(path, fields).status_code < 500, path
        return {*AuditEntry.objects.filter(benchmark="shop").values_list("action", flat=True)}

    for clients in ((Client(), Client()), (outsider.browser, outsider.api), (owner.browser, owner.api)):
        assert try_everything(*clients) == {"publish"}
    maintainer.fill(f"{DESK}/policies", maintainers="Outsider")
    assert try_everything(outsider.browser, outsider.api) >= {
        "invalidate",
        "restore",
        "revalidate",
        "exclude",
        "interval",
    }


def test_the_log_keeps_private_work_from_readers_and_cannot_be_changed(
    shop, owner, maintainer, settle, rescore, api
):
    number = owner.upload(answers(shop, 5), private="true")
    settle()
    rescore(number)
    maintainer.send(f"/evaluations/{Evaluation.objects.first().pk}/invalidate", reason="Why.")
    assert [entry["action"] for entry in api("/benchmarks/shop/log")] == ["publish"]
    assert len(maintainer.page("/benchmarks/shop/log").rows("#log")) == 3
    entry = AuditEntry.objects.first()
    for change in (
        entry.save,
        entry.delete,
        AuditEntry.objects.all().delete,
        lambda: AuditEntry.objects.update(reason=""),
    ):
        with pytest.raises(TypeError, match="never"):
            change()


@pytest.mark.thorough
def test_the_admin_shows_every_model_and_changes_none(shop, owner, maintainer, settle, rescore):
    rescore(owner.upload(answers(shop, 5)))
    for model in (model for model in apps.get_models() if model.__module__.startswith("apps.")):
        if model._meta.model_name == "queuedemail":
            # A queued message may hold a link that resets a password.
            assert maintainer.browser.get("/admin/mail/queuedemail/").status_code == 404
            continue
        path = f"/admin/{model._meta.app_label}/{model._meta.model_name}"
        maintainer.page(f"{path}/")
        assert maintainer.browser.post(f"{path}/add/").status_code == 403
        if row := model.objects.first():
            assert maintainer.user.password not in str(maintainer.page(f"{path}/{row.pk}/change/").soup)
            assert {
                maintainer.browser.post(f"{path}/{row.pk}/{action}/").status_code
                for action in ("change", "delete")
            } == {403}
    assert owner.browser.get("/admin/", follow=True).status_code == 403
