"""Who ranks on a suite, with what figures, and what becomes of them when a part changes."""

import csv
import io
import json
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from markdown_it import MarkdownIt
from plotly.graph_objects import Figure

from apps.benchmarks.models import Track
from apps.boards.queries import ranking_cache
from apps.revalidation.lineage import invalidate, restore
from apps.revalidation.starting import protocol_from, start_protocol_move
from apps.submissions.models import Exclusion, System
from apps.suites import uncertainty
from tests.support.benchmarks import items_with_gold
from tests.support.scorers import write_custom
from tests.support.site.documents import Document

PAGE = "/suites/both"


def scores(board):
    return [(row["rank"], row["system"], row["score"]) for row in board["ranked"]]


def permanent_query(page):
    return dict(parse_qsl(urlsplit(page.link("#permanent")).query))


def test_the_score_is_the_weighted_mean_and_ties_share_a_rank(add_part, make_suite, enter, suite):
    add_part("north")
    add_part("south")
    make_suite({"north": 3, "south": 1})
    enter("A", north=20, south=40)
    enter("B", north=30, south=10)
    enter("C", north=10, south=20)
    board = suite()
    assert scores(board) == [(1, "A", 62.5), (1, "B", 62.5), (3, "C", 31.25)]
    assert board["ranked"][0]["parts"] == {"north": 50, "south": 100}
    assert [row["level_with_leader"] for row in board["ranked"]] == [False, True, False]
    assert scores(suite(sort="part:south")) == [(1, "A", 62.5), (3, "C", 31.25), (1, "B", 62.5)]


def test_where_lower_is_better_the_lowest_mean_leads(
    add_manifest, tmp_path, make_suite, owner, settle, suite
):
    for slug in ("north", "south"):
        add_manifest(write_custom(tmp_path / slug, benchmark=slug))
    make_suite()
    for system, errors in {"far": (2, 4), "near": (1, 2)}.items():
        for slug, error in zip(("north", "south"), errors, strict=True):
            owner.upload([gold + error for gold in (1, 2, 3, 4)], slug=slug, system=system)
    settle()
    board = suite()
    assert scores(board) == [(1, "near", 1.5), (2, "far", 3)]
    assert "forms of one test" in " ".join(board["cautions"])


def test_an_unranked_system_is_told_what_it_lacks(both, enter, owner, outsider, suite, read):
    for system in ("absent", "claimed", "elsewhere", "excluded", "waiting"):
        enter(system, north=30)
    owner.upload(slug="south", system="claimed", claimed_score=99)
    enter("elsewhere", south=30, fields={"track": "system"})
    enter("excluded", south=30)
    Exclusion.objects.create(
        benchmark=both[1].benchmark, system=System.objects.get(name="excluded"), reason="It saw the gold."
    )
    outsider.upload({"q0": "yes"}, slug="south", system="absent")
    enter("waiting", south=30, scored=False)

    board = suite()
    assert board["ranked"] == []
    rows = {row["system"]: row for row in board["unranked"] if row["owner"] == "owner"}
    for row in rows.values():
        assert (row["score"], row["parts"], row["lacks"]) == (None, {"north": 75, "south": None}, ["south"])
    assert rows["absent"]["reason"] == "Not ranked on south: It has no entry."
    assert "cannot be checked" in rows["claimed"]["reason"]
    assert "ranks in system" in rows["elsewhere"]["reason"]
    assert (rows["excluded"]["standing"], "It saw the gold." in rows["excluded"]["reason"]) == (
        "excluded",
        True,
    )
    assert "Its score will appear" in rows["waiting"]["reason"]
    text = read(PAGE).text("#unranked-table")
    for label in ("No entry", "Self-reported", "In another track", "Excluded", "Being scored"):
        assert label in text


def test_flags_are_carried_along_and_each_score_links_to_its_source(both, enter, suite, read):
    enter("A", north=30)
    enter("A", south=20, size=30)
    [row] = suite()["ranked"]
    assert row["flags"] == ["partial"]
    assert row["flag_reasons"][0].startswith("On south: The file leaves out 10 items")
    page = read(PAGE)
    assert "Partial. On south:" in page.text("#ranked-table")
    assert "partial" in page.text(".leader")
    links = {link.text: link["href"] for link in page.soup.select("#ranked-table td.part a")}
    assert links["50.00"] == f"/evaluations/{row['entries']['south']['evaluation']}"


def test_parts_of_one_size_are_independent_and_systems_are_paired(both, enter, suite):
    enter("A", north=24, south=24)
    enter("B", north=20, south=20)
    enter("C", north=23, south=23)
    leader, close, behind = suite()["ranked"]
    # The standard error is the root of 0.6 × 0.4 / 80. With the same draws in both parts, it would be 7.7.
    assert leader["interval"] == pytest.approx([60 - 10.7, 60 + 10.7], abs=1.3)
    # They differ on 8 items and on 2, all one way. Holm's correction doubles the smaller p value.
    assert behind["p_against_leader"] == pytest.approx(2 * 2**-7)
    assert close["p_against_leader"] == 0.5


def test_hidden_gold_in_one_part_hides_the_test(add_part, make_suite, enter, suite, read, maintainer):
    add_part("north")
    add_part("south", gold="hidden", submissions_per_day=9)
    make_suite()
    enter("A", north=20, south=20)
    enter("B", north=20, south=range(15, 35))
    for_maintainer = maintainer.api.get("/api/v1/suites/both/board").json()["ranked"]
    assert for_maintainer[1]["level_with_leader"]

    first, second = suite()["ranked"]
    assert (second["p_against_leader"], second["level_with_leader"]) == (None, False)
    # An interval must not tell which of the items were right.
    assert first["interval"] == second["interval"] == for_maintainer[0]["interval"]
    assert "≈ leader" in maintainer.page(PAGE).text("#ranked-table")
    assert "≈" not in read(PAGE).text()


def test_a_permanent_link_keeps_its_numbers(both, enter, make_suite, suite, read):
    enter("A", north=30, south=20)
    enter("B", north=20, south=20)
    before = read(PAGE)
    query = permanent_query(before)
    rows = suite()["ranked"]

    enter("B", north=39, south=38)
    make_suite({"north": 9, "south": 1}, revision="r2", released="2026-03-01")
    assert scores(suite())[0] == (1, "B", 97.25)
    invalidate(None, both[0], "It leaked.")
    uncertainty.uncertainty_cache.cache_clear()
    assert suite(**query)["ranked"] == suite(at=query["at"])["ranked"] == rows
    assert suite(**query)["invalidated_since"] == 2
    assert read(PAGE, **query).rows("#ranked-table") == before.rows("#ranked-table")


def test_an_invalidated_part_stops_the_ranking_until_it_is_restored(both, enter, suite, read):
    enter("A", north=30, south=20)
    invalidate(None, both[1], "It leaked.")
    board = suite()
    assert (board["ranked"], board["unranked"][0]["parts"]) == ([], {"north": 75, "south": None})
    assert "south v1 does not count. Invalidated: It leaked." in read(PAGE).text()
    restore(None, both[1], "It did not.", with_dependents=True)
    assert scores(suite()) == [(1, "A", 62.5)]


def test_a_suite_follows_a_protocol_only_while_the_metrics_fit(
    add_plain, make_suite, owner, settle, suite, read
):
    items = items_with_gold("a", "a", "a", "b", options=["a", "b"])
    for slug in ("north", "south"):
        revision = add_plain("choice", items, benchmark=slug)
        owner.upload({f"q{position}": "a" for position in range(4)}, slug=slug)
    make_suite()
    settle()
    query = permanent_query(read(PAGE))

    def switch_to(metric):
        revision.refresh_from_db()
        start_protocol_move(None, revision, protocol_from(revision, {"metrics": [metric]}), "Better.")
        settle()
        return suite()

    board = switch_to("macro_recall")
    assert scores(board) == [(1, "S", 62.5)]
    assert "When the suite was added, it ranked by Accuracy." in board["cautions"][0]
    board = switch_to("mcc")
    assert (board["ranked"], board["unranked"][0]["score"]) == ([], None)
    assert "differ in scale" in read(PAGE).text()
    assert scores(suite(**query)) == [(1, "S", 75)]


def test_tracks_that_the_parts_no_longer_share(both, client, suite, read):
    Track.objects.filter(benchmark=both[1].benchmark, name="single-call").update(name="open")
    assert suite()["tracks"] == ["system"]
    response = client.get("/api/v1/suites/both/board", {"track": "single-call"})
    assert (response.status_code, "its part south has none" in response.json()["detail"]) == (404, True)
    Track.objects.filter(benchmark=both[1].benchmark, name="system").update(name="closed")
    assert "no longer have a track in common" in read(PAGE).text()
    for format in ("csv", "json", "md", "tex"):
        assert client.get(f"/api/v1/suites/both/board.{format}").status_code == 200


@pytest.mark.parametrize(
    ("query", "status"),
    [("revision=r9", 404), ("track=x", 404), ("page=9", 404), ("at=soon", 400), ("sort=part:west", 400)],
)
def test_a_bad_query_is_refused(both, client, query, status):
    for path in (PAGE, "/api/v1/suites/both/board"):
        assert client.get(f"{path}?{query}").status_code == status


def test_exports_and_the_chart_agree_with_the_api_and_keep_names_as_text(both, enter, client, suite, read):
    name = "=1+1|<b>x</b> 50%"
    enter(name, north=30, south=20)
    enter("B", north=10)

    def export(format):
        return client.get(f"/api/v1/suites/both/board.{format}").content.decode("utf-8-sig")

    assert json.loads(export("json")) == suite()
    columns = ("rank", "system", "score", "part:north", "part:south")
    assert [[row[column] for column in columns] for row in csv.DictReader(io.StringIO(export("csv")))] == [
        ["1", f"'{name}", "62.50", "75.00", "50.00"],
        ["", "B", "", "25.00", ""],
    ]
    first, second = Document(MarkdownIt("commonmark").enable("table").render(export("md"))).rows("table")
    assert first[:3] + first[4:] == ["1", f"{name} (owner)", "62.50", "75.00", "50.00", "Scored here"]
    assert second[-1] == "Incomplete, south: no entry"
    assert r"50\% (owner)" in export("tex")
    assert "& 75.00 & 50.00 &" in export("tex")

    page = read(PAGE)
    assert name in page.text("#ranked-table")
    figure = Figure(page.figure("scores-by-benchmark"))
    assert [trace.x for trace in figure.data] == [(62.5,), (75,), (50,)]
    assert "&lt;b&gt;x" in figure.layout.annotations[0].text


def test_more_entries_take_no_more_queries_and_only_new_scores_are_resampled(
    both, enter, client, monkeypatch
):
    def count_queries():
        counts = []
        for path in (PAGE, "/api/v1/suites/both/board", "/api/v1/suites/both/board.csv"):
            ranking_cache._cache_entry.cache_clear()
            with CaptureQueriesContext(connection) as queries:
                assert client.get(path).status_code == 200
            counts.append(len(queries))
        return counts

    enter("A", north=30, south=20)
    with_few_entries = count_queries()
    for right in range(1, 5):
        enter(f"whole {right}", north=right, south=right)
        enter(f"half {right}", north=right)

    batch_sizes = []
    resample_means = uncertainty.resample_means

    def record_batch(item_scores, units):
        batch_sizes.append(len(item_scores))
        return resample_means(item_scores, units)

    monkeypatch.setattr(uncertainty, "resample_means", record_batch)
    assert count_queries() == with_few_entries
    assert batch_sizes == [4, 4]


@pytest.mark.parametrize("path", ["/suites/both", "/benchmarks/north/board"])
def test_a_ranking_links_to_its_own_exports(both, enter, client, read, path):
    enter("A", north=30, south=20)
    links = [link["href"] for link in read(path).soup.select("dt:-soup-contains('Export') + dd a")]
    board_route = f"/api/v1{path.removesuffix('/board')}/board"
    assert [link.partition("?")[0] for link in links] == [
        f"{board_route}.{suffix}" for suffix in ("csv", "json", "md", "tex")
    ]
    assert {client.get(link).status_code for link in links} == {200}
