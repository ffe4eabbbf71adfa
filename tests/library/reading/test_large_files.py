"""A large file is streamed with its long texts on disk, and gives what it would give if read whole."""

import gzip
import json
import resource
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import paribus
from paribus.cli.packing import pack
from paribus.files import OFFLINE_LIMIT, SizeLimit
from paribus.formats import long_texts, source
from paribus.offline.threads import no_progress
from tests.harness_logs import questions
from tests.support.benchmarks import question, write_benchmark, write_plain
from tests.support.processes import PARIBUS
from tests.support.quiz import GOLD, IDS, LETTERS, quiz_items, write_quiz

LOGS = Path(questions.__file__).parent
REASONING = "Let me think about this once more, from the start. " * 40


@pytest.fixture
def stream_everything(monkeypatch):
    """Return a function after which even a small file is streamed, with all but its short texts on disk."""

    def start():
        monkeypatch.setattr(source, "STREAMED_BYTES", 0)
        monkeypatch.setattr(source, "_PIECE_BYTES", 700)
        monkeypatch.setattr(long_texts, "_MIN_LENGTH", 6)
        monkeypatch.setattr(long_texts, "_END_LENGTH", 2)

    return start


def write_lines(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def outcome(benchmark, path, **options):
    try:
        return paribus.score(benchmark, path, details=True, **options) | {"predictions": ""}
    except paribus.Refusal as refusal:
        return refusal.cause.partition(": ")[2]


def benchmark_for(log):
    name = next((name for name in ("numbers", "select-all") if name in log.name), "choice")
    return LOGS / "benchmarks" / f"{name}.toml"


@pytest.mark.parametrize("log", sorted((LOGS / "logs").iterdir()), ids=lambda path: path.name)
def test_a_log_scores_the_same_whole_streamed_and_as_submit_sends_it(log, tmp_path, stream_everything):
    options = {"answer_column": "strict-match"} if "chain-of-thought" in log.name else {}
    whole = outcome(benchmark_for(log), log, **options)
    assert whole["correct"] > 0
    stream_everything()
    assert outcome(benchmark_for(log), log, **options) == whole

    packed = pack(log, lambda size: None, no_progress)
    assert gzip.decompress(packed.data).startswith(b'{"paribus_condensed_log":1')
    (tmp_path / "sent").write_bytes(packed.data)
    assert outcome(benchmark_for(log), tmp_path / "sent", **options) == whole


@pytest.mark.parametrize("column", ["prediction", "response"])
def test_an_answer_in_the_middle_of_a_long_output_is_found(column, tmp_path, stream_everything):
    manifest = write_quiz(tmp_path, protocol={"extract": ["boxed"], "runs": 2})
    lines = [
        {"id": item_id, "run": run, column: f"  {REASONING}\\boxed{{{letter if run else 'D'}}}{REASONING}\n"}
        for run in range(2)
        for item_id, letter in zip(IDS, LETTERS, strict=True)
    ]
    path = write_lines(tmp_path / "p.jsonl", lines)
    whole = outcome(manifest, path)
    stream_everything()
    assert source.Source(path.read_bytes(), OFFLINE_LIMIT).is_streamed
    assert outcome(manifest, path) == whole
    assert whole["correct"] == (6 + 1) / 2


def test_outputs_that_differ_only_in_the_middle_are_two_answers(tmp_path, stream_everything):
    stream_everything()
    manifest = write_quiz(tmp_path, protocol={"extract": ["boxed"]})
    lines = [{"id": "q0", "prediction": f"{REASONING}\\boxed{{{letter}}}{REASONING}"} for letter in "AAB"]
    assert outcome(manifest, write_lines(tmp_path / "same.jsonl", lines[:2]))["correct"] == 1
    assert "with different answers" in outcome(manifest, write_lines(tmp_path / "other.jsonl", lines))


@given(st.lists(st.text(" \n<>0a\ud800é", max_size=30), max_size=4), st.integers(0, 600))
def test_any_text_comes_back_as_it_was(pieces, padding):
    store = long_texts.LongTexts(enabled=True)
    text = ("x" * padding).join(pieces)
    value = {"a": [text, 1, None], "b": store.shorten("y" * 1000).replace("y", "z")[:20]}
    assert store.restore(store.keep(value)) == value
    assert store.restore(store.shorten(text).strip()) == text.strip()


@pytest.mark.parametrize(
    ("bad_line", "cause"),
    [
        (b'{"id": "q1", oops}', "not valid JSON at line 41, column 14"),
        (b'{"id": "q1", "prediction": "A', "at line 41, column 28: the file was cut short"),
        (b'{"id": "\xff"}', "not UTF-8 text (at byte 1,288)"),
    ],
)
def test_a_fault_in_a_streamed_file_is_placed(bad_line, cause, tmp_path, stream_everything):
    (tmp_path / "p.jsonl").write_bytes(b'{"id": "q0", "prediction": "A"}\n' * 40 + bad_line)
    stream_everything()
    assert cause in outcome(write_quiz(tmp_path), tmp_path / "p.jsonl")


@pytest.mark.parametrize(
    "change",
    [
        {"chosen": [4]},
        {"keys": [1]},
        {"prompt": True, "texts": []},
        {"cells": {}},
        {"\ud800": 1},
        {"own_verdicts": {"any name at all": True}},
        {"keys": {f"id{number}": "0" for number in range(1000)}},
        {"place": "line 1" * 1000},
        {"options": [["a"], ["A", "B"]]},
    ],
)
def test_a_condensed_log_that_was_edited_badly_is_refused(change, tmp_path):
    packed = pack(LOGS / "logs/inspect-shuffled.eval", lambda size: None, no_progress)
    header, first, *others = map(json.loads, gzip.decompress(packed.data).splitlines())
    path = write_lines(tmp_path / "sent", [header, first | change, *others])
    assert "line 2 of this condensed log cannot be read" in outcome(LOGS / "benchmarks/choice.toml", path)


def test_version_1_of_a_condensed_log_is_read(tmp_path):
    header = {
        "paribus_condensed_log": 1,
        "sha256": "0" * 64,
        "layout": "a log",
        "default_column": "",
        "columns_are_fallbacks": False,
        "holds_questions": False,
        "keys_are_ids": True,
        "warnings": [],
    }
    line = {"column": "", "place": "line 1", "answer": LETTERS[1], "keys": {"id": IDS[1]}}
    assert paribus.score(write_quiz(tmp_path), write_lines(tmp_path / "log", [header, line]))["correct"] == 1


def test_a_log_whose_condensed_form_would_have_too_many_lines_is_sent_as_it_is(monkeypatch):
    monkeypatch.setattr("paribus.cli.packing.MAX_ROWS", 2)
    log = LOGS / "logs/inspect-shuffled.eval"
    assert pack(log, lambda size: None, no_progress).data == log.read_bytes()


def test_predictions_are_streamed_under_a_low_limit_too(stream_everything):
    stream_everything()
    lines = b'{"id": "q0", "prediction": "A"}\n' * 2
    assert source.Source(lines, SizeLimit(1000, allows_streaming=True)).is_streamed
    assert not source.Source(lines).is_streamed


def test_a_condensed_log_puts_no_control_character_in_a_message(tmp_path):
    packed = pack(LOGS / "logs/inspect-shuffled.eval", lambda size: None, no_progress)
    header, first, *others = map(json.loads, gzip.decompress(packed.data).splitlines())
    edited = [line | {"place": "here\0\x1b", "answer": "?", "chosen": None} for line in (first, *others)]
    cause = outcome(LOGS / "benchmarks/choice.toml", write_lines(tmp_path / "sent", [header, *edited]))
    assert "The first, in here" in cause
    assert cause.isprintable()


def test_submit_sends_a_small_table_as_it_is_and_compresses_a_large_one(tmp_path):
    small = write_lines(tmp_path / "p.jsonl", [{"id": "q0", "prediction": "A"}])
    assert pack(small, lambda size: None, no_progress)[:2] == ("p.jsonl", small.read_bytes())
    large = write_lines(tmp_path / "l.jsonl", [{"id": number, "output": REASONING} for number in range(5000)])
    sizes = []
    packed = pack(large, sizes.append, no_progress)
    assert (packed.name, gzip.decompress(packed.data)) == ("l.jsonl", large.read_bytes())
    assert sizes == [large.stat().st_size]


def score_in_400_mb(manifest, path):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (400 * 2**20, 400 * 2**20))

    command = [*PARIBUS, "score", manifest, path, "--json"]
    return subprocess.run(command, capture_output=True, text=True, preexec_fn=limit_memory, check=False)


@pytest.mark.extended
def test_a_file_that_is_larger_than_the_memory_allowed_is_scored(tmp_path):
    manifest = write_quiz(tmp_path, protocol={"extract": ["boxed"]})
    with (tmp_path / "p.jsonl").open("w") as file:
        for run in range(80):
            for item_id, letter in zip(IDS, LETTERS, strict=True):
                output = f"{run} {item_id} {REASONING * 500} \\boxed{{{letter if run % 4 else 'E'}}}"
                print(json.dumps({"id": item_id, "run": run, "output": output}), file=file)
    assert (tmp_path / "p.jsonl").stat().st_size > 450 * 2**20
    process = score_in_400_mb(manifest, tmp_path / "p.jsonl")
    (tmp_path / "p.jsonl").unlink()
    assert json.loads(process.stdout)["metrics"] == {"accuracy": 75}


@pytest.mark.extended
@pytest.mark.parametrize(
    ("start", "piece", "cause"),
    [
        (b'{"id": "q0"}\n{"output": "', b"x" * 2**20, "line 2 is longer than the limit of 32 MB"),
        (b"", b'{"id": "q0", "prediction": "A"}\n' * 2**15, "limit of 200,000 rows"),
        (b"", json.dumps({"id": "q0", "tokens": [0.5] * 200_000}).encode() + b"\n", "too many values"),
        (b"[\n", b'{"id": "q0", "prediction": "A"},\n' * 2**15, "Only JSON Lines"),
    ],
    ids=["line", "rows", "values", "one document"],
)
def test_a_file_past_a_limit_is_refused_in_little_memory(start, piece, cause, tmp_path):
    (tmp_path / "p.gz").write_bytes(gzip.compress(start) + gzip.compress(piece) * 450)
    process = score_in_400_mb(write_quiz(tmp_path), tmp_path / "p.gz")
    assert process.returncode == 2, process.stderr
    assert cause in process.stderr


@pytest.mark.extended
def test_a_mapping_may_be_as_large_as_a_file(tmp_path):
    outputs = {
        item_id: f"{REASONING * 9000}\\boxed{{{letter}}}"
        for item_id, letter in zip(IDS, LETTERS, strict=True)
    }
    assert sum(map(len, outputs.values())) > 100 * 2**20
    assert paribus.score(write_quiz(tmp_path, protocol={"extract": ["boxed"]}), outputs)["correct"] == 6


def test_long_options_in_another_order_are_found_in_a_streamed_table(tmp_path, stream_everything):
    items = [
        item | {"options": [f"{text}. {REASONING}" for text in item["options"]]} for item in quiz_items()
    ]
    manifest = write_plain(tmp_path, "choice", items)
    lines = [
        {"id": item["id"], **dict(zip("DCBA", item["options"], strict=True)), "pred": "DCBA"[gold]}
        for item, gold in zip(items, GOLD, strict=True)
    ]
    path = write_lines(tmp_path / "p.jsonl", [dict(sorted(line.items())) for line in lines])
    whole = outcome(manifest, path)
    stream_everything()
    assert outcome(manifest, path) == whole
    assert whole["correct"] == 6


def test_bare_answers_beside_whole_outputs_are_refused_in_a_streamed_table(tmp_path, stream_everything):
    items = [{"id": item_id, "prompt": f"What is {item_id}?", "gold": "yes"} for item_id in IDS]
    manifest = write_plain(tmp_path, "text", items, protocol={"extract": ["boxed", "whole"]})
    lines = [
        {"id": item_id, "prediction": "yes", "response": f"{REASONING}\\boxed{{{REASONING[:100]}}}"}
        for item_id in IDS
    ]
    path = write_lines(tmp_path / "p.jsonl", lines)
    whole = outcome(manifest, path)
    stream_everything()
    assert outcome(manifest, path) == whole
    assert "'prediction' holds bare answers" in whole


def test_long_queries_for_another_benchmark_are_refused_in_a_streamed_file(tmp_path, stream_everything):
    manifest = write_benchmark(tmp_path, [question(number, "SELECT n FROM t") for number in range(12)])
    lines = [
        {"id": number, "prediction": f"SELECT '{REASONING}' FROM other{number} WHERE '{REASONING}'"}
        for number in range(12)
    ]
    path = write_lines(tmp_path / "p.jsonl", lines)
    stream_everything()
    assert "read only tables of other databases" in outcome(manifest, path)


def test_long_keys_count_towards_the_limit_on_what_is_kept(monkeypatch):
    monkeypatch.setattr(long_texts, "MAX_BYTES", 2**20)
    store = long_texts.LongTexts(enabled=True)
    with pytest.raises(paribus.Refusal, match="apart from its long texts"):
        store.keep({"id": "q0", "x" * 2**21: 1})
