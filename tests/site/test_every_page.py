"""Tests of what must hold on every page: names are escaped, and queries do not grow with the entries."""

import csv
import html
import io
import json
from xml.etree import ElementTree

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from markdown_it import MarkdownIt
from plotly.graph_objects import Figure

from apps.boards.queries import ranking_cache
from tests.support.benchmarks import answers, numbered
from tests.support.site.documents import Document

NAME = '<b>=1+1</b> 模型, "é" & 50%_'
BOARD = "/benchmarks/shop/board"


def pages(first_id, second_id, evaluation):
    fixed_paths = ["/", "/benchmarks/shop", BOARD, "/benchmarks/shop/overview", "/benchmarks/shop/items/0"]
    return [
        *fixed_paths,
        f"/comparison?a={first_id}&b={second_id}",
        f"/submissions/{first_id}",
        f"/evaluations/{evaluation}",
    ]


@pytest.fixture
def awkward_names(add_revision, owner, chunk_worker):
    """Fill a site with names that hold markup, and return two submissions' ids and an evaluation's."""
    items = [
        item | {"question": f"{NAME} {position}", "difficulty": NAME}
        for position, item in enumerate(numbered(4))
    ]
    add_revision(items, title=NAME, description=NAME, citation=NAME, revision=NAME)
    conditions = json.dumps({NAME: NAME, "cost_usd": 2})
    first_id = owner.upload(
        answers(items, 3) | {"104": f"SELECT '{NAME}'"}, system=NAME, revision=NAME, conditions=conditions
    )
    second_id = owner.upload(
        answers(items, 0), system="=1+1|[x](y) \\ ~{", revision=NAME, conditions='{"cost_usd": 1}'
    )
    chunk_worker.drain()
    return first_id, second_id, owner.status(first_id)["evaluation"]["id"]


def test_names_stay_text_in_pages_under_a_policy_that_allows_no_inline_script(awkward_names, client):
    for path in [
        *pages(*awkward_names),
        "/benchmarks/shop/items",
        "/benchmarks/shop/items/3",
        "/benchmarks/shop/about",
    ]:
        response = client.get(path)
        page = Document(response.text)
        assert NAME in page.text(), path
        assert "=1+1" not in page.texts("b"), path
        policy = dict(part.split(maxsplit=1) for part in response["Content-Security-Policy"].split("; "))
        assert policy.get("script-src", policy["default-src"]) == "'self'"
        assert not page.soup.select("script:not([src], [type='application/json'])")


def test_names_stay_text_in_charts_which_are_valid_figures(awkward_names, read):
    charts = [(BOARD, "score-against-cost"), (BOARD, "system-by-slice"), (BOARD, "verdict-mix")]
    charts += [
        ("/benchmarks/shop", "score-by-date"),
        ("/comparison?a={}&b={}".format(*awkward_names), "gains-and-losses"),
    ]
    for path, name in charts:
        figure = Figure(read(path).figure(name))
        figure_json = json.dumps(
            [figure.to_plotly_json()[part] for part in ("data", "layout")], ensure_ascii=False
        )
        assert "&lt;b&gt;=1+1&lt;/b&gt; 模型" in figure_json, name
        assert "<b>=1+1" not in figure_json, name
    assert read(BOARD).bars("#ranked-table") == [(0, 75), (0, 0)]
    assert read(BOARD).rows("#verdict-mix")[0] == [f"{NAME} (owner)", "3", "1"]


def test_names_stay_text_in_badges_and_exports(awkward_names, client):
    badge = ElementTree.fromstring(client.get(f"/api/v1/submissions/{awkward_names[0]}/badge.svg").content)
    label, value = (element.text for element in badge.iterfind(".//{*}text"))
    assert label == f"{NAME} (owner) · {NAME} {NAME} · single-call"
    assert value == "EX 75.00, scored"

    def export(format):
        response = client.get(f"/api/v1{BOARD}.{format}")
        assert (
            response["Content-Disposition"] == f'attachment; filename="shop-b11b-e-50_-single-call.{format}"'
        )
        return response.content.decode("utf-8-sig")

    assert [row["system"] for row in json.loads(export("json"))["ranked"]] == [NAME, "=1+1|[x](y) \\ ~{"]
    assert [row["system"] for row in csv.DictReader(io.StringIO(export("csv")))] == [
        NAME,
        "'=1+1|[x](y) \\ ~{",
    ]
    rendered = MarkdownIt("commonmark").enable("table").render(export("md"))
    assert [row[1] for row in Document(rendered).rows("table")] == [
        f"{NAME} (owner)",
        "=1+1|[x](y) \\ ~{ (owner)",
    ]
    assert html.escape(NAME) in rendered.partition("<table>")[0]
    latex = r"\textless{}b\textgreater{}=1+1\textless{}/b\textgreater{} 模型,"
    latex += r" \textquotedbl{}é\textquotedbl{} \& 50\%\_"
    assert rf"{latex} (owner)\strut}} & 75.00" in export("tex")
    assert r"=1+1\textbar{}{[}x{]}(y) \textbackslash{} \textasciitilde{}\{ (owner)" in export("tex")


@pytest.mark.thorough
def test_more_entries_take_no_more_queries(shop, add_revision, owner, outsider, chunk_worker, client):
    add_revision([shop[0] | {"SQL": "SELECT 0"}, *shop[1:]], revision="v2", released="2026-02-01")
    first_id = owner.upload(answers(shop, 9), system="a")
    second_id = owner.upload(answers(shop, 0), system="b", revision="v2")
    chunk_worker.drain()
    paths = [
        *pages(first_id, second_id, owner.status(first_id)["evaluation"]["id"]),
        "/benchmarks/shop/items",
    ]
    paths += [f"/api/v1{path}" for path in paths if path != "/"] + [
        "/?q=s",
        f"/api/v1{BOARD}.csv",
        "/api/v1/benchmarks/shop/history",
    ]

    def count_queries(path):
        # What never changes, such as the comparison of two evaluations, is read only by the first request.
        client.get(path)
        ranking_cache._cache_entry.cache_clear()
        with CaptureQueriesContext(connection) as queries:
            assert client.get(path).status_code == 200
        return len(queries)

    counts_with_few_entries = {path: count_queries(path) for path in paths}
    for right in range(8):
        fields = {
            "conditions": json.dumps({"cost_usd": right}),
            "revision": f"v{1 + right % 2}",
            "track": "system" if right % 3 else "single-call",
        }
        outsider.upload(answers(shop, right), system=f"s{right}", **fields)
        owner.upload(system=f"claim {right}", claimed_score=right, **fields)
    chunk_worker.drain()
    assert {path: count_queries(path) for path in paths} == counts_with_few_entries
