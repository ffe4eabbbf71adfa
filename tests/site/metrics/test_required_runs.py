"""A protocol that requires a number of runs, and boards that rank by pass@k."""

import pytest

from apps.benchmarks.models import Revision
from apps.revalidation.starting import protocol_from, start_protocol_move
from tests.support.benchmarks import as_rows, items_with_gold

ITEMS = items_with_gold("yes", "yes", "yes")
OPTIONS = {"options": ["yes", "no"]}
PASS_AT_2 = OPTIONS | {"runs": 4, "metrics": ["pass@2", "accuracy"]}


def runs_file(*correct_counts, runs=4):
    """Return a file in which each item is answered correctly in this many of its runs."""
    return as_rows([["yes"] * count + ["no"] * (runs - count) for count in correct_counts]).encode()


@pytest.mark.parametrize("change", ["the protocol", "the revision"])
def test_an_upload_with_another_number_of_runs_is_not_ranked(add_plain, owner, settle, board, change):
    add_plain("choice", ITEMS, protocol=OPTIONS)
    numbers = {
        runs: owner.upload(runs_file(1, 1, 0, runs=runs), system=f"{runs} runs") for runs in (1, 2, 4, 8)
    }
    settle()
    if change == "the protocol":
        revision = Revision.objects.get()
        start_protocol_move(None, revision, protocol_from(revision, PASS_AT_2), "To rank by pass@2.")
    else:
        corrected = items_with_gold("yes", "yes", "no")
        add_plain("choice", corrected, protocol=PASS_AT_2, revision="v2", released="2026-02-01")
    settle()

    reply = board()
    assert [(row["system"], row["metric"]) for row in reply["ranked"]] == [("4 runs", "pass@2")]
    assert {row["system"]: (row["score"], row["reason"]) for row in reply["unranked"]} == {
        "1 runs": (None, "Its file has 1 run of each item, and this board takes exactly 4."),
        "2 runs": (None, "Its file has 2 runs of each item, and this board takes exactly 4."),
        "8 runs": (None, "Its file has 8 runs of each item, and this board takes exactly 4."),
    }
    assert owner.status(numbers[2])["status"] == ("failed" if change == "the protocol" else "scored")


def test_pages_describe_pass_at_k_and_count_items_by_it(add_plain, owner, settle, api, read):
    add_plain("choice", ITEMS, protocol=PASS_AT_2)
    first = owner.upload(runs_file(1, 2, 0), system="A")
    second = owner.upload(runs_file(3, 1, 0), system="B")
    settle()
    assert "pass@2 from 4 runs." in read("/benchmarks/shop/board").text()
    result = api("/comparison", a=first, b=second)["result"]
    assert (result["gained"], result["lost"], result["neither"]) == (1, 1, 1)
    assert read("/comparison", a=first, b=second).rows("#slices")[0][-1] == "+5.56"
    assert "Solved by none (1)" in read("/benchmarks/shop/items").text()
    assert "by 2 more in some of their runs" in read("/benchmarks/shop/items/0").text()


def test_a_run_that_lacks_an_item_is_flagged(add_plain, owner, settle, board):
    add_plain("choice", ITEMS, protocol=PASS_AT_2)
    owner.upload(as_rows([["yes"] * 4, ["yes"] * 2, ["no"] * 3]).encode())
    settle()
    [row] = board()["ranked"]
    assert row["flag_reasons"] == [
        "The file leaves out 2 items in some or all of its runs, counted as missing."
    ]
