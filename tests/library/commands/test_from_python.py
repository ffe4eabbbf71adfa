"""`paribus.score` and `paribus.compare` on data in memory, and the flags that a CI step uses."""

import ast
import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import paribus
from paribus.errors import Remedy, RevisionMismatch
from paribus.offline import given_predictions
from tests.support.benchmarks import (
    answers,
    items_with_gold,
    numbered,
    write_benchmark,
    write_json,
    write_plain,
)
from tests.support.needs import shared_data
from tests.support.processes import run_paribus
from tests.support.quiz import GOLD, IDS, LETTERS, quiz_items, write_quiz

# The first four are right.
ANSWERS = [*LETTERS[:4], "A", None]
FRAME = pd.DataFrame({"id": IDS, "prediction": ANSWERS})
SHAPES = {
    "a mapping": dict(zip(IDS, ANSWERS, strict=True)),
    "records": FRAME.to_dict("records"),
    "a generator": (record for record in FRAME.to_dict("records")),
    "a list in order": ANSWERS,
    "an array of indexes": np.array([*GOLD[:4], 0, np.nan]),
    "a frame": FRAME,
    "a shuffled frame": FRAME.iloc[[3, 5, 0, 2, 1, 4]],
    "a shuffled frame with no ids": FRAME[["prediction"]].iloc[[3, 5, 0, 2, 1, 4]],
    "a shuffled frame with other names": FRAME.set_axis(["problem", "guess"], axis=1).iloc[::-1],
    "a frame with ids in an unnamed index": FRAME.set_index("id").rename_axis(None).iloc[::-1],
    "two frames joined": pd.concat([FRAME[:3], FRAME[3:].reset_index(drop=True)])[["prediction"]],
    "a frame indexed by id": FRAME.set_index("id").iloc[::-1],
    "a frame with nullable types": FRAME.convert_dtypes().assign(made=pd.Timestamp("2026-01-01")),
    "a series": FRAME.set_index("id")["prediction"].iloc[::-1],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_predictions_in_memory_score_as_a_file_does(shape, tmp_path):
    result = paribus.score(write_quiz(tmp_path), SHAPES[shape])
    assert [item["verdict"] for item in result["items"]] == ["correct"] * 4 + ["wrong", "missing"]


@pytest.mark.parametrize("column", ["idx", "position", "doc_id", "problem"])
@pytest.mark.parametrize("answer_column", ["prediction", "guess"])
def test_the_index_that_sorting_leaves_does_not_outrank_a_column_of_keys(column, answer_column, tmp_path):
    items = [item | {"id": number} for number, item in enumerate(quiz_items())]
    as_they_arrived = [{column: number, answer_column: LETTERS[number]} for number in (3, 5, 0, 2, 1, 4)]
    frame = pd.DataFrame(as_they_arrived).sort_values(column)
    result = paribus.score(write_plain(tmp_path, "choice", items), frame)
    assert (result["correct"], result["warnings"]) == (6, [])


def test_an_unnamed_index_that_reorders_the_rows_is_pointed_out(tmp_path):
    warnings = paribus.score(write_quiz(tmp_path), SHAPES["a shuffled frame with no ids"])["warnings"]
    assert "'frame index' was taken to number the items" in " ".join(warnings)


def test_some_rows_of_a_frame_are_placed_by_its_index(tmp_path):
    result = paribus.score(write_quiz(tmp_path), FRAME[["prediction"]].iloc[[0, 1, 3]])
    assert [item["id"] for item in result["items"] if item["verdict"] == "correct"] == ["q0", "q1", "q3"]


@pytest.mark.parametrize(
    "given",
    [
        np.array([0.1, 2.3], np.float32),
        pd.Series([0.1, 2.3], dtype="float32"),
        pd.DataFrame({"prediction": [0.1, 2.3]}, dtype="Float32"),
    ],
)
def test_a_number_of_single_precision_is_read_as_it_prints(given, tmp_path):
    assert paribus.score(write_plain(tmp_path, "text", items_with_gold("0.1", "2.3")), given)["correct"] == 2


def test_a_long_list_that_starts_with_a_missing_answer_is_read_as_a_short_one_is(tmp_path, monkeypatch):
    monkeypatch.setattr(given_predictions, "STREAMED_BYTES", 0)
    manifest = write_plain(tmp_path, "text", items_with_gold("a", "é", "c"))
    result = paribus.score(manifest, [np.nan, "é", "c"], details=True)
    assert [item["answer"] for item in result["items"]] == [None, "é", "c"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (None, "give a path, a mapping, a list of records or a DataFrame, not NoneType"),
        ({"q0": object()}, "a value is of the type object"),
        ({1: "A", "1": "B"}, "two keys name the same item"),
        ([], "holds no predictions"),
        (pd.concat([FRAME, FRAME], axis=1), "two columns have the same name"),
    ],
)
def test_what_is_not_predictions_is_refused(given, cause, tmp_path):
    with pytest.raises(paribus.Refusal, match=f"^predictions: .*{cause}"):
        paribus.score(write_quiz(tmp_path), given)


def test_a_refusal_names_a_keyword_in_python_and_a_flag_in_the_command(tmp_path):
    manifest = write_quiz(tmp_path)
    others = {f"other{number}": "A" for number in range(20)}
    path = write_json(tmp_path / "p.json", SHAPES["a mapping"] | others)
    with pytest.raises(RevisionMismatch, match=r'with pair_by="id"\.$'):
        paribus.score(manifest, path)
    with pytest.raises(RevisionMismatch, match=r'with pair_by="id"\.$'):
        paribus.compare(manifest, ANSWERS, path)
    assert "with --pair-by id." in run_paribus("score", manifest, path).stderr


def test_an_option_that_does_not_apply_is_named_as_a_keyword(tmp_path):
    with pytest.raises(paribus.Refusal, match=r"^time_limit is for SQL"):
        paribus.score(write_quiz(tmp_path), ANSWERS, time_limit=3)
    with pytest.raises(paribus.Refusal, match='with databases="DIR"'):
        paribus.score(tmp_path / "questions.json", ANSWERS)


@pytest.mark.parametrize("column", ["raw output", 'the "final" one', "a\\b", "答え"])
def test_a_suggested_keyword_can_be_pasted_into_python(column):
    sentence = Remedy("answer_column", [column]).as_keywords()
    assert ast.literal_eval(sentence.removeprefix("Say which with answer_column=")[:-1]) == column


def test_details_make_a_frame_with_a_row_for_each_item(tmp_path):
    manifest = write_quiz(tmp_path)
    path = write_json(tmp_path / "p.json", SHAPES["a mapping"])
    result = paribus.score(manifest, path, details=True)
    assert json.loads(run_paribus("score", manifest, path, "--json", "--details").stdout) == result
    frame = pd.DataFrame(result["items"]).set_index("id")
    assert frame.loc["q4", ["answer", "gold", "verdict", "tags"]].tolist() == ["zinc", "barley", "wrong", {}]
    assert frame["score"].sum() == 4
    wilson = binomtest(4, 6).proportion_ci(method="wilson")
    assert result["intervals"] == {"accuracy": [round(100 * end, 2) for end in wilson]}
    assert "gold" not in paribus.score(manifest, path)["items"][0]


@pytest.mark.parametrize(("correct_in_b", "exit_code"), [(20, 0), (18, 0), (15, 0), (14, 3), (30, 0)])
def test_only_a_loss_that_is_more_than_chance_fails(correct_in_b, exit_code, tmp_path):
    items = numbered(30)
    manifest = write_benchmark(tmp_path, items)
    a = write_json(tmp_path / "a.json", answers(items, 20))
    b = write_json(tmp_path / "b.json", answers(items, correct_in_b))
    process = run_paribus("compare", manifest, a, b, "--json", "--fail-if-worse")
    assert process.returncode == exit_code
    comparison = json.loads(process.stdout)
    assert comparison == paribus.compare(manifest, answers(items, 20), answers(items, correct_in_b))
    assert list(comparison) == ["metric", "difference", "interval", "p", "gained", "lost"]
    assert comparison["gained"] - comparison["lost"] == correct_in_b - 20
    assert comparison["p"] == pytest.approx(min(1, 2 * 0.5 ** abs(correct_in_b - 20)))


def test_compare_splits_changes_by_verdict_and_logs_warnings(tmp_path, caplog):
    manifest = write_quiz(tmp_path)
    a = write_json(tmp_path / "a.json", dict(zip(IDS, ["B", "B", "C", "no idea", "B"], strict=False)))
    b = write_json(tmp_path / "b.json", dict(zip(IDS, ["A", "A", "C", "D", "B", "C"], strict=True)))
    printed = run_paribus("compare", manifest, a, b).stdout
    assert "Semantic failures: 1 gained from (wrong 1), 1 lost to (wrong 1)" in printed
    assert "Process failures: 2 gained from (missing 1, format_error 1), 0 lost to\n" in printed
    paribus.compare(manifest, a, b)
    assert "a.json: No answer for 1 of 6 items" in caplog.text


def test_two_of_birds_baselines_compare_as_published():
    bird = shared_data("bird")
    files = [bird / "predictions" / f"{name}.json" for name in ("gpt-4-turbo", "ta-gpt-4-turbo")]
    comparison = paribus.compare(bird / "2024-06", *files)
    assert (comparison["metric"], comparison["gained"], comparison["lost"]) == ("ex", 42, 3)
    assert run_paribus("compare", bird / "2024-06", *files[::-1], "--fail-if-worse").returncode == 3
