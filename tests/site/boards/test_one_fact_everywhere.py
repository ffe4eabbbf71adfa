"""A board's scores, flags and conclusions read the same on every page, in every export and on every route."""

import csv
import io
import re
import shlex
from urllib.parse import urlsplit

import pytest
from django.utils import timezone

from tests.support.benchmarks import answers, numbered
from tests.support.processes import run_paribus
from tests.support.site.bundles import reproduced

ITEMS = numbered(24)
BENCHMARK = "/benchmarks/shop"
BOARD = f"{BENCHMARK}/board"
# Each system's score, its flags, and whether it is marked as level with the leader.
EXPECTED = {
    "Copy": ("100.00", ["matches gold"], False),
    "Near": ("75.00", [], True),
    "Nearly": ("75.00", ["claim differs"], True),
    "Far": ("25.00", [], False),
}
FLAGS = ("claim differs", "matches gold")


def distinct_answers(name, right):
    """Answers that no other system gives word for word."""
    return {key: f"{sql} AS {name}" for key, sql in answers(ITEMS, right).items()}


@pytest.fixture
def systems(add_revision, owner, chunk_worker):
    """Near and Nearly each lose six items to Copy: p is 0.0312 alone, and 0.0625 among three tests."""
    add_revision(ITEMS)
    numbers = {
        "Copy": owner.upload(answers(ITEMS, 24), system="Copy"),
        "Near": owner.upload(distinct_answers("near", 18), system="Near"),
        "Nearly": owner.upload(distinct_answers("nearly", 18), system="Nearly", claimed_score=80),
        "Far": owner.upload(distinct_answers("far", 6), system="Far"),
    }
    chunk_worker.drain()
    return numbers


def facts_in(text):
    """Read the system, the first score and the flags from the words of one row."""
    name = re.search("Copy|Nearly|Near|Far", text)[0]
    text = re.sub(r"Claimed [\d.]+", "", text)
    return name, (re.search(r"\d+\.\d\d", text)[0], [flag for flag in FLAGS if flag in text.lower()])


def test_every_page_export_and_route_agrees(systems, read, api, client):
    def export(extension):
        return client.get(f"/api/v1{BOARD}.{extension}").content.decode("utf-8-sig")

    def of_records(records):
        return [f"{row['system']} {row['score']:.2f} {row['flags']}" for row in records]

    page = read(BOARD)
    ranked = api(BOARD)["ranked"]
    evaluations = [row["evaluation"] for row in ranked]
    table = list(csv.DictReader(io.StringIO(export("csv"))))
    leader, *others = systems.values()
    comparisons = [read("/comparison", a=other, b=leader) for other in others]
    replies = [api("/comparison", a=other, b=leader) for other in others]
    rows = {
        "board": page.texts("#ranked-table tbody tr"),
        "home": read("/").texts("#activity li:has(b)"),
        "systems": [
            read(read(f"/submissions/{number}").link("h1 + p a")).text(
                "h1, #standings tbody td b, #standings .flag"
            )
            for number in systems.values()
        ],
        "overview": read(f"{BENCHMARK}/overview").texts("#overview-table tbody tr"),
        "history": read(BENCHMARK).texts("#history-table tbody tr"),
        "history chart": read(BENCHMARK).figure("score-by-date")["data"][1]["hovertext"],
        "diff": read(f"{BENCHMARK}/diff").texts(".movements tbody tr"),
        "without defects": read(f"{BENCHMARK}/without-defects").texts("#remainder tbody tr"),
        "neighbours": read(f"/submissions/{systems['Near']}").texts("#neighbours tbody tr"),
        "comparisons": [row for comparison in comparisons for row in comparison.texts("#sides tbody tr")],
        "submissions": [
            read(f"/submissions/{number}").text("h1, .headline, #outcome > .flag")
            for number in systems.values()
        ],
        "evaluations": [
            read(f"/evaluations/{number}").text("h1, .headline, #outcome > .flag") for number in evaluations
        ],
        "badges": [
            client.get(f"/api/v1/submissions/{number}/badge.svg").text.partition("<title>")[2]
            for number in systems.values()
        ],
        "csv": [f"{row['system']} {row['score']} {row['flags']}" for row in table],
        "md": export("md").splitlines()[4:],
        "tex": [
            re.sub(r"\[t\]\{.*?\}", "", line) for line in export("tex").splitlines() if "(owner)" in line
        ],
        "json": of_records(api(f"{BOARD}.json")["ranked"]),
        "board route": of_records(ranked),
        "overview route": of_records(api(f"{BENCHMARK}/overview")["in_score_order"]),
        "history route": of_records(api(f"{BENCHMARK}/history")),
        "item route": of_records(answer["entry"] for answer in api(f"{BENCHMARK}/items/0")["answers"]),
        "comparison route": of_records(reply[side] for reply in replies for side in "ab"),
        "submission route": of_records(api(f"/submissions/{number}")["entry"] for number in systems.values()),
        "evaluation route": of_records(api(f"/evaluations/{number}")["entry"] for number in evaluations),
    }
    facts = {name: (score, flags) for name, (score, flags, _) in EXPECTED.items()}
    assert {place: dict(map(facts_in, texts)) for place, texts in rows.items()} == dict.fromkeys(rows, facts)
    for text in (read("/").text(".card-lead"), page.text("#reading")):
        assert facts_in(text) == ("Copy", facts["Copy"])

    marks = {place: ["≈" in row for row in rows[place][1:]] for place in ("board", "md")}
    marks["tex"] = [r"\approx" in row for row in rows["tex"][1:]]
    marks["csv"] = [row["level_with_leader"] == "True" for row in table[1:]]
    marks["route"] = [row["level_with_leader"] for row in ranked[1:]]
    marks["comparisons"] = [
        "chance alone could explain" in comparison.text("#reading") for comparison in comparisons
    ]
    marks["comparison route"] = ["chance alone could" in reply["result"]["reading"] for reply in replies]
    assert marks == {place: [level for *_, level in list(EXPECTED.values())[1:]] for place in marks}


def test_the_mark_opens_one_conclusion_with_both_p_values(systems, read, api):
    reading = read(read(BOARD).link("a.level")).text("#reading")
    assert reading.startswith("Copy (owner) leads Near (owner) by 25.00 points of EX, but chance alone could")
    assert "this pair alone, which gives p = 0.0312. The board tests its leader against 3 systems" in reading
    swapped = api("/comparison", a=systems["Copy"], b=systems["Near"])["result"]
    assert (swapped["reading"], swapped["p_value"], swapped["p_on_board"]) == (reading, 0.03125, 0.0625)
    assert api("/comparison", a=systems["Far"], b=systems["Near"])["result"]["p_on_board"] is None


def test_a_copy_of_gold_counts_in_no_item_statistics(systems, read, api):
    page = read(f"{BENCHMARK}/items")
    assert "Solved by none (6)" in page.text()
    assert "leave out 1 ranked system" in page.text("#copies")
    assert {item["systems"] for item in api(f"{BENCHMARK}/items")["items"]} == {3}
    item = read(f"{BENCHMARK}/items/23")
    assert "Solved by 0 of the 3" in item.text()
    assert item.texts(".answer .flagged") == ["matches gold", "claim differs"]


def test_higher_claims_and_flagged_scores_are_told_apart(systems, owner, chunk_worker, read, client):
    owner.upload(system="Boast", claimed_score=99)
    owner.upload(distinct_answers("agent", 12), system="Agent", track="system")
    chunk_worker.drain()
    higher = "3 scores (2 flagged) and 1 unchecked claim"
    assert f"{higher} in other tracks are higher than 50.00" in read(BOARD, track="system").text("#reading")
    assert higher in client.get(f"/api/v1{BOARD}.md", {"track": "system"}).text


def test_a_link_keeps_the_revision_of_its_board(shop, add_revision, owner, chunk_worker, read):
    owner.upload(answers(shop, 6), system="Regraded")
    owner.upload(system="Claim", claimed_score=40)
    add_revision([shop[0] | {"SQL": "SELECT 0"}, *shop[1:]], revision="v2", released="2026-02-01")
    chunk_worker.drain()
    for revision, score, standing in (("v1", "60.00", "Self-reported"), ("v2", "50.00", "Other revision")):
        board = read(BOARD, revision=revision)
        scored = read(board.link("#ranked-table tbody th a"))
        claim = read(board.link("#unranked-table tbody th a"))
        assert (scored.text(".headline b"), claim.text("#outcome .tag")) == (score, standing)
        assert scored.text(".crumb") == claim.text(".crumb") == f"shop, {revision}, single-call"


def test_a_link_keeps_the_time_of_its_board(shop, owner, chunk_worker, read):
    owner.upload(answers(shop, 6), system="Early")
    chunk_worker.drain()
    permanent = urlsplit(read(BOARD).link("#permanent"))
    owner.upload(answers(shop, 8), system="Late")
    chunk_worker.drain()
    then = read(f"{BOARD}?{permanent.query}")
    for selector in ("#ranked-table tbody th a", "#ranked-table .score a", "#verdict-mix tbody a"):
        assert "Ranked 1st of 1" in read(then.link(selector)).text("#outcome")


def test_a_permanent_link_keeps_its_page(shop, owner, read, monkeypatch):
    monkeypatch.setattr("apps.web.pagination.PAGE_SIZE", 1)
    for score in (10, 20):
        owner.upload(system=f"s{score}", claimed_score=score)
    permanent = urlsplit(read(BOARD, page=2).link("#permanent"))
    assert read(f"{BOARD}?{permanent.query}").texts("#unranked-table bdi") == ["s10"]


def test_a_bundle_prints_the_score_on_the_unchanged_items(
    shop, add_revision, owner, chunk_worker, board, client, read, tmp_path
):
    owner.upload(answers(shop, 3))
    add_revision([*shop[:9], shop[9] | {"question": "New?"}], revision="v2", released="2026-02-01")
    chunk_worker.drain()
    (row,) = board()["unranked"]
    report = reproduced(client, read, row["evaluation"], tmp_path)
    assert (row["score"], report["unchanged"]["metrics"]["ex"], report["metrics"]["ex"]) == (33.33, 33.33, 30)
    command = shlex.split(read(f"/evaluations/{row['evaluation']}").text("#command"))
    assert re.search(r"Unchanged items +3 +9 +33\.33", run_paribus(*command[1:], cwd=tmp_path).stdout)
    assert "33.33, 3 correct of 9 unchanged items" in (tmp_path / "README.txt").read_text()


def test_a_dated_board_counts_later_invalidations_in_every_form(
    systems, owner, maintainer, read, api, client
):
    def export(extension, **query):
        return client.get(f"/api/v1{BOARD}.{extension}", query).content.decode("utf-8-sig")

    cited = timezone.now().isoformat()
    assert api(BOARD, at=cited)["invalidated_since"] == 0
    evaluation = owner.status(systems["Far"])["evaluation"]["id"]
    assert maintainer.send(f"/evaluations/{evaluation}/invalidate", reason="A bad host.").status_code == 200

    warning = "1 of the evaluations on this board has since been invalidated."
    assert warning in read(BOARD, at=cited).text("#invalidated-since")
    for extension in ("md", "tex"):
        assert warning in export(extension, at=cited)
        assert "invalidated" not in export(extension)
    table = csv.DictReader(io.StringIO(export("csv", at=cited)))
    assert {row["invalidated_since"] for row in table} == {"1"}
    for path in (BOARD, f"{BOARD}.json", f"{BENCHMARK}/overview", f"{BENCHMARK}/items"):
        assert api(path, at=cited)["invalidated_since"] == 1
        assert api(path)["invalidated_since"] == 0
    for path in (f"{BENCHMARK}/overview", f"{BENCHMARK}/items"):
        assert read(path, at=cited).text("#invalidated-since").startswith("1 of the evaluations")

    assert api(BOARD, at=cited, track="system")["invalidated_since"] == 0
    assert read(BOARD, at=cited, track="system").texts("#invalidated-since") == []


def test_the_day_of_an_upload_is_not_shown_as_a_declared_date(shop, owner, chunk_worker, read, board):
    owner.upload(answers(shop, 6), system="Undated")
    owner.upload(answers(shop, 4), system="Dated", date="2026-02-01")
    chunk_worker.drain()
    undated, dated = board()["ranked"]
    assert (undated["date"], dated["date"]) == (None, "2026-02-01")
    expected = [f"uploaded {undated['uploaded_at'][:10]}", "2026-02-01"]
    assert [row[-1] for row in read(BOARD).rows("#ranked-table")] == expected
    assert [row[0] for row in read(BENCHMARK).rows("#history-table")] == expected


def test_a_claim_with_no_date_is_listed_but_not_plotted(shop, owner, read, board):
    owner.upload(system="Undated", claimed_score=10)
    owner.upload(system="Dated", claimed_score=20, date="2026-02-01")
    page = read(BENCHMARK)
    assert [trace["y"] for trace in page.figure("score-by-date")["data"]] == [[20]]
    assert [row[0] for row in page.rows("#history-table")] == ["2026-02-01", "Unknown"]
    assert [row["system"] for row in board(since="2026-01-01")["unranked"]] == ["Dated"]
