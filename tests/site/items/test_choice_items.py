"""Pages list an item's options, with gold, a system's choice and the probabilities that its file gave."""

import math

import pytest

from paribus.kinds.registry import display_of, executor_of
from paribus.scoring.executor import ScoringContext, ScoringTask
from paribus.scoring.results import GoldOutput
from tests.support.benchmarks import items_with_gold

OPTIONS = ["oak", "cork", "elm"]


def test_gold_the_trap_and_the_choice(add_plain, item_page):
    add_plain("choice", items_with_gold("cork", options=OPTIONS, trap="elm"), columns={"trap": "trap"})
    page = item_page("C")
    assert page.texts("#gold li") == ["A. oak", "B. cork gold", "C. elm trap"]
    assert page.texts(".answer li") == ["A. oak", "B. cork gold", "C. elm trap chosen"]


def test_select_all(add_plain, item_page):
    add_plain("choice", items_with_gold(["oak", "elm"], options=OPTIONS), protocol={"multiple": True})
    page = item_page(["A", "B"])
    assert page.texts(".answer li") == ["A. oak gold chosen", "B. cork chosen", "C. elm gold"]
    assert "must choose every gold option" in page.text("#gold")


@pytest.mark.parametrize(
    ("numbers", "shown"),
    [
        ([0.2, 0.8, 0], ["20.0%", "80.0%", "0.0%"]),
        ([math.log(0.0001), math.log(0.9999), -30], ["<0.1%", ">99.9%", "<0.1%"]),
        (
            [-900 + math.log(1 / 3), -900, None],
            ["25.0% log-probability −901.10", "75.0% log-probability −900.00", "0.0% log-probability −∞"],
        ),
        ([2, 5, 1], ["in the file 2.00", "in the file 5.00", "in the file 1.00"]),
    ],
    ids=["probabilities", "near certainty", "log-probabilities of whole texts", "other numbers"],
)
def test_probabilities(add_plain, item_page, numbers, shown):
    add_plain("choice", items_with_gold("cork", options=OPTIONS))
    page = item_page(numbers)
    assert page.texts(".answer .number") == shown
    assert page.texts(".answer .chosen bdi") == ["cork"]


def test_the_choice_follows_the_ranking_metric(add_plain, item_page):
    items = items_with_gold("oak", options=["oak", "a far longer option"])
    add_plain("choice", items, protocol={"metrics": ["accuracy_norm"]})
    page = item_page([-3, -6])
    assert page.texts(".answer .chosen bdi") == ["a far longer option"]
    assert "for each character" in page.text(".answer")


def test_of_many_classes_only_those_that_matter_are_shown_at_first(add_plain, item_page):
    classes = [f"class {number}" for number in range(40)]
    add_plain("choice", items_with_gold("class 3"), protocol={"options": classes})
    page = item_page("class 30")
    assert page.texts(".answer li bdi") == ["class 3", "class 30"]
    assert len(page.texts("#gold details li")) == 39


def test_hidden_gold_leaves_the_options_unmarked(add_plain, item_page):
    add_plain("choice", items_with_gold("cork", options=OPTIONS), gold="hidden", submissions_per_day=9)
    page = item_page("B")
    assert page.texts(".options li") == ["A. oak", "B. cork", "C. elm"]
    assert page.soup.select(".gold, .chosen") == []


@pytest.fixture
def shown(add_plain, host):
    """A function that returns the first block of an answer, which may have been scored as another."""
    revision = add_plain("choice", items_with_gold("cork", options=OPTIONS))
    item = revision.items.get().content()
    executor = executor_of(revision.protocol.rules, ScoringContext(host, {}))

    def first_block(answer, scored_as=None):
        result = executor.score(ScoringTask(item, scored_as or answer, GoldOutput()))
        return display_of(revision.protocol.rules).answer(item, answer, result)[0]

    return first_block


def test_the_choice_shown_is_the_one_that_was_scored(shown):
    assert [row.text for row in shown("1", scored_as="oak").rows if row.is_chosen] == ["oak"]


def test_answers_that_name_no_option_or_several(shown):
    assert shown({"(names no option)": "birch"}).text == "birch"
    several = shown({"(names several options)": ["oak", "elm"]})
    assert [row.text for row in several.rows if row.is_chosen] == ["oak", "elm"]


@pytest.fixture
def compare(owner, settle, read):
    """A function that compares the systems Ash and Birch, given their answers to the only item."""

    def upload_and_read(first, second):
        a = owner.upload([{"id": "q0", "prediction": first}], system="Ash")
        b = owner.upload([{"id": "q0", "prediction": second}], system="Birch")
        settle()
        return read("/comparison", a=a, b=b)

    return upload_and_read


def test_a_comparison_lists_the_options_once_with_who_chose_each(add_plain, compare):
    add_plain("choice", items_with_gold("cork", options=OPTIONS))
    page = compare("B", "A")
    assert page.texts(".answer li") == [
        "A. oak chosen by Birch (owner)",
        "B. cork gold chosen by Ash (owner)",
        "C. elm",
    ]
    assert page.texts(".answer h4") == ["Ash (owner) correct", "Birch (owner) wrong"]


def test_a_comparison_folds_probabilities_and_keeps_an_unreadable_answer(add_plain, compare):
    add_plain("choice", items_with_gold("cork", options=OPTIONS))
    page = compare([0.2, 0.8, 0], "No idea")
    assert page.texts(".compared .chosen") == ["B. cork gold chosen by Ash (owner)"]
    assert page.texts(".answer details .number") == ["20.0%", "80.0%", "0.0%"]
    assert "No idea" in page.text(".answer")


def test_a_comparison_unfolds_a_chosen_class(add_plain, compare):
    classes = [f"class {number}" for number in range(40)]
    add_plain("choice", items_with_gold("class 3"), protocol={"options": classes})
    assert compare("class 3", "class 30").texts(".compared .lines") == ["class 3", "class 30"]


def test_a_comparison_counts_the_runs_that_chose_an_option(add_plain, compare):
    add_plain("choice", items_with_gold("cork", options=OPTIONS), protocol={"runs": 2})
    assert compare(["B", "B"], ["A", "B"]).texts(".compared .choice bdi") == [
        "Birch (owner), in 1 of 2 runs",
        "Ash (owner), in 2 of 2 runs",
        "Birch (owner), in 1 of 2 runs",
    ]


def test_a_few_systems_that_agree_cast_no_doubt_on_gold(add_plain, item_page, read):
    add_plain("choice", items_with_gold("cork", options=OPTIONS))
    note = "2 of 3 chose the same wrong option. Among so few systems, that is often chance."
    assert note in item_page("A", "oak", "B").text()
    assert note in read("/benchmarks/shop/items", show="agreed").text("#items-table")
