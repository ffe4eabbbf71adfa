"""Giving a judge its labels, in a table or on the page."""

import pytest

from apps.benchmarks.models import StoredJudgment
from apps.jobs.chunk_worker import ChunkWorker
from paribus.scoring.judgments import judged_text
from paribus.text import unescape_formula
from tests.support.needs import shared_data
from tests.support.site.documents import Document
from tests.support.site.labelling import (
    DESK,
    PANEL,
    add_judged,
    answering,
    as_csv,
    confirm,
    errors,
    preview,
    rows_of,
    store,
)
from tests.support.spreadsheets import saved_by_calc
from worker.tasks import TASKS


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.extended
def test_labels_survive_libreoffice_calc(add_manifest, owner, maintainer, settle, board, tmp_path, suffix):
    data = shared_data("nq301")
    (tmp_path / "items.jsonl").write_bytes((data / "items.jsonl").read_bytes())
    (tmp_path / "benchmark.toml").write_text((data / "human.toml").read_text().replace("judgments =", "#"))
    add_manifest(tmp_path / "benchmark.toml")
    for name in ("zeroshot", "fewshot"):
        file = (data / f"predictions/instructgpt-{name}.jsonl").read_bytes()
        owner.upload(file, slug="nq301", system=name, revision="2023-05")
    published = rows_of((data / "judgments/human.csv").read_text(encoding="utf-8"))
    labels = {(row["id"], judged_text(row["answer"])): row["label"] for row in published}
    rows = rows_of(maintainer.browser.get("/benchmarks/nq301/desk/judgments.csv?awaited=1").text)
    for row in rows:
        row["label"] = labels[row["id"], unescape_formula(row["answer"])]

    saved = saved_by_calc(as_csv(rows), tmp_path, suffix)
    if suffix == "csv":
        assert [row["answer"] for row in rows_of(saved.decode())] != [row["answer"] for row in rows]
    page = preview(maintainer, saved, "/benchmarks/nq301/desk/judge")
    assert page.texts("#counts b") == ["596", "0", "0", "0", "0"]
    assert "Added 596 judgments" in confirm(maintainer, page).text()
    settle()
    ranked = board("nq301")["ranked"]
    assert {row["system"]: row["correct"] for row in ranked} == {"zeroshot": 214, "fewshot": 227}


def test_a_preview_stores_nothing_and_lists_the_rows_that_match_nothing(add_plain, owner, maintainer):
    add_judged(add_plain, "a", "b", "c")
    owner.upload(answering("a", "x", "y"))
    table = "id,gold,answer,label\nq0,a,a,yes\nq1,old,x,no\nq9,,<b>z</b>,no\nq1,b,later,no\nq2,c,y,\n"
    page = preview(maintainer, table)
    assert page.texts("#counts b") == ["2", "0", "0", "3", "2"]
    assert [(*row[:3], row[3].split(". ")[1].rstrip(".")) for row in page.rows("#unmatched")] == [
        ("Row 3", "q1", "x", "Its question or gold is not the item's"),
        ("Row 4", "q9", "<b>z</b>", "No item has this id"),
        ("Row 5", "q1", "later", "No submission has given this answer"),
    ]
    assert StoredJudgment.objects.count() == 0
    assert "Added 2 judgments" in confirm(maintainer, page).text()


def test_a_preview_names_the_rows_that_have_no_label(add_plain, owner, maintainer):
    add_judged(add_plain, "a", "b", "c")
    owner.upload(answering("a", "x", "y"))
    page = preview(maintainer, "ID,Answer,Label\nq0,a,\nq1,x,no\nq2,y, \n")
    assert page.text("#unlabelled") == "2 rows have no label: row 2, row 4."


def test_a_discarded_or_replaced_preview_stores_nothing(add_plain, owner, maintainer):
    add_judged(add_plain, "a")
    owner.upload(answering("a"))
    replaced = preview(maintainer, "id,answer,label\nq0,a,yes\n")
    discarded = preview(maintainer, "id,answer,label\nq0,a,no\n")
    assert "used or replaced" in confirm(maintainer, replaced).text()
    assert "discarded" in confirm(maintainer, discarded, discard="1").text()
    assert "used or replaced" in confirm(maintainer, discarded).text()
    assert StoredJudgment.objects.count() == 0


def test_a_refused_table_is_explained_beside_its_field(add_plain, maintainer):
    add_judged(add_plain, "a")
    page = preview(maintainer, "id,answer,label\nq0,a,perhaps\n")
    assert page.status == 400
    assert errors(page) == {"table": "table.csv: row 2: label is 'perhaps', not one of 'yes', 'no'."}


def test_answers_are_labelled_on_the_page(add_plain, owner, maintainer, settle, board):
    add_judged(add_plain, "a", "b")
    owner.upload(answering("a", "x"))
    first, second = (
        field["name"] for field in maintainer.page(f"{DESK}/judge").soup.select("#labels select")
    )
    page = maintainer.fill(f"{DESK}/judge", form="labels", **{first: "yes", second: ""})
    assert [field["name"] for field in page.soup.select("#labels select")] == [second]
    maintainer.fill(f"{DESK}/judge", form="labels", **{second: "no"})
    settle()
    assert [row["correct"] for row in board()["ranked"]] == [1]


def test_outdated_labels_report_the_conflict_and_keep_the_choices(add_plain, owner, maintainer):
    add_judged(add_plain, "a", "b")
    owner.upload(answering("a", "x"))
    names = [field["name"] for field in maintainer.page(f"{DESK}/judge").soup.select("#labels select")]
    outdated = preview(maintainer, "id,answer,label\nq0,a,no\nq1,x,no\n")
    maintainer.fill(f"{DESK}/judge", form="labels", **{names[0]: "yes"})

    assert "in the meantime" in confirm(maintainer, outdated).text("[role=alert]")
    page = maintainer.fill(f"{DESK}/judge", form="labels", **dict.fromkeys(names, "no"))
    assert list(errors(page)) == [names[0]]
    assert page.texts("#labels option[selected]") == ["no", "no"]
    assert [stored.labels for stored in StoredJudgment.objects.all()] == [{"label": "yes"}]


@pytest.mark.parametrize("form", ["labels", "audit"])
def test_a_skipped_aspect_is_refused_beside_its_field(add_plain, owner, maintainer, form):
    revision = add_judged(add_plain, "a", "b", judge=PANEL | {"aspects": ["action", "why"]})
    owner.upload(answering("a", "x"))
    if form == "audit":
        confirm(maintainer, preview(maintainer, "id,answer,action,why\nq0,a,yes,yes\nq1,x,no,no\n"))
    names = [field["name"] for field in maintainer.page(f"{DESK}/judge").soup.select(f"#{form} select")]
    page = maintainer.fill(
        f"{DESK}/judge", form=form, **dict(zip(names, ["yes", "no", "yes", ""], strict=True))
    )
    assert (page.status, list(errors(page))) == (400, [names[3]])
    assert page.texts(f"#{form} option[selected]") == ["yes", "no", "yes", "Skip"]
    assert revision.judgment_audits.count() == 0
    assert StoredJudgment.objects.count() == (2 if form == "audit" else 0)


def test_the_desks_notice_asks_for_the_labels_that_wait(add_plain, owner, maintainer, host, settle):
    add_judged(add_plain, "a", "b")
    owner.upload(answering("a", "x"))
    ChunkWorker(TASKS, host, "another").drain()

    def desk_page():
        return maintainer.page(DESK)

    assert desk_page().texts(".waiting-labels") == [
        "Scoring on v1 waits for the judge panel to label 2 answers. Label them"
    ]
    judge_page = Document(maintainer.browser.get(desk_page().link(".waiting-labels a")).text)
    assert len(judge_page.soup.select("#labels select")) == 2
    store(maintainer, "q0,a,yes\nq1,x,no")
    assert desk_page().texts(".waiting-labels") == []
