"""A board's bars, ticks and sorts, and its columns and charts of declared cost, time and size."""

import csv
import io
import json

import pytest
from plotly.graph_objects import Figure

from apps.boards import formatting
from apps.boards.charts.score_bars import BarAxis
from apps.submissions.models import System
from paribus.metrics.base import PERCENT, UNBOUNDED
from tests.support.benchmarks import answers
from tests.support.site.documents import Document

BOARD = "/benchmarks/shop/board"
# Each system's number of right answers, and its declared cost.
SYSTEMS = {
    "Dear": (9, 50),
    "Wasteful": (6, 20),
    "Middling": (6, 2),
    "Same": (6, 2),
    "Cheap": (3, 0.004),
    "Silent": (8, None),
}


@pytest.fixture
def numbers(shop, owner, chunk_worker):
    uploads = {
        name: owner.upload(
            answers(shop, right),
            system=name,
            conditions=json.dumps({"cost_usd": cost, "seconds": 600 / right}),
        )
        for name, (right, cost) in SYSTEMS.items()
    }
    owner.upload(system="Claim", claimed_score=99, conditions='{"cost_usd": 0.001}')
    chunk_worker.drain()
    return uploads


def test_a_bar_starts_at_zero_on_any_scale():
    assert BarAxis.covering(PERCENT, [40, 50]).bar(45, (40, 50)) == ((0, 45), (40, 10))
    assert BarAxis.covering(UNBOUNDED, [2, 4]).bar(2, None) == ((0, 50), None)
    assert BarAxis.covering(UNBOUNDED, [-4, -1]).bar(-1, None).bar == (75, 25)
    assert BarAxis.covering(UNBOUNDED, [0]).bar(0, None).bar == (0, 0)


def test_each_row_draws_its_score_and_interval(numbers, read, board):
    page = read(BOARD)
    ranked = board()["ranked"]
    assert [width for _, width in page.bars("#ranked-table")] == [row["score"] for row in ranked]
    drawn = [end for start, width in page.bars("#ranked-table", ".whisker") for end in (start, start + width)]
    assert drawn == pytest.approx([end for row in ranked for end in row["interval"]], abs=0.02)


def test_the_frontier_has_the_rows_that_none_outdoes(numbers, read):
    page = read(BOARD)
    frontier, others = Figure(page.figure("score-against-cost")).data
    assert list(zip(frontier.x, frontier.y, strict=True)) == [(0.004, 30), (2, 60), (2, 60), (50, 90)]
    assert list(others.x) == [20]
    assert page.figure("score-against-cost")["layout"]["xaxis"]["title"]["text"].startswith("Declared cost")
    assert page.rows("#score-against-cost")[3] == ["Wasteful (owner)", "$20.00", "60.00", "no"]
    assert "declare none, and are left out: 1." in page.text("#score-against-cost")
    assert list(Figure(page.figure("score-against-time")).data[0].y) == [90]
    assert not page.texts("#score-against-size")
    # A filter cannot put a row on the frontier.
    assert ["Wasteful (owner)", "$20.00", "60.00", "no"] in read(BOARD, q="Wasteful").rows(
        "#score-against-cost"
    )


def test_cost_and_time_sort_and_export(numbers, board, client):
    assert [row["cost_usd"] for row in board(sort="cost_usd")["ranked"]] == [0.004, 2, 2, 20, 50, None]
    assert board(sort="-seconds")["ranked"][0]["system"] == "Cheap"
    table = list(csv.DictReader(io.StringIO(client.get(f"/api/v1{BOARD}.csv").content.decode("utf-8-sig"))))
    assert [row["cost_usd"] for row in table[:2]] == ["50.00", ""]
    assert r"| \$0.0040 | 3.3 min |" in client.get(f"/api/v1{BOARD}.md").text


@pytest.mark.parametrize(
    ("amount", "text"), [(0, "$0.00"), (0.08, "$0.08"), (0.0149, "$0.015"), (1234.5, "$1,234.50")]
)
def test_a_small_cost_is_not_shown_as_free(amount, text):
    assert formatting.dollars(amount) == text


def test_a_narrow_screen_is_offered_every_sort(numbers, read):
    page = read(BOARD, sort="cost_usd")
    in_headings, in_list = (
        [link["href"] for link in page.soup.select(links)] for links in ("#ranked-table thead a", ".sorts a")
    )
    assert in_headings == in_list
    assert "?sort=-cost_usd" in in_list


def test_two_ticked_rows_lead_to_their_comparison(numbers, read, client):
    ticks = [box["value"] for box in read(BOARD).soup.select("input[form=compare]")]
    assert len(ticks) == len(SYSTEMS)
    page = Document(
        client.get("/compare", {"revision": "v1", "row": [ticks[0], ticks[-1]]}, follow=True).text
    )
    assert page.text("h1") == "Cheap against Dear"
    assert page.text("#ahead").startswith("Who is ahead? Dear By 60.00 points of EX.")
    # The pair alone has p = 0.03, and the board tests its leader five times.
    assert "Could be luck Among all the systems that the board tests" in page.text("#luck")
    refused = client.get("/compare", {"row": ticks[:3]})
    assert (refused.status_code, "you ticked 3" in refused.text) == (400, True)


@pytest.mark.parametrize("sizes", [(1.5e308, 1), (5e-324, 1e308)])
def test_no_stored_size_breaks_the_chart_and_an_absurd_one_is_refused(numbers, owner, read, sizes):
    for name, size in zip(("Dear", "Cheap"), sizes, strict=True):
        System.objects.filter(name=name).update(size_billions=size)
    assert len(read(BOARD).figure("score-against-size")["layout"]["xaxis"]["tickvals"]) < 12
    refused = owner.fill(f"/systems/{System.objects.get(name='Same').pk}", size_billions="7e9")
    assert "in billions of parameters" in refused.field_errors()["size_billions"]
