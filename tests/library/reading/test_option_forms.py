"""Whether answers are text, letters or indexes is decided once for the whole file."""

import pytest

from paribus import Refusal
from paribus.benchmark.manifest import read_manifest
from paribus.loading.revision import load_revision
from tests.support.benchmarks import items_with_gold, score_answers, verdicts, write_plain
from tests.support.layouts import json_lines, sheet
from tests.support.quiz import GOLD, LETTERS, QUESTIONS, quiz_items, rows_of, write_quiz


@pytest.mark.parametrize(
    "write",
    [
        lambda index, text: f"({'ABCD'[index]})",
        lambda index, text: f"**{'abcd'[index]}**.",
        lambda index, text: f"[{'ABCD'[index]}]",
        lambda index, text: f"Option {'ABCD'[index]}",
        lambda index, text: "ＡＢＣＤ"[index],
        lambda index, text: "①②③④"[index],
        lambda index, text: f"{index + 1}번",
        lambda index, text: "가나다라"[index],
        lambda index, text: "АБВГ"[index],
        lambda index, text: f"{'ABCD'[index]}. {text}",
        lambda index, text: f"({index + 1}) {text.upper()}",
        lambda index, text: f"“{text}”",
        lambda index, text: float(index),
        lambda index, text: index + 1,
        lambda index, text: f"{index}E+00",
    ],
)
def test_the_usual_ways_to_write_an_option_are_read(tmp_path, write):
    chosen = [*GOLD[:-1], 0]
    answers = [write(index, options[index]) for index, (_, options, _) in zip(chosen, QUESTIONS, strict=True)]
    result = score_answers(write_quiz(tmp_path), answers)
    assert (verdicts(result["items"]), result["warnings"]) == (["correct"] * 5 + ["wrong"], [])


def test_a_letter_that_is_also_an_options_text_follows_the_rest_of_the_file(tmp_path):
    items = items_with_gold("N", "S", "tin", options=["C", "N", "B", "S"])
    items[2]["options"] = ["wax", "tin", "oak", "fur"]
    manifest = write_plain(tmp_path, "choice", items)
    letters = score_answers(manifest, ["B", "D", "B"])
    assert (letters["correct"], letters["option_form"]) == (3, "letter")
    texts = score_answers(manifest, ["B", "S", "tin"])
    assert (texts["items"][0]["detail"], texts["option_form"]) == ("Chose 'B'.", "text")


def test_text_wins_where_it_fits_throughout_and_the_other_reading_is_named(tmp_path):
    manifest = write_plain(
        tmp_path, "choice", items_with_gold(0, 1, options=["1", "0"]), columns={"gold_as": "index"}
    )
    result = score_answers(manifest, [1, 0])
    assert result["correct"] == 2
    assert "They could also be indexes from 0, which would change 2" in result["warnings"][0]
    overridden = score_answers(manifest, [1, 0], option_form="index")
    assert (overridden["correct"], overridden["warnings"]) == (0, [])


@pytest.mark.parametrize(("gold_as", "correct"), [("index", 4), ("index-from-1", 1)])
def test_numbers_that_could_count_either_way_count_as_gold_does(tmp_path, gold_as, correct):
    result = score_answers(write_quiz(tmp_path, gold_as), [1, 1, 2, 3, 1, 1])
    assert (result["correct"], result["option_form"]) == (correct, gold_as)
    assert "could also be indexes" in result["warnings"][0]


def test_numbers_that_nothing_decides_are_refused_with_the_choices(tmp_path):
    manifest = write_quiz(tmp_path, "letter")
    with pytest.raises(Refusal, match='option_form="index" or option_form="index-from-1"'):
        score_answers(manifest, [1, 2, 3, 3, 2, 3])
    assert score_answers(manifest, [1, 2, 3, 3, 2, 3], option_form="index-from-1")["correct"] == 5


def test_one_file_never_counts_both_from_0_and_from_1(tmp_path):
    result = score_answers(write_quiz(tmp_path), [0, 2, 3, 4, 2, 3], option_form="index-from-1")
    assert verdicts(result["items"]) == ["format_error"] + ["correct"] * 5


def test_a_stray_number_among_letters_is_not_guessed_at(tmp_path):
    result = score_answers(write_quiz(tmp_path), [*LETTERS[:-1], 2])
    assert verdicts(result["items"])[-1] == "format_error"
    assert result["warnings"][0].startswith("1 answer could be indexes from 0 or indexes from 1")


def test_a_form_that_no_answer_has_is_refused(tmp_path):
    with pytest.raises(Refusal, match=r'no answer is among indexes from 0.*option_form="letter"'):
        score_answers(write_quiz(tmp_path), LETTERS, option_form="index")


@pytest.mark.parametrize(
    "shown_as",
    [
        lambda question, options: {"choices": options},
        lambda question, options: {
            "options": [f"{letter}. {text}" for letter, text in zip("ABCD", options, strict=True)]
        },
        lambda question, options: {
            f"option_{letter}": text for letter, text in zip("abcd", options, strict=True)
        },
        lambda question, options: {
            "input": question
            + "".join(f"\n({letter}) {text}" for letter, text in zip("ABCD", options, strict=True))
        },
    ],
)
@pytest.mark.parametrize("save", [json_lines, sheet])
def test_a_letter_follows_the_options_that_its_own_record_shows(tmp_path, shown_as, save):
    rows = rows_of(pred=["DCBA"[gold] for gold in GOLD])
    rows = [
        row | shown_as(question, options[::-1])
        for row, (question, options, _) in zip(rows, QUESTIONS, strict=True)
    ]
    result = score_answers(write_quiz(tmp_path), save(rows))
    assert (result["correct"], result["warnings"]) == (6, [])


def test_options_that_are_not_the_items_are_reported(tmp_path):
    rows = rows_of(pred=LETTERS, options=[["un", "deux", "trois", "quatre"]] * 6)
    assert (
        "the options in the file are not the item's"
        in score_answers(write_quiz(tmp_path), json_lines(rows))["warnings"][0]
    )


def test_a_file_with_no_readable_answer_is_refused_with_an_example(tmp_path):
    manifest = write_quiz(tmp_path)
    with pytest.raises(
        Refusal, match=r'6 answers are written as a sentence.*{"id": "q0", "prediction": "A"}'
    ):
        score_answers(manifest, [f"I think the answer is ({letter})." for letter in LETTERS])
    with pytest.raises(Refusal, match="every answer in 'answer' is blank"):
        score_answers(manifest, [""] * 6)


def test_the_result_says_what_each_wrong_form_cost(tmp_path):
    answers = ["A", "The answer is B", "Answer: D", "D) since it is bowed", "B", "C"]
    assert score_answers(write_quiz(tmp_path), answers)["warnings"] == [
        '2 answers are written as a sentence, such as "The answer is B"; cut down to the letter, '
        "they would score 4, not 3, of 6 items.",
        "1 answer is written with other text after the letter; cut after the letter, "
        "it would score 4, not 3, of 6 items.",
    ]


def test_a_line_that_starts_with_a_hash_is_an_answer_unless_the_file_is_too_long(tmp_path):
    manifest = write_plain(
        tmp_path, "choice", items_with_gold("#1", "--", "#1"), protocol={"options": ["#1", "--"]}
    )
    assert score_answers(manifest, "#1\n--\n#1\n")["correct"] == 3
    titled = score_answers(manifest, "# My run\n#1\n--\n#1\n")
    assert (titled["correct"], titled["warnings"]) == (
        3,
        ["Took '# My run' for a heading, and not for an answer."],
    )
    assert "If that is a heading" in score_answers(manifest, "답\n#1\n--\n")["warnings"][0]


def test_an_answer_that_reads_like_a_heading_is_an_answer(tmp_path):
    manifest = write_plain(
        tmp_path, "choice", items_with_gold("no", "yes", "no"), protocol={"options": ["yes", "no"]}
    )
    for file in (
        "no\nyes\nno\n",
        "q0,no\nq1,yes\nq2,no\n",
        "id,label,pred\nq0,no,no\nq1,yes,yes\nq2,no,no\n",
        "label,pred\nno,no\nyes,yes\nno,no\n",
    ):
        assert score_answers(manifest, file)["correct"] == 3


def test_an_option_named_null_is_not_taken_for_the_trap(tmp_path):
    result = score_answers(
        write_plain(tmp_path, "choice", items_with_gold("null", "0", options=["0", "null"])), ["B", "B"]
    )
    assert result["metrics"] == {"accuracy": 50}


@pytest.mark.parametrize("gold", [["②", "①"], ["2번", "1번"], ["(B)", "(A)"]])
def test_gold_may_be_a_label_even_where_the_options_are_numbers(tmp_path, gold):
    revision = load_revision(
        read_manifest(write_plain(tmp_path, "choice", items_with_gold(*gold, options=["2", "1"])))
    ).dataset
    assert [item.gold for item in revision.items] == ["1", "2"]


def test_gold_that_may_count_from_1_is_not_read_from_0_without_a_warning(tmp_path):
    items = items_with_gold(1, 2, options=["x", "y", "z"])
    assert (
        "may count from 1" in score_answers(write_plain(tmp_path, "choice", items), ["x", "y"])["warnings"][0]
    )
    declared = write_plain(tmp_path, "choice", items, columns={"gold_as": "index"})
    assert score_answers(declared, ["x", "y"])["warnings"] == []


def test_one_stray_number_does_not_turn_numeric_options_into_indexes(tmp_path):
    gold = [1, 2, 3, 4] * 5
    manifest = write_plain(
        tmp_path,
        "choice",
        items_with_gold(*gold),
        protocol={"options": [1, 2, 3, 4, 5]},
        columns={"gold_as": "text"},
    )
    result = score_answers(manifest, [0, *gold[1:]])
    assert (result["correct"], result["option_form"]) == (19, "text")
    assert "could also be indexes from 0" in result["warnings"][0]


def test_options_that_look_like_labels_do_not_override_a_file_of_letters(tmp_path):
    items = quiz_items()
    for item in items:
        item["options"] = ["(d)", "(c)", "(b)", "(a)"]
    result = score_answers(write_plain(tmp_path, "choice", items), LETTERS)
    assert (result["correct"], result["warnings"]) == (6, [])


def test_the_prompt_shows_the_order_even_beside_the_question_and_the_original_options(tmp_path):
    rows = rows_of(pred=["DCBA"[gold] for gold in GOLD])
    for row, (question, options, _) in zip(rows, QUESTIONS, strict=True):
        listed = "".join(f"\n{letter}. {text}" for letter, text in zip("ABCD", options[::-1], strict=True))
        row |= {"question": question, "options": options, "prompt": question + listed}
    assert score_answers(write_quiz(tmp_path), json_lines(rows))["correct"] == 6


@pytest.mark.parametrize(
    "write",
    [
        lambda options: " ".join(f"({letter}) {text}" for letter, text in zip("ABCD", options, strict=True)),
        lambda options: ["A"],
        lambda options: "big, " + ", ".join(options[:3]) + ", other",
    ],
)
def test_a_column_of_options_that_is_not_a_plain_list_breaks_nothing(tmp_path, write):
    rows = rows_of(pred=LETTERS, choices=[write(options) for _, options, _ in QUESTIONS])
    assert score_answers(write_quiz(tmp_path), json_lines(rows))["correct"] == 6


def test_a_letter_that_is_none_of_the_listed_labels_is_not_read_as_a_position(tmp_path):
    manifest = write_plain(
        tmp_path, "choice", items_with_gold("(B)", "(D)", "(D)"), protocol={"options": ["(B)", "(C)", "(D)"]}
    )
    result = score_answers(manifest, ["(A)", "D", "C"])
    assert (verdicts(result["items"]), result["warnings"]) == (["format_error", "correct", "wrong"], [])


def test_numbers_that_may_be_losses_are_not_maximised_without_a_warning(tmp_path):
    losses = [[1.1 if index == gold else 2.3 for index in range(4)] for gold in GOLD]
    assert "If they are losses" in score_answers(write_quiz(tmp_path), losses)["warnings"][0]


def test_a_file_that_is_mostly_unreadable_says_so(tmp_path):
    result = score_answers(write_quiz(tmp_path), ["A", "B", "yes", "yes", "no", "no"])
    assert result["warnings"][0].startswith(
        "4 of the 6 answers in 'answer' cannot be read. The first, in record 3, is 'yes'."
    )


def test_numbers_for_classes_say_what_they_were_taken_to_mean(tmp_path):
    manifest = write_plain(
        tmp_path, "choice", items_with_gold("yes", "no"), protocol={"options": ["yes", "no"]}
    )
    assert "so 0 means 'yes'" in score_answers(manifest, [1, 0])["warnings"][0]
