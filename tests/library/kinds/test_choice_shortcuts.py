"""The shortcuts that make large multiple-choice benchmarks quick give what the plain rules give."""

from hypothesis import given, settings
from hypothesis import strategies as st

import paribus
from paribus.benchmark.dataset import Dataset, Item, Listing
from paribus.errors import Refusal
from paribus.formats.records import Record
from paribus.kinds.choice import reader
from paribus.kinds.choice.options import Options
from paribus.loading.protocol import read_protocol
from paribus.values import fold
from tests.support.benchmarks import write_plain

TEXTS = st.sampled_from(
    ["A", "a.", " b", "B", "B ", "\tB .", "Ｂ", ".", "1", "2", "2.0", "②", "ß", "SS", "K", "oak"]
)
ANSWERS = TEXTS | st.sampled_from(
    ["(B)", "**C**", "E", "0", "3번", "[7]", "A, C", "B. oak", "", 1, 2, True, None]
)
OPTIONS = st.lists(TEXTS, min_size=2, max_size=3)


@given(OPTIONS, TEXTS)
def test_an_option_is_found_by_its_exact_text_or_else_by_its_folded_text(texts, written):
    exact = {text for text in texts if text.strip() == written.strip()}
    matches = exact if len(exact) == 1 else {text for text in texts if fold(text) == fold(written)}
    assert Options(texts).by_text(written) == (matches.pop() if len(matches) == 1 else None)


def interpretation(rows, protocol_table):
    items = [
        Item(str(position), position, {"question": "?", "options": options}, options[0], tags={})
        for position, (options, _) in enumerate(rows)
    ]
    dataset = Dataset(items, [Listing(item.id, "?") for item in items], {})
    choice_reader = reader.ChoiceReader(dataset, read_protocol("choice", protocol_table))
    records = [Record("a line", answer) for _, answer in rows]
    try:
        return choice_reader.interpret(zip(items, records, strict=True), option_form=None)
    except Refusal as refusal:
        return str(refusal)


@settings(max_examples=300)
@given(st.data(), st.booleans(), st.booleans())
def test_answers_that_are_read_together_are_read_as_each_would_be_alone(monkeypatch, data, shares, multiple):
    shared_options = data.draw(OPTIONS)
    options = st.just(shared_options) if shares else OPTIONS | st.permutations(["elm", "fir", "yew"])
    answers = st.sampled_from(data.draw(st.lists(ANSWERS, min_size=1, max_size=3)))
    rows = data.draw(st.lists(st.tuples(options, answers), min_size=4, max_size=12))
    table = {"multiple": multiple} | ({"options": shared_options} if shares else {})
    together = interpretation(rows, table)
    with monkeypatch.context() as patch:
        patch.setattr(reader, "_MAX_SHARED_ANSWERS", 0)
        assert interpretation(rows, table) == together


def test_an_item_with_two_options_like_a_letter_changes_no_other_items_answer(tmp_path):
    items = [
        {"id": "q0", "prompt": "Which one?", "options": ["B", "B ", "x"], "gold": 2},
        {"id": "q1", "prompt": "Which has Dutch disease?", "options": ["oak", "elm", "fir"], "gold": 1},
    ]
    result = paribus.score(write_plain(tmp_path, "choice", items), {"q0": "B", "q1": "B"})
    assert [item["verdict"] for item in result["items"]] == ["wrong", "correct"]


def test_an_option_that_a_prompt_shows_as_blank_is_passed_over():
    assert Options(["elm", ""]).by_text("Elm") == "elm"


def test_the_baseline_of_a_letter_scores_as_a_file_of_that_letter_does(tmp_path):
    items = [
        {"id": "q1", "prompt": "Which vitamin is ascorbic acid?", "options": ["B", "C"], "gold": 1},
        {"id": "q2", "prompt": "Which is a tree?", "options": ["cod", "oak"], "gold": 1},
        {"id": "q3", "prompt": "Which is a fish?", "options": ["eel", "yew"], "gold": 0},
    ]
    result = paribus.score(write_plain(tmp_path, "choice", items), dict.fromkeys(["q1", "q2", "q3"], "B"))
    assert result["correct"] == 2
    assert result["baselines"][0] == {"name": "Always 'B'", "score": 66.67, "correct": 2}
