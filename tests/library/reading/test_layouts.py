"""A file of SQL predictions gives the same answers in every layout, and a damaged one is refused."""

import gzip
import json
import random
import re
import tracemalloc
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import paribus
from paribus import Refusal
from paribus.benchmark.dataset import Dataset, Item, Listing
from paribus.benchmark.manifest import read_manifest
from paribus.kinds.sql.tokens import tokens
from paribus.loading.revision import load_revision
from tests.support.benchmarks import numbered, read_sql, write_benchmark
from tests.support.layouts import ENCODINGS, files_by_layout, json_lines, records, sheet

ITEMS = numbered(12)


def revision_of(items):
    scored = [
        Item(
            id=str(item["question_id"]),
            position=position,
            prompt={"database": "shop"},
            gold=item["SQL"],
            tags={},
        )
        for position, item in enumerate(items)
    ]
    return Dataset(
        scored, [Listing(str(item["question_id"]), item["question"], "shop") for item in items], {}
    )


def read(file, items=ITEMS, **options):
    """Read predictions that are given as bytes, as text, or as a value to save as JSON."""
    if not isinstance(file, bytes | str):
        file = json.dumps(file)
    data = file.encode() if isinstance(file, str) else file
    return read_sql(data, revision_of(items), **options)


def shuffler(seed):
    return lambda rows: random.Random(seed).sample(rows, len(rows))


@pytest.mark.parametrize(
    ("name", "correct"),
    [
        ("keyed-by-id.json", 110),
        ("list-with-gold.json", 99),
        ("list-partial.json", 78),
        ("wrapped.json", 87),
        ("commented.sql", 86),
    ],
)
def test_files_as_people_really_saved_them(bird, name, correct):
    assert paribus.score(bird / "2025-07", bird / "layouts" / name)["correct"] == correct


@pytest.mark.thorough
def test_a_real_file_scores_the_same_in_every_shape(bird, tmp_path):
    items = json.loads((bird / "2024-06/mini_dev_sqlite.json").read_bytes())
    original = json.loads((bird / "predictions/gpt-4.json").read_bytes()).values()
    answers = [
        " ".join(tokens(prediction.partition("\t----- bird")[0])).replace("\n", " ")
        for prediction in original
    ]
    correct_by_shape = {}
    for number, (name, text) in enumerate(files_by_layout(items, answers, shuffler(1)).items()):
        (tmp_path / "file").write_bytes(list(ENCODINGS.values())[number % len(ENCODINGS)](text))
        correct_by_shape[name] = paribus.score(bird / "2024-06", tmp_path / "file")["correct"]
    assert correct_by_shape == dict.fromkeys(correct_by_shape, 83)


awkward_queries = st.text("ab ,;|\"'\\\t{[<é模-#", max_size=12).map(
    lambda text: f"SELECT '{text}', id, sql FROM t;"
)


@settings(max_examples=40)
@given(
    st.lists(awkward_queries | st.just(""), min_size=12, max_size=12),
    awkward_queries,
    st.integers(),
    st.sampled_from(list(ENCODINGS)),
)
def test_a_layout_never_changes_the_answers(answers, filled_answer, seed, saving):
    answers[3] = filled_answer
    for name, text in files_by_layout(ITEMS, answers, shuffler(seed)).items():
        read_answers = read(ENCODINGS[saving](text)).answers
        assert [read_answers[position] or "" for position in range(12)] == answers, name


def test_damaged_files_give_only_answers_or_a_refusal():
    generator = random.Random(7)
    seeds = [
        save(text)
        for text in files_by_layout(ITEMS, ["SELECT 'a', 1"] * 12, shuffler(1)).values()
        for save in ENCODINGS.values()
    ]
    pieces = [
        b"",
        b'"',
        b"[",
        b"]",
        b"{}",
        b"null",
        b",",
        b"\n",
        b"\r",
        b"\t",
        b"\0",
        b"\xff",
        b"1e999",
        b"-- [",
        b"[[]]",
        b"\\ud800",
    ]
    readable_count = 0
    for _ in range(6000):
        data = bytearray(generator.choice(seeds))
        for _ in range(generator.randint(1, 3)):
            offset = generator.randrange(len(data) + 1)
            data[offset : offset + generator.choice([0, 1, 9, 9999])] = generator.choice(pieces)
        with suppress(Refusal):
            readable_count += set(read(bytes(data)).answers) <= set(range(12))
    assert 300 < readable_count < 5700


json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(0, 120)
    | st.sampled_from(["", "SELECT 1", "shop", "Question 101?"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["0", "101", "id", "sql", "db_id", "question", "x", "", "(key)", "(spacing)"]),
            inner,
            max_size=3,
        )
    ),
)


@settings(max_examples=400)
@given(json_values)
def test_any_json_gives_only_answers_or_a_refusal(value):
    with suppress(Refusal):
        assert set(read(json.dumps(value), ITEMS[:2]).answers) <= {0, 1}


def peak_memory(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("make_file", "cause"),
    [
        (lambda: gzip.compress(bytes(2**20)) * 2000, "100 MB when it is unpacked"),
        (lambda: b"[" * 200_000, "nested too deeply"),
        (lambda: b"[" * 200 + b"]" * 200, "the limit is 100 levels"),
        (lambda: b"[" + b"[]," * 6_000_000 + b"[]]", "3,000,000 values"),
        (lambda: b"#\r\n" * 5_000_000 + b'["SELECT 1"]', r"1,000,000 lines\."),
        (lambda: b"{}" * 2_000_000, "1,000,000 JSON objects"),
        (lambda: json.dumps([{f"c{position}": 0} for position in range(2000)]).encode(), "1,000 columns"),
        (lambda: b"\n<html><h1>502 Bad Gateway</h1></html>", "a web page"),
        (lambda: gzip.compress(b"SELECT 1\n" * 12)[:-9], "cut short"),
        (lambda: b"PK\x03\x04", "damaged, or was cut short"),
    ],
)
def test_a_file_over_a_limit_is_refused_in_bounded_memory(make_file, cause):
    data = make_file()

    def refuse():
        with pytest.raises(Refusal, match=cause):
            read(data)

    assert peak_memory(refuse) < 250 * 2**20


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (["SELECT 1"] * 11, "a bare list of 11 answers, but this revision has 12 items"),
        ("SELECT 1\n" * 13, "a bare list of 13 answers"),
        (ITEMS, "'SQL' holds gold"),
        ([{"id": item["question_id"], "gold_sql": "SELECT 0"} for item in ITEMS], "'gold_sql' holds gold"),
        ("# my model\n" + "SELECT 1\n" * 11, "a bare list of 11 answers"),
        (
            [{"id": item["question_id"], "SQL": item["SQL"], "preds": ["SELECT 0"]} for item in ITEMS],
            "no answer in 'preds' can be read",
        ),
        (
            [{"id": item["question_id"], "sql": "SELECT 0", "corrected_sql": "SELECT 1"} for item in ITEMS],
            "could each be",
        ),
        ({"references": [{"id": item["question_id"], "sql": "SELECT 0"} for item in ITEMS]}, "holds gold"),
        (
            [{"custom_id": f"q{position}", "response": "SELECT 1"} for position in range(12)],
            "no item is named by 12 of its 12 keys",
        ),
        ({"gold": ["SELECT 0"] * 12}, "'gold' holds gold"),
        ("id,sql\n101,SELECT a, b FROM t\n", "row 2 has 3 cells under 2 headings"),
        ('id,sql\n101,"SELECT a', "cut short inside a quoted cell"),
        ("id,sql,sql\n101,a,b", "two columns are named 'sql'"),
        (
            [item | {"question": "Something else?", "pred": "SELECT 0"} for item in ITEMS],
            "but that item asks 'Question 101?'",
        ),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_file_that_cannot_be_trusted_is_refused(file, cause):
    with pytest.raises(Refusal, match=re.escape(cause)):
        read(file)


def test_two_answer_columns_are_named_and_an_option_settles_it():
    rows = [
        {"id": item["question_id"], "raw output": "SELECT 1", "final_sql": "SELECT 2", "gold": item["SQL"]}
        for item in ITEMS
    ]
    with pytest.raises(Refusal, match="--answer-column 'raw output' or --answer-column final_sql"):
        read(rows)
    reading = read(rows, answer_column="Final SQL")
    assert (reading.answers[0], reading.description) == (
        "SELECT 2",
        "by question id, with the answers in 'final_sql'",
    )
    with pytest.raises(Refusal, match="never taken for the answer"):
        read(rows, answer_column="gold")


def test_blank_lines_are_spacing_only_where_the_rest_fit():
    two_items = ITEMS[:2]
    assert read("\nSELECT 1\n\nSELECT 2\n\n", two_items).answers == {0: "SELECT 1", 1: "SELECT 2"}
    assert read("\nSELECT 2\n\n", two_items).answers == {0: None, 1: "SELECT 2"}
    assert "If an answer was skipped" in read("SELECT 2\n\n", two_items).warnings[0]


@pytest.mark.parametrize(
    "saved", ["// exported\n{}", "# run 3\r\n\r\n# final\r\n{}", "```jsonl\n{}\n```\n", "```` json\n{}\n````"]
)
def test_json_under_a_comment_or_in_a_fence_is_still_json(saved):
    # With one record short, the file has as many lines as there are items.
    lines = "\n".join(
        json.dumps({"question_id": item["question_id"], "sql": "SELECT 1"}) for item in ITEMS[1:]
    )
    assert read(saved.format(lines)).answers == dict.fromkeys(range(1, 12), "SELECT 1")
    with pytest.raises(Refusal, match=f"at line {saved.partition('{')[0].count(chr(10)) + 1},"):
        read(saved.format('{"oops"}\n' + lines))


def test_only_text_above_json_is_a_title():
    lines = ["```sql SELECT 1```", '["no answer"]', *["SELECT 1"] * 10]
    assert list(read("\n".join(lines)).answers.values()) == lines
    lines = ["[no answer]", *["SELECT 1"] * 11]
    assert list(read("\n".join(["# my run", *lines])).answers.values()) == lines
    assert list(read("\n".join(["```", *map(json.dumps, lines), "```"])).answers.values()) == lines


def test_ids_that_name_nothing_are_not_ignored_without_a_warning():
    reading = read(
        [{"question_id": f"q{position}", "index": position, "sql": "SELECT 1"} for position in range(12)]
    )
    assert (reading.mode, reading.warnings[0].startswith("The file's ids do not fit")) == ("position", True)


def test_one_column_of_quoted_queries_needs_no_heading():
    assert read('SELECT 1\n"SELECT\n""a"", 2"\n', ITEMS[:2]).answers[0] == "SELECT 1"
    assert read('"SELECT\n1"\n"SELECT\n""a"", 2"\n', ITEMS[:2]).answers[1] == 'SELECT\n"a", 2'


def test_a_comment_inside_a_query_is_not_a_header():
    reading = read("-- 0\nSELECT\n-- 1. the count\n-- 2020 only\n1\n-- 1\nSELECT 2", ITEMS[:2])
    assert reading.answers == {0: "SELECT\n-- 1. the count\n-- 2020 only\n1", 1: "SELECT 2"}


def test_an_items_file_has_the_same_fingerprint_in_any_layout(tmp_path):
    items = [item | {"evidence": "é, ;", "difficulty": "simple"} for item in ITEMS]
    manifest = write_benchmark(tmp_path, items)
    expected = load_revision(read_manifest(manifest)).dataset.fingerprint
    headings = ["Question ID", "DB id", "Question", "sql", "Evidence", "Difficulty"]
    texts = [json_lines(items), json.dumps({"version": 1, "data": items}), sheet(items, "\t")]
    texts += [
        sheet(items, ";", headings, "My benchmark\n\n", gaps=True),
        sheet([item | {"question_id": float(item["question_id"])} for item in items]),
    ]
    for text in texts:
        for save in ENCODINGS.values():
            (tmp_path / "items.json").write_bytes(save(text))
            assert load_revision(read_manifest(manifest)).dataset.fingerprint == expected


def test_ten_times_the_file_takes_about_ten_times_the_memory():
    def peak(count):
        items = numbered(count, first=100_000)
        data = sheet(records(items, ["SELECT a, b FROM t"] * count, "question_id", "question")).encode()
        return peak_memory(lambda: read(data, items))

    assert peak(5000) < 12 * peak(500)
