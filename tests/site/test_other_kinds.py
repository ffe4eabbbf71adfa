"""Tests of the site with benchmarks that are not SQL: the fields, choice and judged kinds."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.benchmarks.models import Benchmark, Revision
from apps.cli import examples
from apps.defects.services import report
from apps.jobs.chunk_worker import ChunkWorker
from apps.revalidation.starting import Scope, revalidate
from apps.submissions.models import Submission
from paribus.kinds.judged.endpoint import ATTEMPTS
from paribus.kinds.registry import KINDS
from tests.support.benchmarks import items_with_gold
from tests.support.judges import JUDGE
from tests.support.needs import ROOT
from tests.support.site.bundles import reproduced
from tests.support.site.crawling import all_paths, body_of
from worker.tasks import TASKS

TWO_OPTIONS = {"options": ["x", "y"]}
DESK = "/benchmarks/shop/desk"


def predictions_of(*answers):
    return [{"id": f"q{position}", "answer": answer} for position, answer in enumerate(answers)]


def test_the_example_of_four_fields(settle, board, read):
    examples.load_example(examples.FOLDER / "fields")
    settle()
    rows = board("example-fields")["ranked"]
    assert [(row["rank"], row["score"], row["losses"], row["flags"]) for row in rows] == [
        (1, 100, {}, []),
        (1, 100, {}, []),
        (3, 84, {"semantic": 16}, []),
        (4, 81, {"format": 19}, []),
    ]
    assert [Submission.objects.get(pk=row["submission"]).conditions["seconds"] for row in rows[:2]] == [
        95,
        12,
    ]
    page = read("/benchmarks/example-fields/board")
    assert re.findall(r"Points lost: (.+?[a-z])\.", page.text()) == [
        "16.00 to wrong answers",
        "19.00 to wrong format",
    ]
    assert "One item is worth 4.00 points" in page.text()
    assert page.rows("#baselines")[0][0] == "Always the commonest answer"
    assert read(f"/evaluations/{rows[3]['evaluation']}").rows("#parts")[1] == [
        "date",
        "24.00",
        "19 format_error, 6 correct",
    ]


def test_the_judge_changes_the_winner(bird, add_shared, owner, settle, board, read):
    add_shared("nq301/human.toml")
    for name in ("zeroshot", "fewshot"):
        owner.upload(
            (bird.parent / f"nq301/predictions/instructgpt-{name}.jsonl").read_bytes(),
            slug="nq301",
            system=name,
            revision="2023-05",
        )
    settle()
    add_shared("nq301/davinci.toml")
    settle()
    assert [(row["system"], row["correct"]) for row in board("nq301")["ranked"]] == [
        ("zeroshot", 230),
        ("fewshot", 204),
    ]
    page = read("/benchmarks/nq301/agreement")
    assert page.text("h1") == "How far davinci and human agree"
    assert page.texts("#counts b") == ["0.6036", "503", "93"]
    assert [row[1:3] for row in page.rows(".movements")] == [
        ["68.23 2nd", "75.92 1st"],
        ["76.92 1st", "71.57 2nd"],
    ]


def test_a_judge_outage_leaves_an_upload_queued_and_rescoring_makes_no_request(
    add_plain, judge, owner, host, settle, board, client, read, tmp_path
):
    add_plain("judged", items_with_gold("a", "b"), protocol={"judge": JUDGE})
    judge.faults += ['{"label": "yes"}', *[500] * ATTEMPTS]
    number = owner.upload(predictions_of("a", "=c"))
    other = ChunkWorker(TASKS, host, "another")
    other.report()
    other.drain()
    status = owner.status(number)
    assert status["status"] == "queued"
    assert "status 500" in status["progress"]["note"]
    assert board()["ranked"] == []

    settle()
    calls = len(judge.requests)
    owner.upload(predictions_of("a", "=c"), system="the same")
    revalidate(None, Benchmark.objects.get(), Scope("v1"), "Again.")
    settle()
    assert [row["correct"] for row in board()["ranked"]] == [1, 1]
    assert reproduced(client, read, board()["ranked"][0]["evaluation"], tmp_path)["correct"] == 1
    assert len(judge.requests) == calls == 2 + ATTEMPTS


def test_a_maintainer_labels_audits_and_declares_a_family(add_plain, owner, maintainer, host, settle, board):
    add_plain(
        "judged", items_with_gold("a", "b"), protocol={"judge": {"name": "panel", "labels": JUDGE["labels"]}}
    )
    number = owner.upload(predictions_of("-a", "c"))
    ChunkWorker(TASKS, host, "another").drain()
    awaited = maintainer.browser.get(f"{DESK}/judgments.csv?awaited=1").text

    def send(text):
        return maintainer.fill(
            f"{DESK}/judge", form="table", table=SimpleUploadedFile("t.csv", text.encode())
        )

    preview = send(awaited.replace("-a,,", "-a,yes,").replace(",c,,", ",c,no,"))
    page = maintainer.fill(preview.path, preview=preview.soup.select_one("[name=preview]")["value"])
    assert "Added 2 judgments" in page.text()
    assert send("id,answer,label\nq1,c,yes\n").rows("#differing") == [
        ["Row 2", "q1", "c", "label from no to yes"]
    ]
    settle()
    labels = {select["name"]: "yes" for select in page.soup.select("#audit select")}
    assert maintainer.fill(f"{DESK}/judge", form="audit", **labels).texts("#counts dd")[2] == "1 of 2"
    maintainer.fill(f"{DESK}/judge", form="family", submission=number, related="yes")
    assert [(row["correct"], row["flags"]) for row in board()["ranked"]] == [(1, ["judge's family"])]


def test_only_the_answers_of_a_log_can_be_downloaded(
    add_plain, owner, maintainer, settle, board, client, read, tmp_path
):
    add_plain("choice", items_with_gold("x", "y"), protocol=TWO_OPTIONS)
    samples = [
        {
            "id": f"q{position}",
            "epoch": epoch,
            "input": f"Question {position}?",
            "output": {"completion": "xy"[position % epoch]},
        }
        for position in range(2)
        for epoch in (1, 2)
    ]
    number = owner.upload({"eval": {"task": "t", "model_args": {"api_key": "hunter2"}}, "samples": samples})
    settle()
    (row,) = board()["ranked"]
    assert row["score"] == 75
    assert row["runs"] == 2
    assert row["spread"] == 35.36
    assert row["correct"] == 1.5
    assert "The mean of 2 runs" in read("/benchmarks/shop/board").text("#ranked-table")
    for path in all_paths(sorted({number, row["evaluation"]}), number):
        response = maintainer.browser.get(path)
        assert response.status_code < 500, path
        assert b"hunter2" not in body_of(response), path
    assert reproduced(client, read, row["evaluation"], tmp_path)["metrics"] == {"accuracy": 75}


def test_one_attempt_for_a_system(add_plain, owner):
    add_plain("choice", items_with_gold("x"), protocol=TWO_OPTIONS, attempts_per_system=1)
    add_plain("choice", items_with_gold("y"), protocol=TWO_OPTIONS, attempts_per_system=1, revision="v2")
    first = owner.upload(predictions_of("x"), private="true")
    assert owner.upload(predictions_of("x")) == first
    for fields in ({}, {"track": "system"}, {"revision": "v2"}):
        assert "allows a system 1 attempt" in owner.post(predictions_of("y"), **fields).json()["detail"]
    assert owner.post(predictions_of("y"), system="Another").status_code == 202


def test_two_forms_of_one_test_side_by_side(add_plain, owner, settle, read):
    add_plain("choice", items_with_gold(*"xxx"), protocol=TWO_OPTIONS)
    add_plain("choice", items_with_gold(*"yyy"), benchmark="unrelated", protocol=TWO_OPTIONS)
    fields = {"fields": {"f": "exact"}}
    add_plain("fields", items_with_gold(*"xxxx")[1:], benchmark="open", variant_of="shop", protocol=fields)
    offered = [
        read(f"/benchmarks/{slug}").texts("a[href^='/side-by-side']")
        for slug in ("shop", "open", "unrelated")
    ]
    assert offered == [["open"], ["shop"], []]
    owner.upload(predictions_of(*"yxx"))
    owner.upload(predictions_of(*({"f": letter} for letter in "xxzz"))[1:], slug="open")
    settle()
    page = read(
        read("/benchmarks/shop").link("a[href^='/side-by-side']").partition("?")[0], a="shop", b="open"
    )
    assert page.rows("#systems")[0][1:6] == ["100.00", "50.00", "−50.00", "1", "0"]
    assert page.rows("#systems")[0][6] == "p = 1"
    assert page.rows("#items") == [["q2 Question 2?", "1/1", "0/1"]]


@pytest.mark.parametrize(
    ("kind", "items", "keys", "proposed", "answer"),
    [
        (
            "choice",
            items_with_gold(1, 1),
            {"protocol": {"options": ["1", "0"]}, "columns": {"gold_as": "index"}},
            "1",
            "1",
        ),
        (
            "fields",
            items_with_gold({"f": 0}, {"f": 0}),
            {"protocol": {"fields": {"f": "number"}}},
            '{"f": 1}',
            {"f": 1},
        ),
        ("judged", items_with_gold("no", "no"), {"protocol": {"judge": JUDGE}}, "one", "one"),
    ],
)
def test_gold_of_each_kind_is_corrected_at_the_desk(
    add_plain, judge, owner, maintainer, settle, board, api, kind, items, keys, proposed, answer
):
    defect = report(None, add_plain(kind, items, **keys), title="T", names=["q0"])
    owner.upload(predictions_of(answer, answer))
    settle()
    trial = maintainer.fill(f"/defects/{defect.pk}/try", name="q0", revision="v1", gold=proposed).path
    settle()
    draft = maintainer.fill(trial, label="v2", released="2026-02-01").path
    settle()
    maintainer.fill(draft)
    settle()
    assert [
        board(revision=revision.label)["ranked"][0]["correct"] for revision in Revision.objects.all()
    ] == [0, 1]
    assert api("/benchmarks/shop/diff")["items"] == [{"id": "q0", "change": "gold changed"}]


def test_the_site_never_asks_which_kind_it_has():
    """The site knows only whether a protocol has a judge, whose table of labels it reads and writes."""
    kinds = "|".join(KINDS)
    branch = re.compile(
        rf"""(kind|scorer)\b[^\n]*(==|!=| in )[ (\[]*["']({kinds})["']|kinds\.(?!judged)({kinds})"""
    )
    assert branch.search('if benchmark.kind == "sql":')
    files = [*(ROOT / "apps").rglob("*.py"), *(ROOT / "templates").rglob("*.html")]
    # Like `paribus init`, these pages write a first manifest, and so must know each kind's keys.
    files = [path for path in files if path.parent.name != "spreadsheets"]
    assert [path for path in files if branch.search(path.read_text())] == []
