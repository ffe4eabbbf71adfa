"""SQL is highlighted without changing its text, and only real differences from gold are marked."""

import time

import pytest

from paribus.kinds.sql.highlighting import MAX_LENGTH, highlight

DIALECTS = ["sqlite", "postgresql", "mysql"]


def marked(sql, gold, dialect="sqlite"):
    return "".join(span.text for span in highlight(sql, dialect, gold).spans if span.is_marked)


def test_each_kind_of_token_has_its_style():
    spans = highlight("select Count(t.end), 'from', 1.5 -- why\nFROM t", "sqlite").spans
    assert [(span.text.strip(), span.style) for span in spans if span.style] == [
        ("select", "keyword"),
        ("Count", "function"),
        ("'from'", "string"),
        ("1.5", "number"),
        ("-- why", "comment"),
        ("FROM", "keyword"),
    ]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("select\n  NAME from T where city=='Oban' ;", ""),
        ('SELECT `name` FROM [t] /* note */ WHERE "city" = "Oban"', ""),
        ("SELECT name FROM t WHERE city = 'oban'", "'oban'"),
        ("SELECT name FROM t WHERE city = 'Oban' ORDER BY 1", "ORDER BY 1"),
        ("SELECT id FROM t WHERE city = 'Oban'", "id"),
    ],
)
def test_only_what_differs_from_gold_is_marked(sql, expected):
    assert marked(sql, "SELECT name FROM t WHERE city = 'Oban'") == expected


def test_what_an_answer_leaves_out_is_named_and_its_place_shown():
    highlighted = highlight("SELECT a FROM t", "sqlite", "SELECT DISTINCT a FROM t\nLIMIT   1")
    assert highlighted.omissions == ["DISTINCT", "LIMIT 1"]
    assert "".join(span.text or "^" for span in highlighted.spans) == "SELECT ^a FROM t^"


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    "piece",
    ["", ";", "'", "\\'", '"', "/* ", "$a$ $b", "[", "1,", "a b ", "\0\ud800\r\n", "SELECT 1; -- x\n"],
)
def test_odd_text_is_kept_whole_and_takes_little_time(piece, dialect):
    sql = (piece * MAX_LENGTH)[:MAX_LENGTH]
    started = time.process_time()
    highlighted = highlight(sql, dialect, sql[1:] + "x")
    assert time.process_time() - started < 2
    assert "".join(span.text for span in highlighted.spans) == sql


def test_a_comparison_that_would_be_slow_marks_nothing_and_says_so():
    highlighted = highlight("1, " * 1000, "sqlite", "1, 2, " * 500)
    assert not highlighted.was_compared
    assert not any(span.is_marked for span in highlighted.spans)
