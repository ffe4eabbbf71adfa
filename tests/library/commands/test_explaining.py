"""`paribus explain`, `paribus compare` and the warnings about formatting say why answers lost points."""

import pytest

import paribus
from tests.support.benchmarks import answers, numbered, question, write_benchmark, write_json
from tests.support.processes import run_paribus

LOWEST = "SELECT name FROM t ORDER BY n LIMIT 1"
CASES = [
    ("SELECT name, n FROM t", "SELECT n, name FROM t", "the columns are in another order"),
    ("SELECT name FROM t", "SELECT n, name FROM t", "without 1 extra column"),
    ("SELECT name, n FROM t", "SELECT name FROM t", "gold has 1 more"),
    ("SELECT 2.0 / 3", "SELECT round(2.0 / 3, 2)", "they agree to 2 decimals"),
    ("SELECT 0.3", "SELECT 0.1 + 0.2", "they agree to 9 decimals"),
    ("SELECT 2020", "SELECT '2020'", "only in type"),
    (LOWEST, "SELECT 'b'", "this answer is another of the tied results"),
    ("SELECT 1", "```sql\nSELECT 1\n```", "in Markdown fences; unwrapped, it would be `correct`"),
    (LOWEST, "SELECT 'z'", None),
    ("SELECT name FROM t ORDER BY n DESC LIMIT 1", "SELECT 'a'", None),
    ("SELECT 0.31", "SELECT 0.34", None),
    ("VALUES (1, 2), (2, 3)", "VALUES (1, 3), (2, 2)", None),
]


def explain(folder, gold, answer, item_id=101):
    manifest = write_benchmark(folder, [question(101, gold, evidence="A clue")])
    return run_paribus("explain", manifest, write_json(folder / "p.json", {101: answer}), item_id)


@pytest.mark.parametrize(("gold", "answer", "hint"), CASES)
def test_a_near_miss_gets_its_hint_and_no_other_does(tmp_path, gold, answer, hint):
    printed = explain(tmp_path, gold, answer).stdout
    assert printed.startswith("Item 101 (shop): ")
    assert (hint in printed) if hint else ("Hint" not in printed)


def test_it_shows_the_question_both_queries_and_the_rows_or_the_error(tmp_path):
    printed = explain(tmp_path, "SELECT name FROM t", "VALUES ('a'), ('\x1b[2Jz')").stdout
    for part in (
        "Question 101?",
        "A clue",
        "Gold\n  SELECT name FROM t",
        "Only in gold: 2 rows\n  'b'\n  'c'",
        "[2Jz'",
    ):
        assert part in printed
    assert "\x1b" not in printed
    assert "error\nno such column: absent" in explain(tmp_path, "SELECT 1", "SELECT absent").stdout
    unknown = explain(tmp_path, "SELECT 1", "SELECT 1", 7)
    assert (unknown.returncode, unknown.stderr) == (
        2,
        "Error: There is no item '7'. The scored ids include '101'.\n",
    )


def test_markdown_fences_are_not_removed_and_a_warning_gives_their_cost(bird):
    report = paribus.score(bird / "2024-06", bird / "predictions/gpt-4-turbo.json")
    assert report["correct"] == 62
    assert report["warnings"] == [
        "41 answers are in Markdown fences; unwrapped, they would score 84, not 62, of 140 items."
    ]


def test_warnings_give_the_cost_of_other_formatting_mistakes(tmp_path):
    items = numbered(3)
    file = write_json(
        tmp_path / "p.json",
        answers(items, 1) | {"102": "SELECT 102; Hope that helps", "103": "SELECT\u00a0103"},
    )
    first, second = paribus.score(write_benchmark(tmp_path, items), file)["warnings"]
    assert (
        first == "1 answer is followed by more text; cut after the first statement, "
        "it would score 2, not 1, of 3 items."
    )
    assert "no-break spaces" in second


def test_compare_gives_the_sites_comparison(bird):
    files = [bird / f"predictions/{name}.json" for name in ("gpt-4-turbo", "ta-gpt-4-turbo")]
    printed = run_paribus("compare", bird / "2024-06", *files).stdout
    assert "B gained 42, lost 3; both 59, neither 36\nPaired test on EX: p = 8.65e-10" in printed
    assert "ta-gpt-4-turbo.json leads gpt-4-turbo.json by 27.86 points" in printed
    across = run_paribus("compare", bird / "2026-plat", *files, "--written-for", bird / "2024-06").stdout
    assert "2026-plat, 88 unchanged items" in across
