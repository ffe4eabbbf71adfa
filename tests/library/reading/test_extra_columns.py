"""Columns that are neither answers nor gold: a file's own verdicts, and columns that are nearly empty."""

import pytest

import paribus
from paribus import Refusal
from tests.support import quiz
from tests.support.benchmarks import items_with_gold, score_answers, write_plain
from tests.support.layouts import json_lines, sheet

COUNT = 12
# As in MathVista, a few items have True and False as their options, so a boolean can be read as an answer.
OPTIONS = [["True", "False"]] * 2 + [["circle", "square", "star"]] * (COUNT - 2)
GOLD = [options[0] for options in OPTIONS]
IS_RIGHT = [number % 3 > 0 for number in range(COUNT)]
ANSWERS = [options[0 if is_right else 1] for options, is_right in zip(OPTIONS, IS_RIGHT, strict=True)]
MOSTLY_NULL = [1.0, 2.0] + [None] * (COUNT - 2)


@pytest.fixture
def manifest(tmp_path):
    items = [
        item | {"options": options} for item, options in zip(items_with_gold(*GOLD), OPTIONS, strict=True)
    ]
    return write_plain(tmp_path, "choice", items)


def rows_with(**columns):
    return [
        {"id": f"q{number}", **{name: values[number] for name, values in columns.items()}}
        for number in range(COUNT)
    ]


@pytest.mark.parametrize("save", [json_lines, sheet])
def test_a_mathvista_results_file_is_scored_with_no_warning(manifest, save):
    rows = [
        {
            "pid": f"q{number}",
            "question": f"Question {number}?",
            "choices": OPTIONS[number],
            "answer": GOLD[number],
            "precision": MOSTLY_NULL[number],
            "unit": "cm" if number == 5 else None,
            "question_type": "multi_choice",
            "answer_type": "text",
            "response": f"Looking at the figure, it is {ANSWERS[number]}.",
            "extraction": ANSWERS[number],
            "prediction": ANSWERS[number],
            "true_false": IS_RIGHT[number],
        }
        for number in range(COUNT)
    ]
    result = score_answers(manifest, save(rows))
    assert (result["correct"], result["warnings"]) == (8, [])


@pytest.mark.parametrize("name", ["true_false", "matches_gold", "passed"])
def test_booleans_are_neither_gold_nor_answers_where_few_items_take_them(manifest, name):
    unrelated = [number < 5 for number in range(COUNT)]
    result = score_answers(manifest, json_lines(rows_with(prediction=ANSWERS, **{name: unrelated})))
    assert result["warnings"] == []


@pytest.mark.parametrize("as_cell", [bool, int])
def test_verdicts_are_told_from_gold_where_every_answer_is_true_or_false(tmp_path, as_cell):
    gold = [number % 2 == 0 for number in range(COUNT)]
    items = items_with_gold(*map(str, gold), options=["False", "True"])
    manifest = write_plain(tmp_path, "choice", items)
    answers = [str(value == is_right) for value, is_right in zip(gold, IS_RIGHT, strict=True)]

    verdicts = rows_with(prediction=answers, true_false=[*map(as_cell, IS_RIGHT)])
    assert score_answers(manifest, json_lines(verdicts))["warnings"] == []

    other_gold = rows_with(prediction=answers, true_false=[as_cell(number < 6) for number in range(COUNT)])
    [warning] = score_answers(manifest, json_lines(other_gold))["warnings"]
    assert "seems to be the file's own gold" in warning


@pytest.mark.parametrize("answer_column", ["prediction", "answer", "mine"])
@pytest.mark.parametrize("name", ["precision", "retries"])
def test_a_nearly_empty_column_is_no_candidate_for_the_answers(manifest, answer_column, name):
    result = score_answers(manifest, json_lines(rows_with(**{answer_column: ANSWERS, name: MOSTLY_NULL})))
    assert (result["correct"], result["warnings"]) == (8, [])


def test_a_refusal_does_not_offer_a_nearly_empty_column(manifest):
    with pytest.raises(Refusal, match="'mine' could hold") as refusal:
        score_answers(manifest, json_lines(rows_with(answer=GOLD, mine=ANSWERS, precision=MOSTLY_NULL)))
    assert "precision" not in str(refusal.value)


def test_an_unfinished_run_can_still_be_scored(manifest):
    unfinished = ANSWERS[:2] + [None] * (COUNT - 2)
    assert score_answers(manifest, json_lines(rows_with(mine=unfinished)))["correct"] == 1
    assert score_answers(manifest, json_lines(rows_with(output=unfinished, gold=GOLD)))["correct"] == 1

    beside_gold = json_lines(rows_with(answer=GOLD, mine=unfinished))
    with pytest.raises(Refusal, match="'answer' equals gold throughout"):
        score_answers(manifest, beside_gold)
    assert score_answers(manifest, beside_gold, answer_column="mine")["correct"] == 1


@pytest.mark.parametrize("orient", ["lists", "objects"])
def test_columns_named_id_and_prediction_are_a_table(orient, tmp_path):
    columns = {"id": quiz.IDS[::-1], "prediction": quiz.LETTERS[::-1]}
    if orient == "objects":
        columns = {name: dict(enumerate(cells)) for name, cells in columns.items()}
    assert paribus.score(quiz.write_quiz(tmp_path), columns)["correct"] == 6


def test_a_files_own_gold_is_checked_under_extract_too(tmp_path):
    manifest = quiz.write_quiz(tmp_path, protocol={"extract": ["boxed"]})
    outputs = [f"So it is \\boxed{{{letter}}}" for letter in "ABCDAA"]
    assert paribus.score(manifest, quiz.rows_of(prediction=outputs, gold=quiz.LETTERS))["warnings"] == []
    [warning] = paribus.score(manifest, quiz.rows_of(prediction=outputs, gold=list("ABCDDD")))["warnings"]
    assert "'gold' seems to be the file's own gold, but it is not this revision's on 2 of 6" in warning
