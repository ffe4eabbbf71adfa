"""Hashes are stored data. A pinned value here changes only with a new format version."""

import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from paribus.benchmark.hashing import digest
from paribus.benchmark.manifest import read_manifest
from paribus.benchmark.pairing import pair_items
from paribus.benchmark.protocol import Software
from paribus.kinds.sql.running import rows
from paribus.kinds.sql.tokens import tokens
from paribus.loading.revision import load_revision
from paribus.scoring.judgments import judgment_key
from paribus.values import whole_floats_to_ints
from tests.support.benchmarks import items_with_gold, numbered, question, write_benchmark, write_plain
from tests.support.judges import JUDGE
from tests.support.needs import ROOT

ITEM = question(101, "SELECT n FROM t WHERE name = 'a  b'", evidence="A hint", difficulty="simple")


def load(folder, items, **options):
    return load_revision(read_manifest(write_benchmark(folder, items, **options)))


def test_the_canonical_form():
    canonical = b'{"format":1,"value":{"a":[30,0.5,null],"b":"\\u00e9"},"what":"x"}'
    assert digest("x", {"b": "é", "a": (30.0, 0.5, None)}) == hashlib.sha256(canonical).hexdigest()


JSON_VALUES = st.recursive(
    st.none() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text('e+.0"é\n\x7f'),
    lambda members: st.lists(members, max_size=3) | st.dictionaries(st.text("aB.0"), members, max_size=3),
)


@given(JSON_VALUES)
def test_any_value_has_the_canonical_form(value):
    document = {"format": 1, "value": whole_floats_to_ints(value), "what": "x"}
    canonical = json.dumps(document, sort_keys=True, separators=(",", ":"))
    assert digest("x", value) == hashlib.sha256(canonical.encode()).hexdigest()


def test_a_fingerprint_is_the_digest_of_the_revisions_content(tmp_path):
    rows = [
        {"id": 'é"1', "prompt": "One?", "gold": "1", "z": "last", "a": "ü", "set": "g\\1"},
        {"id": "2", "prompt": "Two?", "gold": ["2", "two"], "z": "", "a": "first", "set": None},
    ]
    manifest = write_plain(tmp_path, "text", rows, columns={"tags": ["z", "a"], "group": "set"})
    dataset = load_revision(read_manifest(manifest)).dataset
    items = [
        {
            "id": item.id,
            "prompt": item.prompt_hash,
            "gold": item.gold_hash,
            "tags": item.tags,
            "group": item.group,
        }
        for item in dataset.items
    ]
    assert dataset.fingerprint == digest("revision", {"databases": {}, "ids": ['é"1', "2"], "items": items})


def test_pinned_hashes():
    loaded = load_revision(read_manifest(ROOT / "examples/text-to-sql/2026-09/benchmark.toml"))
    first = loaded.dataset.items[0]
    assert first.prompt_hash == "005d2ed8591251800d41c51eb01ce5b91ed1e02ade39200b1d9dd7f2c49d6dae"
    assert first.gold_hash == "c7251427ea1725a026838512873751ef6028adca4695484bb31d0e587cb49911"
    assert loaded.dataset.fingerprint == "2ad6630dca6763c0389b35e4062ae7cec6c181bf41e5156c18bc8b728b785107"
    assert loaded.protocol.hash == "424927648b5ca28c4fbb7926656eef85ae057bf1dad1342cb85ac107ef3e34a6"


def test_pinned_gold_rows():
    stored = b'[[1,1.0,"1",null,{"blob":"31"},"A\\udcffB",Infinity]]'
    gold_rows = [(1, 1.0, "1", None, b"1", "A\udcffB", float("inf"))]
    assert rows.encode(gold_rows) == stored
    assert repr(rows.decode(stored)) == repr(gold_rows)


def test_a_protocol_writes_out_its_defaults(tmp_path):
    explicit_defaults = {
        "engine": "sqlite",
        "match": "bird",
        "time_limit": 30.0,
        "clock": "2026-01-01T08:00:00+08:00",
    }
    default = load(tmp_path, [ITEM]).protocol
    assert load(tmp_path, [ITEM], protocol=explicit_defaults).protocol.hash == default.hash
    assert load(tmp_path, [ITEM], protocol={"time_limit": 31}).protocol.hash != default.hash
    assert replace(default, software=Software("sqlite", "3.40.1")).hash != default.hash


@pytest.mark.parametrize(
    ("change", "prompt", "gold", "fingerprint"),
    [
        ({"question": "  Question\n 101? "}, False, False, False),
        ({"question_id": "101"}, False, False, False),
        ({"question_id": 101.0, "note": "unused"}, False, False, False),
        ({"SQL": "SELECT n -- why\r\n FROM t /* and */ WHERE name='a  b'"}, False, False, False),
        ({"SQL": "SELECT n FROM t WHERE name = 'a b'"}, False, True, True),
        ({"evidence": "Another hint"}, True, False, True),
        ({"question": "question 101?"}, True, False, True),
        ({"difficulty": "moderate"}, False, False, True),
        ({"question_id": 102}, False, False, True),
    ],
)
def test_which_hashes_a_change_to_an_item_affects(tmp_path, change, prompt, gold, fingerprint):
    old = load(tmp_path / "a", [ITEM]).dataset
    new = load(tmp_path / "b", [ITEM | change]).dataset
    assert (old.items[0].prompt_hash != new.items[0].prompt_hash) == prompt
    assert (old.items[0].gold_hash != new.items[0].gold_hash) == gold
    assert (old.fingerprint != new.fingerprint) == fingerprint


def test_null_and_empty_evidence_are_the_same(tmp_path):
    fingerprints = {
        load(tmp_path, [ITEM | {"evidence": evidence}]).dataset.fingerprint for evidence in (None, "", " ")
    }
    assert len(fingerprints) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_neither_resaving_nor_relabelling_changes_a_fingerprint(tmp_path, encoding):
    items = [ITEM | {"question": "Où?"}, *numbered(2, first=200)]
    other = write_benchmark(tmp_path / "b", [], revision="v9", title="T", released="2020-01-01")
    text = json.dumps(items, indent=4, sort_keys=True, ensure_ascii=False).replace("\n", "\r\n")
    (other.parent / "items.json").write_bytes(text.encode(encoding))
    assert (
        load_revision(read_manifest(other)).dataset.fingerprint
        == load(tmp_path / "a", items).dataset.fingerprint
    )


def test_a_fingerprint_covers_order_and_the_ids_of_unscored_items(tmp_path):
    a, b = numbered(2)
    variants = [
        [a, b],
        [b, a],
        [a, b, question(7, "x", db_id="other")],
        [a, b, question(8, "x", db_id="other")],
    ]
    assert (
        len({load(tmp_path, items, only_databases=["shop"]).dataset.fingerprint for items in variants}) == 4
    )


def test_items_without_ids_pair_by_prompt_and_never_by_position(tmp_path):
    a, b, c = ({"db_id": "shop", "question": text, "query": "SELECT 1"} for text in "abc")
    old = load(tmp_path / "a", [a, b]).dataset
    new = load(tmp_path / "b", [c, a]).dataset
    assert [item.id for item in new.items] == ["0", "1"]
    assert {position: item.position for position, item in pair_items(old, new).items()} == {1: 0}


ITEMS_AND_SETTINGS_BY_KIND = {
    "fields": (
        items_with_gold({"n": 1.0, "s": ["a"]}),
        {"fields": {"n": {"match": "number", "tolerance": 0.5}, "s": "set"}},
    ),
    "choice": (items_with_gold("B", options=["x", "y"]), {}),
    "judged": (items_with_gold(["a", "b"]), {"judge": JUDGE}),
}


@pytest.mark.parametrize(
    ("kind", "fingerprint", "protocol"),
    [
        ("fields", "23d8ad39360321fc", "38a4c315162c7fea"),
        ("choice", "9cbd75e5545ba96a", "ee5bf0a1f9345740"),
        ("judged", "d9236601735785f3", "1081e83a284e426a"),
    ],
)
def test_the_other_kinds_are_pinned_whatever_the_order_of_keys(tmp_path, kind, fingerprint, protocol):
    items, settings = ITEMS_AND_SETTINGS_BY_KIND[kind]
    for prompt in ({"role": "user", "content": "Q?"}, {"content": "Q?", "role": "user"}):
        loaded = load_revision(
            read_manifest(write_plain(tmp_path, kind, [items[0] | {"prompt": prompt}], protocol=settings))
        )
        assert (loaded.dataset.fingerprint[:16], loaded.protocol.hash[:16]) == (fingerprint, protocol)


def test_the_key_of_a_judgment_is_pinned(tmp_path):
    loaded = load_revision(
        read_manifest(write_plain(tmp_path, "judged", items_with_gold("a"), protocol={"judge": JUDGE}))
    )
    assert (
        judgment_key(loaded.protocol.judge, loaded.dataset.items[0], " e\u0301\r\nb")[:16]
        == "fe65ba2d90d91867"
    )


@pytest.mark.parametrize(
    ("dialect", "sql", "expected"),
    [
        ("sqlite", "[a b] `c` '\\' -- d", ["[a b]", "`c`", "'\\'"]),
        (
            "postgresql",
            "x[now()] E'\\' --' $a$ $$ -- $a$ $1 -- d",
            [*"x[", "now", *"()]", "E'\\' --'", "$a$ $$ -- $a$", "$1"],
        ),
        ("mysql", "5--1 '\\' -- x' \"\\\"\" /*!2*/ /* 3 */ # d", [*"5--1", "'\\' -- x'", '"\\""', *"/*!2*/"]),
    ],
)
def test_each_dialect_has_its_own_quotations_and_comments(dialect, sql, expected):
    assert tokens(sql, dialect) == expected
