"""Finding the answer in a model's whole output."""

import json
import tomllib

import pytest
import regex
import tomli_w

import paribus
from paribus.scoring.extraction import NOT_FOUND, Extractor
from tests.support.benchmarks import items_with_gold, score_answers, verdicts, write_plain
from tests.support.needs import shared_data
from tests.support.processes import run_paribus

LETTER = {"pattern": r"answer is \(?([A-D])"}


@pytest.mark.parametrize(
    ("rules", "output", "answer"),
    [
        (["boxed"], r"First \boxed{1}, then \boxed{\frac{1}{2}}.", r"\frac{1}{2}"),
        (["boxed"], r"\boxed {\{1, 2\}} and a brace }", r"\{1, 2\}"),
        (["boxed"], r"\boxed{3}, or cut short: \boxed{4", "3"),
        (["boxed"], "No box.", NOT_FOUND),
        (["code"], "```sql\nSELECT 1\n```\nBetter:\n```sql\r\nSELECT 2\r\n```\nDone.", "SELECT 2"),
        (["code"], "Here:\n```\nSELECT 3", "SELECT 3"),
        (["code"], "```SELECT 4```", "SELECT 4"),
        (["code", "whole"], " SELECT 5 ", "SELECT 5"),
        (["boxed", "whole"], ["18"], "18"),
        ([{"pattern": r"(\d+)"}], ["18"], "18"),
        ([LETTER], "The answer is (A). No, the answer is B.", "B"),
        ([LETTER, "boxed"], r"\boxed{C}", "C"),
        ([LETTER], None, None),
        ([LETTER], ["The answer is A", "The answer is B"], NOT_FOUND),
        (["boxed", "whole"], [r"\boxed{1}", "2"], [r"\boxed{1}", "2"]),
    ],
)
def test_the_first_rule_that_finds_an_answer_gives_its_last(rules, output, answer):
    assert Extractor(rules).answer_in(output) == answer


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"pattern": "(unclosed"}, "a valid pattern"),
        ({"pattern": r"answer is \d"}, "a group in parentheses"),
        ("box", "'boxed', 'code' or 'whole'"),
        ([], "or a list of these"),
    ],
)
def test_a_bad_rule_is_refused_with_its_manifest(tmp_path, rule, message):
    manifest = write_plain(tmp_path, "text", items_with_gold("a"), protocol={"extract": rule})
    with pytest.raises(paribus.Refusal, match=message):
        score_answers(manifest, ["a"])


def test_a_pattern_that_would_run_for_ever_is_named_as_the_cause(tmp_path):
    protocol = {"extract": {"pattern": r"^((a|aa)+)+\1$"}}
    manifest = write_plain(tmp_path, "text", items_with_gold("a", "b"), protocol=protocol)
    with pytest.raises(paribus.Refusal, match=r"pattern .* takes too long"):
        score_answers(manifest, ["a" * 200 + "!", "b"])


def test_the_rule_is_in_the_hash_and_one_rule_equals_a_list_of_it(tmp_path):
    def protocol_hash(**protocol):
        manifest = write_plain(tmp_path, "text", items_with_gold("a"), protocol=protocol)
        return score_answers(manifest, [r"\boxed{a}"])["protocol"]

    assert protocol_hash(extract="boxed") == protocol_hash(extract=["boxed"])
    assert len({protocol_hash(), protocol_hash(extract="boxed"), protocol_hash(extract="whole")}) == 3


def test_fields_are_read_from_a_fenced_block(tmp_path):
    protocol = {"extract": "code", "fields": {"port": "folded"}}
    manifest = write_plain(tmp_path, "fields", items_with_gold(*[{"port": "Oban"}] * 3), protocol=protocol)
    outputs = ['I think:\n```json\n{"port": "oban"}\n```', '```\n{"port": "Mull"}\n```', '{"port": "Oban"}']
    assert verdicts(score_answers(manifest, outputs)["items"]) == ["correct", "wrong", "format_error"]


def test_a_logs_own_output_is_read_and_not_its_filtered_answer(tmp_path):
    manifest = write_plain(tmp_path, "text", items_with_gold("7", "8"), protocol={"extract": "boxed"})
    lines = [
        {
            "doc_id": number,
            "doc": {"prompt": f"Question {number}?"},
            "resps": [[rf"So \boxed{{{7 + number}}}, in 2 steps."]],
            "filtered_resps": ["2"],
            "filter": name,
        }
        for name in ("strict-match", "flexible-extract")
        for number in range(2)
    ]
    assert score_answers(manifest, "\n".join(map(json.dumps, lines)))["correct"] == 2


def test_explain_marks_the_answer_in_its_output(tmp_path):
    manifest = write_plain(tmp_path, "text", items_with_gold("7", "8"), protocol={"extract": "boxed"})
    score_answers(manifest, [r"Six and one make \boxed{7}, I think.", r"\boxed{9}"])
    printed = run_paribus("explain", manifest, tmp_path / "predictions", "q0").stdout
    assert r"Six and one make \boxed{>>>7<<<}, I think." in printed


def test_birds_fenced_answers_score_once_they_are_extracted(tmp_path):
    folder = shared_data("bird")
    source = folder / "2024-06/benchmark.toml"
    table = tomllib.loads(source.read_text())
    table |= {key: str((source.parent / table[key]).resolve()) for key in ("items", "databases")}
    table["protocol"] = table.get("protocol", {}) | {"extract": ["code", "whole"]}
    (tmp_path / "benchmark.toml").write_text(tomli_w.dumps(table))
    [predictions] = folder.rglob("gpt-4-turbo.json")
    assert paribus.score(source, predictions)["correct"] == 62
    assert paribus.score(tmp_path, predictions)["correct"] == 84


def test_a_pattern_is_tried_again_when_other_threads_used_up_its_time(monkeypatch):
    finditer = regex.finditer

    def on_a_busy_worker(pattern, text, timeout):
        if timeout < 10:
            raise TimeoutError
        return finditer(pattern, text)

    monkeypatch.setattr(regex, "finditer", on_a_busy_worker)
    assert Extractor([LETTER]).answer_in("The answer is B.") == "B"
