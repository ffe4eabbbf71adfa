"""Every protocol that is accepted can be written as TOML, and read back with the same hash."""

import json
import math
import tomllib
from datetime import UTC, date, timedelta, timezone

import pytest
import tomli_w
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from paribus.benchmark.protocol import Protocol
from paribus.errors import Refusal
from paribus.kinds.fields.rules import MATCHES
from paribus.kinds.registry import KINDS
from paribus.kinds.sql.engines import get_engine
from paribus.kinds.sql.engines.base import EngineIdentity
from paribus.kinds.sql.servers import postgresql
from paribus.loading.protocol import protocol_files, protocol_table, read_protocol

TEXTS = st.text(max_size=5) | st.sampled_from(
    ["", " ", "a\r\nb\r", "'''", '"""\\', "\x7f\0", "\ufeff", "é\u2028"]
)
NAMES = st.sampled_from(["a", "b", "gold", "a.b", "x y", " a", "模型", '"'])
NUMBERS = st.integers() | st.floats() | st.sampled_from([-0.0, 5e-324, 1e22, 2**70, math.nan, math.inf])
ZONES = st.sampled_from([None, UTC, timezone(timedelta(hours=14)), timezone(timedelta(minutes=-210))])
TIMES = st.datetimes(timezones=ZONES) | st.sampled_from([date.min, date.max, date(999, 1, 1)]) | st.dates()
SCALARS = TEXTS | NUMBERS | st.booleans() | TIMES | st.times()
VALUES = st.recursive(
    SCALARS,
    lambda values: st.lists(values, max_size=3) | st.dictionaries(TEXTS, values, max_size=3),
    max_leaves=4,
)


def table(required=None, /, **optional):
    return st.fixed_dictionaries(required or {}, optional=optional)


def up_to(maximum):
    return st.floats(0, maximum) | st.integers(0, maximum) | st.sampled_from([5e-324, 0.1, maximum])


def sql_settings(engine, **keys):
    common = {
        "primary_metric": st.sampled_from(["ex", "soft_f1"]),
        "time_limit": up_to(86_400),
        "gold_time_limit": up_to(86_400),
        "memory_mb": st.integers(32, 2**20),
        "result_mb": st.integers(1, 512),
        "quiet_retries": st.integers(0, 100_000),
    }
    bird = table({"engine": st.just(engine)}, **common, **keys)
    spider = table(
        {"engine": st.just(engine), "match": st.just("spider")}, keep_distinct=st.booleans(), **common, **keys
    )
    return bird | spider


@st.composite
def fields_settings(draw):
    match = draw(st.sampled_from(list(MATCHES)))
    keys = {"weight": up_to(10**6), "pattern": st.sampled_from(["", " ", r"\d+", "a\r\n"])}
    if match == "number":
        keys["tolerance"] = up_to(10**15)
    values_by_match = {
        "set": st.lists(SCALARS, max_size=3) | st.sampled_from(["[]", '[""]', "[null]", r'["\ud800"]']),
        "bool": st.booleans() | st.just(" TRUE"),
        "number": NUMBERS | st.decimals().map(str) | st.just("12345678901234567890123.5"),
    }
    counted_values = st.just("") | values_by_match.get("set" if match == "list" else match, SCALARS)
    name = draw(NAMES)
    fields = draw(st.dictionaries(NAMES, st.sampled_from(list(MATCHES)), max_size=2))
    fields[name] = draw(table({"match": st.just(match)}, **keys))
    counter = table({"field": st.just(name), draw(st.sampled_from(["gold", "predicted"])): counted_values})
    return {"fields": fields, "counters": draw(st.dictionaries(NAMES, counter, max_size=2))}


CLOCKS = TIMES | TIMES.map(lambda time: time.isoformat())
OFFSETS = st.sampled_from(["UTC", "+00", "UTC+8", "-0330"])
TIMINGS = st.sampled_from(["cpu", "wall"])
JUDGE = {
    "name": NAMES,
    "labels": st.dictionaries(NAMES, up_to(1), min_size=1).map(lambda labels: labels | {"yes": 1}),
}
ASPECTS = st.lists(TEXTS, max_size=3, unique=True)
JUDGES = table(JUDGE, aspects=ASPECTS, judgments=NAMES) | table(
    JUDGE | {"model": NAMES, "prompt": TEXTS},
    aspects=ASPECTS,
    structured=st.booleans(),
    parameters=st.dictionaries(TEXTS, VALUES, max_size=3),
)
METRICS = st.sampled_from(["accuracy", "group_accuracy"])
RULES = st.sampled_from(["boxed", "whole", {"pattern": "(a)\r\n"}, {"pattern": "('\")"}])
EXTRACTION = RULES | st.lists(RULES, min_size=1, max_size=2)
DEFINITION = table({"formula": st.just(" sqrt(x) ")}, lower_is_better=st.booleans(), percent=st.booleans())
SETTINGS = {
    "text": table(match=st.sampled_from(["exact", "number"]), extract=EXTRACTION, extract_gold=EXTRACTION)
    | table({"match": st.just("math")}, time_limit=up_to(86_400), runs=st.integers(1, 100))
    | table({"metrics": st.permutations(["bleu", "chrf", "f1"])}, tokenize=st.sampled_from(["13a", "zh"])),
    "custom": table(
        {"scorer": TEXTS, "define": table({"error": DEFINITION})},
        metrics=st.permutations(["error", "accuracy"]),
        extract=EXTRACTION,
        time_limit=up_to(86_400),
    ),
    "sql": sql_settings("sqlite", clock=CLOCKS)
    | sql_settings("mysql", clock=CLOCKS, timing=TIMINGS, time_zone=OFFSETS)
    | sql_settings("postgresql", locale=NAMES, timing=TIMINGS, time_zone=OFFSETS | st.just("asia/tokyo")),
    "fields": fields_settings(),
    "choice": table(
        primary_metric=METRICS, options=st.lists(TEXTS | st.integers() | st.booleans(), max_size=4)
    ),
    "judged": table({"judge": JUDGES}, primary_metric=METRICS, longest_answer=st.integers(1)),
}


@pytest.fixture(autouse=True)
def _fake_servers(monkeypatch):
    monkeypatch.setenv("PARIBUS_POSTGRESQL_URL", "postgresql://unused.invalid")
    monkeypatch.setattr(get_engine("postgresql"), "identity", lambda: EngineIdentity("postgresql", "15.1"))
    monkeypatch.setattr(get_engine("mysql"), "identity", lambda: EngineIdentity("mariadb", "10.11.1"))
    monkeypatch.setattr(postgresql, "time_zone_names", lambda url: {"asia/tokyo": "Asia/Tokyo"})


def through_toml(kind, values, read_file=str):
    """Return the protocol that a file with these settings gives. By default, a file's text is its name."""
    file = tomli_w.dumps({"protocol": values}).encode()
    return read_protocol(kind, tomllib.loads(file.decode())["protocol"], read_file)


def read_back(protocol):
    stored = Protocol.from_json(json.loads(json.dumps(protocol.as_json())))
    return through_toml(stored.kind, protocol_table(stored), protocol_files(stored).get)


def settings_with_counter(match, gold):
    return {"fields": {"a": match}, "counters": {"misses": {"field": "a", "gold": gold}}}


def settings_with_judge(**parameters):
    labels = {"yes": 1, "no": 0}
    return {"judge": {"name": "j", "labels": labels, "model": "m", "prompt": "", "parameters": parameters}}


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=200)
@given(data=st.data())
def test_an_accepted_protocol_is_read_back_with_its_hash(kind, data):
    try:
        protocol = through_toml(kind, data.draw(SETTINGS[kind]))
    except Refusal:
        reject()
    assert read_back(protocol).hash == protocol.hash


# The hashes are those that 0.1.0 gave.
@pytest.mark.parametrize(
    ("kind", "values", "stored_hash"),
    [
        ("sql", {"engine": "postgresql", "time_limit": 5000}, "81d19e34db14"),
        ("sql", {"engine": "mysql", "time_limit": 86_400, "clock": date(1, 1, 1)}, "eb6a887bc440"),
        ("fields", settings_with_counter("exact", ""), "aa82cffeeb49"),
        ("fields", settings_with_counter("number", "12345678901234567890123.5"), "1f5feec56d74"),
        ("fields", settings_with_counter("set", r'["\ud800"]'), "8eebbbe007a1"),
        ("judged", settings_with_judge(since=date(2026, 1, 1), stop=[], top_p=1e-7), "fd5b7b58fd1d"),
    ],
)
def test_awkward_settings_keep_their_hash(kind, values, stored_hash):
    protocol = through_toml(kind, values)
    assert protocol.hash[:12] == read_back(protocol).hash[:12] == stored_hash


@pytest.mark.parametrize(
    ("kind", "values", "cause"),
    [
        ("sql", {"clock": "0001-01-01T00:00:00+01:00"}, "clock must be a time in the years 1 to 9999"),
        ("sql", {"time_limit": math.nan}, "time_limit must be a number above 0"),
        ("sql", {"gold_time_limit": 86_401}, "gold_time_limit must be a number above 0 and at most 86,400"),
        (
            "fields",
            settings_with_counter("exact", date(2026, 1, 1)),
            "gold is a date or a time, which needs quotes",
        ),
        (
            "fields",
            settings_with_counter("list", [date(2026, 1, 1)]),
            "gold is a date or a time, which needs quotes",
        ),
        (
            "judged",
            settings_with_judge(temperature=math.nan),
            "parameters must be a table without nan or inf",
        ),
        (
            "judged",
            settings_with_judge(bias={"a": [-math.inf]}),
            "parameters must be a table without nan or inf",
        ),
    ],
)
def test_settings_that_cannot_be_stored_are_refused(kind, values, cause):
    with pytest.raises(Refusal, match=cause):
        through_toml(kind, values)
