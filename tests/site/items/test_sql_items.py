"""Pages show SQL highlighted, with its differences from gold marked and its rows as tables."""

import pytest
from django.template.loader import render_to_string

from apps.api.items import ExcerptReply
from apps.defects.services import report
from tests.support.benchmarks import question
from tests.support.site.documents import Document

GOLD = "SELECT name, n FROM t"
WRONG = "select name, n + 1 AS more from t"


@pytest.fixture
def revision(add_revision):
    return add_revision([question("q0", GOLD)])


def test_differences_are_marked_and_rows_have_their_own_column_names(revision, item_page, api):
    page = item_page(WRONG)
    assert page.texts("#gold .code-keyword") == ["SELECT", "FROM"]
    assert page.texts(".answer pre") == [WRONG]
    assert page.texts(".answer mark") == ["+ 1 AS more"]
    assert page.texts("#gold th") == ["name", "n"]
    assert page.rows("#gold") == [["'a'", "1"], ["'b'", "1"], ["'c'", "2"]]
    assert page.texts(".answer th") == ["name", "more", "name", "n"]
    excerpts = api("/benchmarks/shop/items/0")["answers"][0]["excerpts"]
    assert [excerpt["columns"] for excerpt in excerpts] == [["name", "more"], ["name", "n"]]


def test_rows_that_were_stored_with_no_names_still_show():
    excerpt = {"title": "Only in gold", "count": 1, "rows": [["'a'", "1"]]}
    page = Document(render_to_string("boards/_excerpts.html", {"excerpts": [excerpt]}))
    assert page.rows("table") == [["'a'", "1"]]
    assert page.texts("th") == []
    assert ExcerptReply(**excerpt).columns == []


def test_markup_in_a_query_or_a_column_name_stays_text(revision, item_page):
    sql = "SELECT '<img src=x>' AS \"<img src=y>\" /* <img src=z> */"
    page = item_page(sql)
    assert page.soup.select("main img") == []
    assert page.texts(".answer pre") == [sql]
    assert page.texts(".answer th")[0] == "<img src=y>"


def test_a_very_long_query_is_shown_plain_and_says_why(revision, item_page):
    page = item_page("SELECT 1" + " /* padding */" * 5000)
    assert page.texts(".answer mark, .answer .code-keyword") == []
    assert "too long to highlight" in page.text(".answer")


def test_a_verdict_is_in_ordinary_words_on_the_page_and_keeps_its_value_in_the_api(revision, item_page, api):
    page = item_page("SELECT absent")
    assert page.texts(".answer h3 .error") == ["failed to run"]
    assert "The database rejected the query. no such column: absent" in page.text(".answer")
    assert api("/benchmarks/shop/items/0")["answers"][0]["verdict"] == "error"


def test_a_defect_and_its_trial_mark_what_the_proposed_gold_changes(revision, maintainer, settle, read):
    defect = report(None, revision, title="Too many", names=["q0"], proposed_gold=f"{GOLD} LIMIT 1")
    assert read(defect.get_absolute_url()).texts("#proposed mark") == ["LIMIT 1"]
    trial = maintainer.fill(f"/defects/{defect.pk}/try", name="q0", revision="v1", gold=f"{GOLD} LIMIT 2")
    settle()
    page = maintainer.page(trial.path)
    assert page.texts("mark") == ["LIMIT 2"]
    assert page.texts(".result-rows th") == ["name", "n"]
    assert "Other corrections to include" not in page.text()


def test_what_an_answer_leaves_out_of_gold_is_quoted(revision, item_page):
    page = item_page("SELECT name FROM t")
    assert len(page.soup.select(".answer .code-gap")) == 1
    assert "Left out at ‸: “, n”" in page.text(".answer")
