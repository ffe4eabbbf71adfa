"""Boards whose answers are extracted from whole outputs."""

import json

import pytest

from apps.benchmarks.models import Revision
from apps.revalidation.starting import protocol_from, start_protocol_move
from tests.support.benchmarks import items_with_gold
from tests.support.site.bundles import reproduced

ITEMS = items_with_gold("7", "8", "9")
BOXED = {"extract": "boxed", "match": "number"}
LAST_NUMBER = {"extract": {"pattern": r"(\d+)"}, "match": "number"}
OUTPUTS = {
    "Boxer": {"q0": "<b>So</b>\n\\boxed{7}, in 2 steps.", "q1": r"\boxed{8} at step 3", "q2": r"\boxed{1}"},
    "Talker": {"q0": r"\boxed{7}", "q1": "It is 8.", "q2": "It is 9."},
}


@pytest.fixture
def uploads(add_plain, owner, settle):
    add_plain("text", ITEMS, protocol=BOXED)
    ids = {system: owner.upload(outputs, system=system) for system, outputs in OUTPUTS.items()}
    settle()
    return ids


@pytest.fixture
def move(settle):
    def move_to(settings):
        revision = Revision.objects.get()
        revalidation = start_protocol_move(None, revision, protocol_from(revision, settings), "Another rule.")
        settle()
        return revalidation

    return move_to


def scores(reply):
    return [(row["system"], row["correct"]) for row in reply["ranked"]]


def test_an_item_shows_each_whole_output_with_its_answer_marked(uploads, read, api):
    page = read("/benchmarks/shop/items/0")
    assert page.soup.select_one(".answer pre").get_text() == OUTPUTS["Boxer"]["q0"]
    assert page.texts(".answer mark") == ["7", "7"]
    answers = api("/benchmarks/shop/items/1")["answers"]
    assert [(answer["answer"], answer["output"], answer["verdict"]) for answer in answers] == [
        ("8", r"\boxed{8} at step 3", "correct"),
        (None, "It is 8.", "format_error"),
    ]
    assert read("/comparison", a=uploads["Talker"], b=uploads["Boxer"]).texts("mark") == ["8"]


def test_another_rule_reads_the_stored_outputs_again_and_shows_who_moves(
    uploads, move, board, api, maintainer, owner, client, read, tmp_path
):
    old_protocol = board()["protocol"]
    assert scores(board()) == [("Boxer", 2), ("Talker", 1)]
    revalidation = move(LAST_NUMBER)
    assert scores(board()) == [("Talker", 3), ("Boxer", 0)]
    report = maintainer.api.get(f"/api/v1/revalidations/{revalidation.pk}").json()
    assert {(row["system"], row["before"], row["after"]) for row in report["ranks"]} == {
        ("Talker", 2, 1),
        ("Boxer", 1, 2),
    }
    assert [answer["answer"] for answer in api("/benchmarks/shop/items/0")["answers"]] == ["7", "2"]
    assert read("/benchmarks/shop/items/0", protocol=old_protocol).texts("mark") == ["7", "7"]
    assert read("/benchmarks/shop/agreement").texts(".answer mark")[:2] == ["2", "7"]
    assert reproduced(client, read, board()["ranked"][0]["evaluation"], tmp_path)["correct"] == 3
    assert owner.upload(OUTPUTS["Talker"], system="Talker") == uploads["Talker"]


def test_a_letter_follows_the_options_that_the_model_saw_under_any_rule(
    add_plain, owner, settle, move, board, client, read, tmp_path
):
    options = {"options": ["red", "green", "blue"]}
    add_plain("choice", items_with_gold("red", "green"), protocol=options | {"extract": "boxed"})
    samples = [
        {
            "id": f"q{number}",
            "input": f"Question {number}?",
            "choices": ["blue", "red", "green"],
            "output": {"completion": rf"Maybe \boxed{{A}}, but the answer is {letter}."},
        }
        for number, letter in enumerate("BC")
    ]
    owner.upload(json.dumps({"eval": {"task": "colours"}, "samples": samples}).encode())
    settle()
    assert scores(board()) == [("S", 0)]
    move(options | {"extract": {"pattern": "answer is ([A-C])"}})
    assert scores(board()) == [("S", 2)]
    assert reproduced(client, read, board()["ranked"][0]["evaluation"], tmp_path)["correct"] == 2


def test_the_preview_says_how_answers_are_found(add_plain, owner):
    add_plain("text", ITEMS, protocol=BOXED)
    preview = owner.preview(OUTPUTS["Talker"])
    assert r"Each answer is read from the last \boxed{}." in preview.text(".card")
    assert preview.texts("pre") == ["7", "(no answer found)", "(no answer found)"]


def test_each_run_is_listed_with_its_verdict(add_plain, owner, settle, read):
    add_plain("text", ITEMS[:2], protocol=BOXED | {"runs": 3, "metrics": ["maj@3"]})
    owner.upload({"q0": [r"\boxed{7}", "No idea.", r"\boxed{1}"], "q1": [r"\boxed{8}"] * 3})
    settle()
    assert read("/benchmarks/shop/items/0").texts(".run summary") == [
        "Run 1: correct 7",
        "Run 2: wrong format no answer found",
        "Run 3: wrong 1",
    ]


def test_copied_reasoning_is_flagged_and_equal_short_answers_are_not(
    add_plain, owner, outsider, settle, board
):
    add_plain("text", items_with_gold(*map(str, range(25))), protocol=BOXED)

    def outputs(style):
        return {
            f"q{n}": rf"{style} that the count of the crates on the quay comes to \boxed{{{n}}}."
            for n in range(25)
        }

    owner.upload(outputs("I am fairly sure"), system="Original")
    outsider.upload(outputs("I am fairly sure"), system="Copy")
    outsider.upload(outputs("It follows at once"), system="Also right")
    settle()
    assert [row["flags"] for row in board()["ranked"]] == [[], ["matches another upload"], []]


def test_a_file_that_the_new_rule_cannot_read_loses_its_rank(uploads, move, board):
    move({"extract": {"pattern": r"It is (\d)"}, "match": "number"})
    assert scores(board()) == [("Talker", 2)]
    [boxer] = board()["unranked"]
    assert "finds an answer in none of its outputs" in boxer["reason"]


def test_with_no_rule_a_log_is_read_as_its_harness_read_it(
    add_plain, owner, settle, move, board, client, read, tmp_path
):
    add_plain("text", ITEMS, protocol=BOXED)
    lines = [
        {
            "doc_id": number,
            "doc": {"prompt": f"Question {number}?"},
            "resps": [[rf"So \boxed{{7}}, or {7 + number}."]],
            "filtered_resps": [str(7 + number)],
        }
        for number in range(3)
    ]
    owner.upload("\n".join(map(json.dumps, lines)).encode())
    settle()
    assert scores(board()) == [("S", 1)]
    move({"match": "number"})
    assert scores(board()) == [("S", 3)]
    assert reproduced(client, read, board()["ranked"][0]["evaluation"], tmp_path)["correct"] == 3
