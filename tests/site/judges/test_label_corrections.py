"""Correcting a judge's mistyped label adds a record, rescores, and leaves past boards and bundles alone."""

import pytest
from click.testing import CliRunner
from django.utils import timezone

from apps.benchmarks.models import Revision, StoredJudgment
from apps.benchmarks.models.judgments import JudgmentCorrection
from apps.cli.desk.judges import judgments
from apps.submissions.models import Evaluation
from paribus.errors import Refusal
from tests.support.benchmarks import items_with_gold, write_plain
from tests.support.site.bundles import reproduced
from tests.support.site.labelling import DESK, PANEL, add_judged, answering, confirm, errors, preview, store

TO_YES = {"before:label": "no", "after:label": "yes", "reason": "A typing mistake."}


@pytest.fixture
def mistyped(add_plain, owner, maintainer, settle):
    """Label S's right answer to q1 as wrong, and return the URL of the form that corrects that."""
    add_judged(add_plain, "a", "b")
    owner.upload(answering("a", "b!"))
    owner.upload(answering("a", "x"), system="T")
    store(maintainer, "q0,a,yes\nq1,b!,no\nq1,x,no")
    settle()
    return maintainer.page(f"{DESK}/judge/labels", q="B! question").link("#labels a")


def scores(board):
    return {row["system"]: row["correct"] for row in board["ranked"]}


def test_a_correction_rescores_and_leaves_the_past_alone(mistyped, owner, maintainer, settle, board, read):
    before = timezone.now()
    old = list(Evaluation.objects.order_by("id").values())
    assert "1 submission will be scored again" in maintainer.fill(mistyped, **TO_YES).text()
    settle()
    assert scores(board()) == {"S": 2, "T": 1}
    assert scores(board(at=before.isoformat())) == {"S": 1, "T": 1}
    assert list(Evaluation.objects.order_by("id").values())[:-1] == old
    log = read("/benchmarks/shop/log").text()
    assert "Corrected 1 judgment of 'panel': item q1, label from no to yes." in log
    assert "A typing mistake." in log

    owner.upload(answering("a", "b!"), system="Later")
    settle()
    assert scores(board())["Later"] == 2


def test_each_bundle_keeps_the_labels_that_it_used(mistyped, maintainer, settle, client, read, tmp_path):
    maintainer.fill(mistyped, **TO_YES)
    settle()
    runs = Evaluation.objects.filter(submission__system__name="S").order_by("id")
    assert [reproduced(client, read, run.pk, tmp_path / str(run.pk))["correct"] for run in runs] == [1, 2]


def test_a_correction_reaches_every_revision_and_protocol_of_its_judge(
    mistyped, add_plain, maintainer, settle, board
):
    second = 'longest_answer = 99\n[judge]\nname = "panel"\nlabels = { yes = 1, no = 0 }'
    maintainer.fill(f"{DESK}/protocol", settings=second, beside="on", reason="Shorter.")
    add_judged(add_plain, "a", "b", "c", revision="v2", released="2027-01-01")
    settle()
    maintainer.fill(mistyped, **TO_YES)
    settle()
    runs = Evaluation.objects.filter(submission__system__name="S").order_by("id")
    newest = {(run.revision.label, run.protocol_id): run.summary["correct"] for run in runs}
    assert list(newest.values()) == [2, 2, 2]
    for link in maintainer.page(DESK).soup.select("#revalidations a"):
        assert maintainer.page(link["href"]).text("#state") == "Done"


def test_an_outdated_correction_reports_the_conflict(mistyped, maintainer):
    maintainer.fill(mistyped, **TO_YES)
    page = maintainer.fill(mistyped, **TO_YES | {"after:label": "no", "reason": "From an old tab."})
    assert "corrected in the meantime, to yes" in errors(page)["after:label"]
    assert page.text("textarea") == "From an old tab."
    assert JudgmentCorrection.objects.count() == 1


def test_a_correction_can_itself_be_corrected(mistyped, maintainer, settle, board):
    maintainer.fill(mistyped, **TO_YES)
    maintainer.fill(mistyped, **{"before:label": "yes", "after:label": "no", "reason": "It was right."})
    settle()
    assert scores(board()) == {"S": 1, "T": 1}
    assert JudgmentCorrection.objects.count() == 2


def test_a_table_corrects_only_when_asked_to(mistyped, maintainer, settle, board):
    table = "id,answer,label\nq1,b!,yes\n"
    confirm(maintainer, preview(maintainer, table))
    assert JudgmentCorrection.objects.count() == 0
    page = preview(maintainer, table)
    assert errors(confirm(maintainer, page, correct="on")) == {"reason": "A correction needs a reason."}
    confirm(maintainer, page, correct="on", reason="A mistake.")
    settle()
    assert scores(board()) == {"S": 2, "T": 1}


def test_the_command_previews_and_corrects(mistyped, settle, board, tmp_path):
    table = tmp_path / "t.csv"
    table.write_text("id,answer,label\nq1,b!,yes\nq9,z,no\nq0,new,no\n")

    def run(*options):
        return CliRunner().invoke(judgments, ["shop", "--add", str(table), *options])

    assert run("--dry-run").output.splitlines() == [
        "row 3, id 'q9', answer 'z': Passed over. No item has this id.",
        "row 4, id 'q0', answer 'new': No submission has given this answer.",
        "row 2, id 'q1', answer 'b!': It changes label from no to yes.",
        "Would add 1 judgment. 0 were there already.",
    ]
    assert "add --correct REASON" in str(run().exception)
    assert StoredJudgment.objects.count() == 3
    assert run("--correct", "A mistake.").exit_code == 0
    settle()
    assert scores(board()) == {"S": 2, "T": 1}


def test_a_manifest_neither_makes_nor_undoes_a_correction(
    mistyped, add_manifest, maintainer, settle, board, tmp_path
):
    maintainer.fill(mistyped, **TO_YES)
    judge = PANEL | {"judgments": "t.csv"}
    manifest = write_plain(tmp_path, "judged", items_with_gold("a", "b"), protocol={"judge": judge})
    (tmp_path / "t.csv").write_text("id,answer,label\nq1,b!,no\n")
    add_manifest(manifest)
    settle()
    assert scores(board()) == {"S": 2, "T": 1}
    (tmp_path / "t.csv").write_text("id,answer,label\nq1,x,yes\n")
    with pytest.raises(Refusal, match="changes 1 stored judgment"):
        add_manifest(manifest)


def test_under_hidden_gold_only_maintainers_read_which_label_changed(add_plain, owner, maintainer, read):
    add_judged(add_plain, "a", "b", gold="hidden", submissions_per_day=5)
    owner.upload(answering("a", "b!"))
    store(maintainer, "q1,b!,no")
    maintainer.fill(maintainer.page(f"{DESK}/judge/labels", q="Item q1").link("#labels a"), **TO_YES)
    assert "from no to yes" in maintainer.page("/benchmarks/shop/log").text()
    for secret in ("from no to yes", TO_YES["reason"]):
        assert secret not in read("/benchmarks/shop/log").text()


def test_a_correction_during_a_move_counts_after_the_switch(
    mistyped, maintainer, chunk_worker, settle, board
):
    settings = 'longest_answer = 99\n[judge]\nname = "panel"\nlabels = { yes = 1, no = 0 }'
    maintainer.fill(f"{DESK}/protocol", settings=settings, reason="Shorter.")
    chunk_worker.drain()
    maintainer.fill(mistyped, **TO_YES)
    settle()
    assert Revision.objects.get().protocol.rules.limits["longest_answer"] == 99
    assert scores(board()) == {"S": 2, "T": 1}
