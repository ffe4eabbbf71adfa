"""What a board says first: who leads, whether that could be luck, and what is higher with no rank."""

import pytest

from apps.boards.rules.lead import luck_verdict
from apps.boards.rules.standing import FLAG_MEANINGS, Flag
from tests.support.benchmarks import answers, items_with_gold, numbered

BOARD = "/benchmarks/shop/board"


@pytest.mark.parametrize(
    ("leaders", "behind", "within_luck", "answer", "words"),
    [
        (1, 0, 0, "No rival yet", "the only ranked system"),
        (1, 1, 1, "Could be luck", "Its lead over the other system could be luck."),
        (1, 4, 4, "Could be luck", "Its lead over all 4 others could be luck."),
        (1, 4, 1, "Could be luck", "Its lead over 1 of the other 4 could be luck."),
        (1, 2, 0, "A clear lead", "over both of the others is more than luck would explain."),
        (2, 0, 0, "A tie", "the same score"),
        (2, 1, 0, "A tie", "first place. The gap to the system behind them is more than luck would explain."),
        (2, 3, 1, "A tie", "first place. The gap to 1 of the 3 systems behind them could be luck."),
    ],
)
def test_the_words_for_a_lead(leaders, behind, within_luck, answer, words):
    verdict = luck_verdict(leaders=leaders, behind=behind, within_luck=within_luck, is_tested=True)
    assert verdict.answer == answer
    assert words in verdict.explanation


def test_the_cards_name_the_leader_and_the_highest_claim(add_revision, owner, chunk_worker, read):
    items = numbered(40)
    add_revision(items, description="Count things.")
    for name, right in (("First", 30), ("Close", 29), ("Far", 5)):
        owner.upload(answers(items, right), system=name)
    for name, score, metric in (
        ("Low", 50, None),
        ("High", 90, None),
        ("Higher", 95, None),
        ("Else", 99, "x"),
    ):
        owner.upload(system=name, claimed_score=score, metric=metric)
    chunk_worker.drain()
    # A filter hides rows, and does not change who leads.
    page = read(BOARD, q="Far")
    assert page.text("#description") == "Count things."
    assert page.text("#leader").startswith("Leader of 3 ranked First owner")
    assert "75.00 EX Execution accuracy" in page.text("#leader")
    assert "Its lead over 1 of the other 2 could be luck." in page.text("#luck")
    assert page.text("#higher p").startswith("Higher claims 95.00. Someone typed in this score")
    assert "1 more with no rank is higher too." in page.text("#higher")
    assert "Its lead over 1 of the other 2 could be luck." in read("/").text(".card-lead")
    lines = [read(link["href"]).text("#luck") for link in read(BOARD).soup.select("#ranked-table .score a")]
    assert "The gap between the two could be luck." in lines[1]
    assert "The gap between the two is more than luck would explain." in lines[2]


def test_under_hidden_gold_no_page_calls_a_lead_clear(add_revision, owner, chunk_worker, read):
    items = numbered(40)
    add_revision(items, gold="hidden", submissions_per_day=5)
    owner.upload(answers(items, 30), system="First")
    last = owner.upload(answers(items, 1), system="Far")
    chunk_worker.drain()
    assert "Not tested" in read(BOARD).text("#luck")
    for path in (BOARD, "/", f"/submissions/{last}"):
        assert "more than luck" not in read(path).text()


@pytest.mark.parametrize(("right", "is_unbeaten"), [(2, True), (3, True), (4, False)])
def test_a_trivial_baseline_that_no_system_beats_is_named(add_plain, owner, settle, read, right, is_unbeaten):
    gold = ["no", "yes", "yes", "yes"]
    add_plain("choice", items_with_gold(*gold), protocol={"options": ["yes", "no"]})
    owner.upload({f"q{number}": answer if number < right else "no" for number, answer in enumerate(gold)})
    settle()
    assert ("needs no model, and scores 75.00" in read(BOARD).text("#unbeaten")) == is_unbeaten
    assert ("trivial baseline" in read("/").text(".card-lead")) == is_unbeaten


def test_a_score_on_a_few_unchanged_items_is_not_called_higher(shop, add_revision, owner, chunk_worker, read):
    owner.upload(answers(shop, 2), system="Old")
    add_revision(
        [*shop[:2], *(item | {"question": "New?"} for item in shop[2:])], revision="v2", released="2026-02-01"
    )
    owner.upload(answers(shop, 5), system="New", revision="v2")
    chunk_worker.drain()
    page = read(BOARD)
    assert "100.00" in page.text("#unranked-table")
    assert not page.texts("#higher")


def test_an_upload_that_waits_is_being_scored_and_its_refresh_renews_the_lead(
    shop, owner, chunk_worker, read, client
):
    number = owner.upload(answers(shop, 5))
    assert read(BOARD).text("#unranked-table .tag") == "Being scored"
    assert owner.page("/submissions").text("#mine .tag") == "Being scored"
    assert "being scored" in client.get(f"/api/v1/submissions/{number}/badge.svg").text
    chunk_worker.drain()
    refresh = client.get(BOARD, headers={"HX-Request": "true"}).text
    assert '<div id="lead" hx-swap-oob="true">' in refresh
    assert "Leader of 1 ranked" in refresh


def test_every_standing_and_flag_is_explained(read):
    page = read("/how-ranking-works")
    assert page.text("#self_reported + dd").startswith("Not ranked.")
    assert page.text("#regraded + dd").startswith("Ranked.")
    assert set(page.texts(".tag.flagged")) == set(FLAG_MEANINGS)
    with pytest.raises(AssertionError):
        Flag("not explained", "")
