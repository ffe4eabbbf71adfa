"""Pages show fields, lists of answers, runs and judged answers in words and tables, never as JSON."""

from django.template import Context, Template

from paribus.kinds.blocks import one_line, value_block
from tests.support.benchmarks import as_rows, items_with_gold
from tests.support.judges import JUDGE
from tests.support.site.documents import Document

FIELDS = {"fields": {"vessel": "folded", "quays": "set", "late": "bool", "berth": "number"}}
GOLD = {"vessel": "Tern", "quays": ["N", "S"], "late": True, "berth": None}


def assert_no_json(page):
    assert not set(page.text()) & set('{}[]"')


def test_fields_are_a_table(add_plain, item_page):
    add_plain("fields", items_with_gold(GOLD), protocol=FIELDS)
    page = item_page('Here: {"vessel": "tern", "quays": ["N"], "late": "maybe", "crew": 4}')
    assert page.rows(".answer-fields") == [
        ["vessel", "Tern", "tern", "correct"],
        ["quays", "N S", "N", "wrong"],
        ["late", "true", "maybe", "wrong format It is not true or false."],
        ["berth", "none", "left out", "wrong format"],
        ["crew", "", "4", "Not asked for."],
    ]
    assert_no_json(page)


def test_changed_fields_are_shown_before_and_after(add_plain, read):
    add_plain("fields", items_with_gold(GOLD), protocol=FIELDS)
    changed = items_with_gold(GOLD | {"late": False})
    add_plain("fields", changed, protocol=FIELDS, revision="v2", released="2026-02-01")
    assert read("/benchmarks/shop/diff").texts(".answer .beside > div") == [
        "Gold before vessel Tern quays N S late true berth none",
        "Gold after vessel Tern quays N S late false berth none",
    ]


def test_accepted_answers_and_a_prompt_of_messages_are_lists(add_plain, item_page, read):
    prompt = [{"role": "user", "content": "Where?"}]
    add_plain("text", items_with_gold(["Oban", "Oban, Argyll"], prompt=prompt))
    page = item_page("Oban")
    assert page.texts("#gold li") == ["Oban", "Oban, Argyll"]
    assert page.texts(".prompt dd") == ["Where?", "user"]
    assert_no_json(page)
    assert_no_json(read("/benchmarks/shop/items"))


def test_each_run_has_a_line_with_its_own_verdict(add_plain, owner, item_page):
    add_plain("text", items_with_gold("Oban"), protocol={"runs": 3})
    owner.upload(as_rows([["Oban", "", "Mull"]]).encode())
    page = item_page()
    assert page.texts(".run > summary") == ["Run 1: correct Oban", "Run 2: no answer", "Run 3: wrong Mull"]
    assert "Correct in 1 of 3 runs." in page.text(".answer")


def test_a_judged_answer_has_its_label_and_credit(add_plain, item_page, judge):
    add_plain("judged", items_with_gold("Oban"), protocol={"judge": JUDGE})
    page = item_page({"town": "Mull"})
    assert page.text(".answer .values") == "town Mull"
    assert page.texts(".judge-labels li") == ["Labelled “no” earns no credit"]
    assert_no_json(page)


def test_one_tag_shows_a_stored_or_a_loaded_item(add_plain):
    revision = add_plain("choice", items_with_gold("y", options=["x", "y"]))
    stored = revision.items.get()
    template = Template("{% load item_display %}{% show_item item protocol %}")
    for item, protocol in ((stored, revision.protocol), (stored.content(), revision.protocol.rules)):
        page = Document(template.render(Context({"item": item, "protocol": protocol})))
        assert page.texts(".prompt, li") == ["Question 0?", "A. x", "B. y gold"]


def test_a_huge_or_deep_value_is_cut_short_and_says_so():
    assert one_line(value_block(list(range(100_000)))).endswith("198, and 99,801 more")
    assert len(one_line(value_block(["x" * 50_000] * 100))) < 30_000
    deep = ["end"]
    for _ in range(500):
        deep = [deep]
    assert one_line(value_block(deep)) == "nested too deeply to show"
