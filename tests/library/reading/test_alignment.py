"""Pairing the records of a predictions file with a revision's items, by id or by position."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paribus import Refusal
from paribus.benchmark.dataset import Dataset, Item, Listing
from tests.support.benchmarks import read_sql

BIRD_MARKER = "\t----- bird -----\t"
QUERY_1 = "SELECT 1"
QUERY_2 = "SELECT 2"


def revision(ids, databases=None, scored=None):
    """Return SQL items with these ids. `databases` has a letter for each, and `scored` lists positions."""
    databases = databases or "a" * len(ids)
    listings = [
        Listing(str(item_id), f"q{item_id}", databases[position]) for position, item_id in enumerate(ids)
    ]
    items = [
        Item(
            id=str(item_id),
            position=position,
            prompt={"database": "a"},
            gold="SELECT 1 FROM t",
            tags={},
        )
        for position, item_id in enumerate(ids)
        if not scored or position in scored
    ]
    return Dataset(items, listings, {})


def align(file, dataset, pair_by=None):
    data = file if isinstance(file, bytes) else json.dumps(file).encode()
    return read_sql(data, dataset, pair_by=pair_by)


@given(
    st.permutations(range(12)),
    st.booleans(),
    st.sampled_from(["", f"{BIRD_MARKER}a", " ----- bird ----- A\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_order_keys_suffix_and_encoding_change_nothing(order, by_id, suffix, encoding):
    file = {str(500 + position if by_id else position): f"SELECT 'é{position}'{suffix}" for position in order}
    reading = align(json.dumps(file, ensure_ascii=False).encode(encoding), revision(range(500, 512)))
    assert reading.answers == {position: f"SELECT 'é{position}'" for position in range(12)}
    assert (reading.mode, reading.warnings) == ("id" if by_id else "position", [])


def test_a_mode_is_rejected_past_a_tenth_of_unknown_keys():
    known = {str(id): QUERY_1 for id in range(500, 509)}
    assert align(known | {"900": QUERY_1}, revision(range(500, 509))).warnings == [
        "Ignored 1 unknown id: '900'."
    ]
    with pytest.raises(Refusal, match="no item is named by 2 of its 11 keys"):
        align(known | {"900": QUERY_1, "901": QUERY_1}, revision(range(500, 509)))


def test_two_modes_that_differ_are_refused_until_one_is_named():
    file = {"0": QUERY_1, "1": QUERY_2}
    shuffled = revision([1, 0])
    with pytest.raises(Refusal, match="--pair-by id or --pair-by position"):
        align(file, shuffled)
    assert align(file, shuffled, "id").answers == {1: QUERY_1, 0: QUERY_2}
    assert align(file, shuffled, "position").answers == {0: QUERY_1, 1: QUERY_2}


def test_the_databases_in_a_file_decide_the_mode():
    file = {"0": f"{QUERY_1}{BIRD_MARKER}a", "1": f"{QUERY_2}{BIRD_MARKER}b"}
    assert align(file, revision([1, 0], "ab")).mode == "position"
    assert align(file, revision([1, 0], "ba")).mode == "id"


def test_a_database_that_disagrees_is_refused_unless_the_answer_is_blank():
    with pytest.raises(Refusal, match="entry '1' is for the database 'c', but that item uses 'b'"):
        align({"0": f"{QUERY_1}{BIRD_MARKER}a", "1": f"{QUERY_2}{BIRD_MARKER}c"}, revision([7, 8], "ab"))
    assert align(
        {"0": f"{QUERY_1}{BIRD_MARKER}a", "1": f" {BIRD_MARKER}c"}, revision([7, 8], "ab")
    ).answers == {
        0: QUERY_1,
        1: "",
    }


def test_positions_counted_from_one_do_not_shift_every_answer():
    reading = align(
        {str(position + 1): f"SELECT {position}" for position in range(20)}, revision(range(500, 520))
    )
    assert reading.answers == {position: f"SELECT {position}" for position in range(20)}
    assert reading.mode == "position-from-1"


def test_a_file_for_the_scored_items_alone():
    subset = revision([7, 8, 9, 10], "abab", scored={1, 3})
    assert align({"0": f"{QUERY_1}{BIRD_MARKER}b", "1": f"{QUERY_2}{BIRD_MARKER}b"}, subset).answers == {
        1: QUERY_1,
        3: QUERY_2,
    }
    with pytest.raises(Refusal, match="--pair-by position or --pair-by subset"):
        align({"0": QUERY_1, "1": QUERY_2}, subset)


def test_a_file_that_is_one_short_still_counts_from_one_or_over_the_scored_items():
    from_one = {str(position + 1): f"SELECT {position}" for position in range(20) if position != 4}
    assert align(from_one, revision(range(500, 520))).answers[5] == "SELECT 5"
    subset = revision(range(500, 540), scored=set(range(1, 40, 2)))
    with pytest.raises(Refusal, match="--pair-by subset"):
        align(dict.fromkeys(range(19), QUERY_1), subset)
    assert list(align(dict.fromkeys(range(19), QUERY_1), subset, "subset").answers) == list(range(1, 38, 2))


@pytest.mark.parametrize(
    ("keys", "warning"),
    [
        (range(21), "another revision"),
        (range(19), "rest renumbered"),
        (range(1, 19), "position-from-1"),
        (range(1, 20), "position-from-1"),
    ],
)
def test_a_positional_file_that_could_hide_a_shift_says_so(keys, warning):
    reading = align(dict.fromkeys(keys, QUERY_1), revision(range(500, 520), scored={5, 6}))
    assert reading.may_be_shifted
    assert warning in reading.warnings[-1]


def test_a_gap_that_keeps_its_numbering_is_only_absent():
    for file in ({"7": QUERY_1, "9": QUERY_1}, {"0": QUERY_1, "2": QUERY_1}):
        reading = align(file, revision([7, 8, 9]))
        assert (reading.warnings, reading.may_be_shifted) == (["No answer for 1 of 3 items: '8'."], False)


def test_a_file_about_other_tables_is_refused_unless_its_mode_is_named():
    dataset = revision(range(500, 520))
    foreign = {str(position): f"SELECT * FROM zoo{position % 3}" for position in range(20)}
    with pytest.raises(Refusal, match="20 of its 20 queries read only tables of other databases"):
        align(foreign, dataset)
    assert len(align(foreign, dataset, "position").answers) == 20
    assert len(align(foreign | {"0": "SELECT * FROM T", "1": 'SELECT * FROM "t"'}, dataset).answers) == 20


def test_a_repeated_key_is_refused_unless_its_answers_agree_or_the_id_repeats_too():
    assert align(b'{"7": "SELECT 1", "7": "SELECT 1"}', revision([7])).answers == {0: QUERY_1}
    assert align(b'{"7": "SELECT 1", "7": "SELECT 2"}', revision([7, 7])).answers == {0: QUERY_1, 1: QUERY_2}
    with pytest.raises(Refusal, match="'7' is there more than once"):
        align(b'{"7": "SELECT 1", "7": "SELECT 2"}', revision([7]))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "the file is empty"),
        (b"\xef\xbb\xbf \r\n", "the file is empty"),
        (b'{"model": "m", "results": [{}, {}, {}]}', "holds no predictions"),
        (b"{}", "holds no predictions"),
        (b'{"7": "caf\xe9"}', "not UTF-8"),
        (b"<!DOCTYPE html><title>404</title>", "a web page"),
        (b"{'7': 'x'}", "not valid JSON at line 1, column 2"),
        (b'{"7":' * 200_000, "nested too deeply"),
        (b'{"8": "SELECT 1"}', "answers none of the 1 item"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(Refusal, match=re.escape(cause)):
        align(data, revision([7, 8], scored={0}))


def test_a_file_cut_at_any_byte_is_called_cut_short():
    whole = json.dumps({"7": "SELECT 'é'\n", "8": None}, indent=1).encode()
    for size in range(1, len(whole)):
        with pytest.raises(Refusal, match="cut short"):
            align(whole[:size], revision([7, 8]))
