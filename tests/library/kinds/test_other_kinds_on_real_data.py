"""The fields, choice and judged kinds reproduce the figures that the README of the shared real data gives."""

import json
import zipfile

import pytest

import paribus
from paribus import Refusal
from tests.support.benchmarks import write_plain
from tests.support.needs import shared_data
from tests.support.processes import run_paribus


def score(folder, file, manifest="benchmark.toml"):
    return paribus.score(shared_data(folder) / manifest, shared_data(folder) / f"predictions/{file}.jsonl")


@pytest.mark.parametrize(("file", "figures"), [("gpt-5.4", (16, 4, 9, 5)), ("gpt-5.4-nano", (9, 1, 6, 11))])
def test_gone_for_good(file, figures):
    result = score("gone-for-good", file)
    assert (
        result["correct"],
        result["groups"]["correct"],
        result["groups"]["one_answer"],
        result["counters"]["false_safe"],
    ) == figures
    assert result["metrics"]["group_accuracy"] == round(100 * figures[1] / 18, 2)
    # The two items of a pair can differ in hops.
    assert {
        tag_slice["tag"] for tag_slice in result["slices"] if "group_accuracy" not in tag_slice["metrics"]
    } == {"hops"}


@pytest.mark.parametrize(
    ("file", "figures"), [("meditron-plain", (116, 259)), ("meditron-json-schema", (188, 159))]
)
def test_pubmedqa(file, figures):
    result = score("pubmedqa", file)
    assert (result["correct"], result["verdicts"]["format_error"]) == figures
    assert result["baselines"][0] == {"name": "Always 'yes'", "score": 55.2, "correct": 276}


def test_hellaswag():
    assert score("hellaswag", "gemma-2b-it-int4")["metrics"] == {"accuracy": 47, "accuracy_norm": 57}


@pytest.mark.parametrize(
    ("judge", "correct", "kappa"),
    [("human", [214, 227], 1), ("gpt-4", [206, 207], 0.6647), ("davinci", [230, 204], 0.6036)],
)
def test_nq301(judge, correct, kappa):
    folder = shared_data("nq301")
    files = [folder / f"predictions/instructgpt-{shots}shot.jsonl" for shots in ("zero", "few")]
    printed = run_paribus(
        "score", folder / f"{judge}.toml", *files, "--against", folder / "human.toml", "--json"
    ).stdout
    results = [json.loads(line) for line in printed.splitlines()]
    assert (
        [result["correct"] for result in results],
        results[0]["agreement"]["n"],
        results[0]["agreement"]["kappa"],
    ) == (correct, 596, kappa)


def samples_of(path):
    if path.suffix == ".json":
        return json.loads(path.read_text())["samples"]
    with zipfile.ZipFile(path) as log:
        return [
            json.loads(log.read(name)) for name in sorted(log.namelist()) if name.endswith("epoch_1.json")
        ]


@pytest.mark.parametrize("with_ids", [True, False])
@pytest.mark.parametrize(
    ("log", "accuracy", "runs"),
    [("arc-easy-qwen.json", 33.33, 1), ("mmlu-gpt-4o.eval", 0, 1), ("popularity-two-epochs.eval", 75, 2)],
)
def test_inspect_logs_give_what_they_report(tmp_path, log, accuracy, runs, with_ids):
    path = shared_data("logs") / log
    items = [
        {"prompt": sample["input"], "options": sample.get("choices", ["Yes", "No"]), "gold": sample["target"]}
        | ({"id": sample["id"]} if with_ids else {})
        for sample in samples_of(path)
    ]
    result = paribus.score(write_plain(tmp_path, "choice", items), path)
    assert (
        result["metrics"]["accuracy"],
        result["runs"],
        result["verdicts"]["format_error"],
        result["warnings"],
    ) == (accuracy, runs, 0, [])
    assert result["spread"] == ({"accuracy": 35.36} if runs > 1 else {})


def test_a_log_with_three_unnamed_filters_is_ambiguous(tmp_path):
    path = shared_data("logs") / "llama3.1-pro16-three-filters.jsonl"
    items = [json.loads(line)["doc"] for line in path.read_text().splitlines()[:10]]
    columns = {
        "prompt": "sentence",
        "gold": "answer",
        "options": ["option1", "option2"],
        "gold_as": "index-from-1",
    }
    manifest = write_plain(tmp_path, "choice", items, columns=columns)
    with pytest.raises(Refusal, match=r'3 filters.*answer_column="filter 1"'):
        paribus.score(manifest, path)
    with pytest.raises(Refusal, match=r"no answer in 'filter 2' can be read.*\[invalid\]"):
        paribus.score(manifest, path, answer_column="filter 2")


def test_a_log_of_another_benchmark_is_refused():
    with pytest.raises(Refusal, match="does not hold that item's question"):
        paribus.score(
            shared_data("pubmedqa"), shared_data("hellaswag") / "predictions/gemma-2b-it-int4.jsonl"
        )
