"""Choosing where the answer is in an output, and confirming rules that cost entries their ranks."""

import pytest

from apps.benchmarks.models import Revision
from apps.revalidation.models import Revalidation
from tests.support.benchmarks import items_with_gold
from tests.support.site.sheets import QUIZ, choose, publish, start

RULES = "/benchmarks/shop/desk/protocol"
NARROW = "extract = { pattern = 'Final: (.)' }"
REASONED = {"q0": "It floats. So the answer is (B).", "q1": "Not oak.\nAnswer: C"}


@pytest.fixture
def trees(add_plain, owner, settle):
    """Publish two questions, and rank a system that answers them in bare letters."""
    add_plain("choice", items_with_gold("cork", "elm", options=["oak", "cork", "elm"]))
    owner.upload({"q0": "B", "q1": "A"}, system="Letters")
    settle()


def scores(board):
    return {row["system"]: row["score"] for row in board()["ranked"]}


def confirmation(page):
    return page.form_values() | {"confirmed": page.soup.select_one("[name=confirmed]")["value"]}


def test_a_sheet_of_choices_can_take_reasoning(maintainer, owner, settle, api):
    draft = choose(
        maintainer, start(maintainer, QUIZ), slug="shop", label="v1", choice_answer_rule="stated-or-whole"
    )
    publish(maintainer, draft, settle)
    owner.upload({"q1": "So the answer is (A).", "q2": "Answer: B", "q3": "C", "q4": "The answer is C."})
    settle()
    [row] = api("/benchmarks/shop/board", track="single-call")["ranked"]
    assert row["score"] == 75


def test_a_refused_submitter_is_sent_to_a_control_that_mends_it(trees, owner, maintainer, settle, board):
    assert "A maintainer can set one on the desk" in owner.post(REASONED).json()["detail"]
    opened = maintainer.page(RULES).form_values()
    maintainer.fill(RULES, **opened | {"answer_rule": "stated-or-whole", "reason": "Reasoning."})
    settle()
    owner.upload(REASONED, system="Reasons")
    settle()
    assert scores(board) == {"Reasons": 100, "Letters": 50}

    opened = maintainer.page(RULES).form_values()
    asked = maintainer.fill(RULES, **opened | {"answer_rule": "whole", "reason": "Back."})
    [loss] = asked.texts("#losses li")
    assert loss.startswith("Reasons")
    assert "every item missed" in loss
    maintainer.fill(RULES, **confirmation(asked))
    settle()
    assert Revision.objects.get().protocol.rules.extract == []


@pytest.mark.parametrize(
    ("settings", "reason", "suggests_whole"),
    [(NARROW, "in none of its outputs", True), ("runs = 3", "has 1 run of each item", False)],
)
def test_losing_a_rank_is_confirmed_first(trees, maintainer, settle, board, settings, reason, suggests_whole):
    asked = maintainer.fill(RULES, settings=settings, reason="Why.")
    [loss] = asked.texts("#losses li")
    assert loss.startswith("Letters")
    assert reason in loss
    assert bool(asked.text("#fall-back")) == suggests_whole
    assert not Revalidation.objects.exists()

    maintainer.fill(RULES, **confirmation(asked))
    settle()
    assert scores(board) == {}


def test_a_confirmation_holds_only_for_the_rules_that_it_was_for(trees, maintainer):
    asked = maintainer.fill(RULES, settings=NARROW, reason="Why.")
    assert maintainer.fill(RULES, **confirmation(asked) | {"settings": "runs = 3"}).text("#losses")
    assert not Revalidation.objects.exists()


@pytest.mark.parametrize(
    "fields",
    [
        {"settings": """extract = [{ pattern = 'Final: (.)' }, "whole"]"""},
        {"settings": NARROW, "beside": "on"},
    ],
)
def test_a_change_that_costs_no_rank_starts_at_once(trees, maintainer, settle, board, fields):
    maintainer.fill(RULES, reason="Why.", **fields)
    assert Revalidation.objects.count() == 1
    settle()
    assert scores(board) == {"Letters": 50}
