"""Choosing the column that holds a table's answers, and checking the reading against the other columns."""

import json
import re

import pytest

from paribus import Refusal
from tests.support.benchmarks import items_with_gold, score_answers, write_plain
from tests.support.layouts import json_lines, sheet
from tests.support.quiz import GOLD, IDS, LETTERS, QUESTIONS, rows_of, write_quiz

HALF_RIGHT = [*LETTERS[:3], "A", "A", "A"]
PROSE = [f"Having weighed them all, I settle on number {number}." for number in range(6)]


@pytest.mark.parametrize("gold", [LETTERS, GOLD, [options[gold] for _, options, gold in QUESTIONS]])
@pytest.mark.parametrize(
    ("other_column", "values"),
    [
        ("solution", PROSE),
        ("풀이", PROSE),
        ("mine", HALF_RIGHT),
        ("gpt4", ["ANSWER: B"] * 6),
        ("reasoning", PROSE),
        ("choices", [[{"message": {"content": "A"}}]] * 6),
    ],
)
def test_a_copy_of_gold_beside_a_column_that_could_hold_the_answers_is_refused(
    tmp_path, gold, other_column, values
):
    with pytest.raises(
        Refusal, match=f"ambiguous. 'answer' equals gold throughout.*'{other_column}' could hold"
    ):
        score_answers(write_quiz(tmp_path), json_lines(rows_of(answer=gold, **{other_column: values})))


@pytest.mark.parametrize("name", ["prediction", "pred_letter", "Model answer", "generated"])
def test_a_column_that_is_named_as_a_prediction_wins(tmp_path, name):
    manifest = write_quiz(tmp_path)
    beside_gold = score_answers(manifest, sheet(rows_of(answer=LETTERS, **{name: HALF_RIGHT})))
    assert (beside_gold["correct"], beside_gold["warnings"]) == (3, [])
    assert score_answers(manifest, sheet(rows_of(response=PROSE, **{name: LETTERS})))["correct"] == 6


def test_a_perfect_answer_sheet_is_believed_but_the_items_file_is_not(tmp_path):
    manifest = write_quiz(tmp_path)
    perfect = score_answers(manifest, sheet(rows_of(answer=LETTERS, model=["m"] * 6, seconds=[1.5] * 6)))
    assert (perfect["correct"], perfect["warnings"]) == (6, [])
    items_file = sheet(rows_of(question=[question for question, _, _ in QUESTIONS], answer=LETTERS))
    assert "this score means nothing" in score_answers(manifest, items_file)["warnings"][0]


def test_a_second_column_that_can_be_read_is_named(tmp_path):
    result = score_answers(write_quiz(tmp_path), sheet(rows_of(answer=HALF_RIGHT, retry=list("ABABAB"))))
    assert "taken from 'answer', but 'retry' could hold them too" in result["warnings"][0]


def test_a_label_is_the_answer_only_on_request_and_only_if_it_is_not_gold(tmp_path):
    manifest = write_quiz(tmp_path)
    with pytest.raises(Refusal, match='name it with answer_column="label"'):
        score_answers(manifest, sheet(rows_of(label=HALF_RIGHT)))
    assert score_answers(manifest, sheet(rows_of(label=HALF_RIGHT)), answer_column="label")["correct"] == 3
    with pytest.raises(Refusal, match="holds gold, which is never taken"):
        score_answers(manifest, sheet(rows_of(label=LETTERS)), answer_column="label")


def test_a_files_own_verdicts_never_score_but_a_difference_is_reported(tmp_path):
    manifest = write_quiz(tmp_path)
    agreeing = rows_of(pred=HALF_RIGHT, is_correct=[True] * 3 + [False] * 3)
    assert score_answers(manifest, sheet(agreeing))["warnings"] == []
    result = score_answers(manifest, sheet(rows_of(pred=HALF_RIGHT, if_right=[1, 1, 1, 1, 1, 0])))
    assert result["correct"] == 3
    assert (
        "on 2 items: 'q3', 'q4'. By the file's own verdicts 5 correct, and by ours 3."
        in result["warnings"][0]
    )


@pytest.mark.parametrize(("differing", "warnings"), [(2, 0), (3, 1)])
def test_own_verdicts_may_differ_on_two_items_in_a_hundred(tmp_path, differing, warnings):
    manifest = write_plain(tmp_path, "choice", items_with_gold(*"x" * 100), protocol={"options": ["x", "y"]})
    rows = [{"id": f"q{number}", "pred": "x", "correct": number >= differing} for number in range(100)]
    assert len(score_answers(manifest, json_lines(rows))["warnings"]) == warnings


def test_own_gold_shows_options_that_were_shuffled_without_being_listed(tmp_path):
    shuffled = ["DCBA"[gold] for gold in GOLD]
    result = score_answers(write_quiz(tmp_path), sheet(rows_of(pred=shuffled, target=shuffled)))
    assert (
        "'target' seems to be the file's own gold, but it is not this revision's on 6 of 6 rows"
        in result["warnings"][0]
    )


def test_row_numbers_yield_to_the_questions_in_a_prompt(tmp_path):
    rows = [
        {"index": number, "prompt": f"Answer with a letter.\n{question}\nAnswer:", "output": "ABCD"[gold]}
        for number, (question, _, gold) in enumerate(QUESTIONS[::-1])
    ]
    result = score_answers(write_quiz(tmp_path), json_lines(rows))
    assert (result["correct"], result["lined_up"]) == (6, "by question text, with the answers in 'output'")


def test_the_plain_layout_goes_by_id_where_positions_would_fit_too(tmp_path):
    items = [item | {"id": number} for number, item in zip([1, 2, 0], items_with_gold(*"xyy"), strict=True)]
    manifest = write_plain(tmp_path, "choice", items, protocol={"options": ["x", "y"]})
    lines = [{"id": item["id"], "prediction": item["gold"]} for item in items]
    result = score_answers(manifest, json_lines(lines))
    assert (result["correct"], result["warnings"]) == (3, [])
    counting = score_answers(manifest, json_lines(sorted(lines, key=lambda line: line["id"])))
    assert counting["correct"] == 3
    assert "as positions they would pair differently" in counting["warnings"][0]


def test_answers_to_a_larger_set_are_refused_with_a_remedy_that_works(tmp_path):
    manifest = write_quiz(tmp_path)
    lines = rows_of(prediction=LETTERS) + [
        {"id": f"other{number}", "prediction": "A"} for number in range(20)
    ]
    with pytest.raises(Refusal, match='score those that are here with pair_by="id"'):
        score_answers(manifest, json_lines(lines))
    result = score_answers(manifest, json_lines(lines), pair_by="id")
    assert (result["correct"], result["warnings"][0][:22]) == (6, "Ignored 20 unknown ids")
    with pytest.raises(Refusal, match=r"Its items have ids such as 'q0', 'q1', 'q2'\.$"):
        score_answers(manifest, json_lines(lines[6:]))


@pytest.mark.parametrize("heading", ["", "문항;답\n", "Run of Monday\n\n문항;답\n"])
def test_a_table_with_unknown_headings_or_none(tmp_path, heading):
    file = heading + "".join(f"{item_id};{letter}\n" for item_id, letter in zip(IDS, HALF_RIGHT, strict=True))
    result = score_answers(write_quiz(tmp_path), file)
    assert (result["correct"], result["warnings"]) == (3, [])


def test_a_separator_inside_a_cell_of_a_table_with_no_headings_is_refused(tmp_path):
    with pytest.raises(Refusal, match=r"row 2 has 3 cells, and row 1 has 2\. .* double quotes"):
        score_answers(write_quiz(tmp_path), "q0,oak\nq1,perch, or harp\nq2,basalt\n")


def test_a_refusal_names_the_row_as_a_spreadsheet_numbers_it(tmp_path):
    file = 'My run\n\nid,pred,note\nq0,A,"two\nlines"\n\nq0,B,\n'
    with pytest.raises(Refusal, match="see row 4 and row 6"):
        score_answers(write_quiz(tmp_path), file)


def test_a_nearly_perfect_column_beside_prose_is_scored_with_a_warning(tmp_path):
    result = score_answers(
        write_quiz(tmp_path), json_lines(rows_of(answer=[*LETTERS[:5], "A"], rationale=PROSE))
    )
    assert (result["correct"], "'rationale' could hold them too" in result["warnings"][0]) == (5, True)


def test_an_answer_column_beside_a_prediction_is_checked_as_gold(tmp_path):
    shuffled = ["DCBA"[gold] for gold in GOLD]
    result = score_answers(write_quiz(tmp_path), sheet(rows_of(answer=shuffled, prediction=shuffled)))
    assert "'answer' seems to be the file's own gold" in result["warnings"][0]


@pytest.mark.parametrize(
    ("column", "values", "expected_warning"),
    [
        ("uuid", [f"7f-{number}a" for number in range(6)], "looks like ids"),
        ("finished", [5, 3, 1, 0, 2, 4], "reorders the rows"),
    ],
)
def test_a_column_that_may_or_may_not_be_a_key_is_named(tmp_path, column, values, expected_warning):
    manifest = write_quiz(tmp_path)
    file = sheet([{column: value, "pred": letter} for value, letter in zip(values, LETTERS, strict=True)])
    [warning] = score_answers(manifest, file)["warnings"]
    assert re.search(f"'{column}'.*{expected_warning}.*--pair-by order", warning)
    result = score_answers(manifest, file, pair_by="order")
    assert (result["correct"], result["warnings"]) == (6, [])


@pytest.mark.parametrize(
    ("day", "tonnes", "warning"),
    [
        ("2026-03-01", "1203.5", None),
        ("01/03/26", "1203.5", "Most answers write 'day' like '01/03/26', and gold like '2026-03-01'."),
        ("2026-03-01", "1,203.5", "In 2 answers, 'tonnes' is not a number, and cannot score: '1,203.5'."),
        ("2026-03-01", "", "No answer has a value for 'tonnes'."),
    ],
)
def test_fields_that_a_spreadsheet_has_rewritten_are_reported(tmp_path, day, tonnes, warning):
    items = items_with_gold(*[{"day": "2026-03-01", "tonnes": 1203.5}] * 2)
    manifest = write_plain(
        tmp_path, "fields", items, protocol={"fields": {"day": "exact", "tonnes": "number"}}
    )
    result = score_answers(
        manifest, sheet([{"id": item["id"], "day": day, "tonnes": tonnes} for item in items])
    )
    assert (result["correct"], len(result["warnings"])) == ((0, 1) if warning else (2, 0))
    assert all(text.startswith(warning) for text in result["warnings"])


def test_the_index_of_a_frame_that_pandas_split_is_a_key(tmp_path):
    frame = {"columns": ["pred"], "index": [*range(6)][::-1], "data": [[letter] for letter in LETTERS[::-1]]}
    assert score_answers(write_quiz(tmp_path), json.dumps(frame))["correct"] == 6


def test_a_reworded_question_is_refused_until_pairing_by_id_is_requested(tmp_path):
    manifest = write_quiz(tmp_path)
    questions = ["Which one is a tree?", *(question for question, _, _ in QUESTIONS[1:])]
    file = sheet(rows_of(question=questions, pred=LETTERS))
    with pytest.raises(Refusal, match=r"row 2 is an answer to 'Which one is a tree.*pair_by=\"id\""):
        score_answers(manifest, file)
    result = score_answers(manifest, file, pair_by="id")
    assert (result["correct"], result["warnings"][0]) == (
        6,
        "On 1 item, the file's question is not this revision's: 'q0'.",
    )


def test_fields_under_a_systems_own_affix_compete_with_the_bare_ones(tmp_path):
    items = items_with_gold({"city": "Oslo", "open": True}, {"city": "Bern", "open": False})
    manifest = write_plain(tmp_path, "fields", items, protocol={"fields": {"city": "folded", "open": "bool"}})
    file = sheet(
        [{"id": item["id"], **item["gold"], "gpt4_city": "Oslo", "gpt4_open": True} for item in items]
    )
    with pytest.raises(
        Refusal, match=r"'city, open' equals gold throughout.*answer_column=\"gpt4_city, gpt4_open\""
    ):
        score_answers(manifest, file)
    named = ("gpt4_city, gpt4_open", "gpt4_city", "(fields)")
    assert [score_answers(manifest, file, answer_column=name)["correct"] for name in named] == [1, 1, 2]
