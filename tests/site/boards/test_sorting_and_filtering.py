"""Sorting, filtering, paging and exporting a board, none of which changes a rank."""

import csv
import io
import json
import re
from datetime import datetime
from urllib.parse import urlsplit

import pytest
from django.db import transaction
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from apps.jobs.models import Job
from apps.jobs.services import fail
from apps.web import pagination
from tests.site.forging import forge_figures
from tests.support.benchmarks import answers, numbered

PAGE = "/benchmarks/shop/board"
ITEMS = [
    item | {"difficulty": "simple" if position < 30 else "moderate"}
    for position, item in enumerate(numbered(40))
]


@pytest.fixture(autouse=True)
def _revision(add_revision):
    add_revision(ITEMS)


def exported(client, **query):
    text = client.get(f"/api/v1{PAGE}.csv", query).content.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline="")))


@pytest.mark.parametrize(("sort", "ranks"), [("-ex", ["1", "2"]), ("ex", ["2", "1"])])
def test_a_failure_is_unranked_in_either_direction(owner, chunk_worker, read, sort, ranks):
    owner.upload(answers(ITEMS, 32), system="eighty")
    owner.upload(answers(ITEMS, 24), system="sixty")
    fail(
        Job.objects.get(evaluation__submission=owner.upload(answers(ITEMS, 40), system="failed")), "It broke."
    )
    chunk_worker.drain()
    page = read(PAGE, sort=sort)
    assert [row[0] for row in page.rows("#ranked-table")] == ranks
    assert [row[:2] for row in page.rows("#unranked-table")] == [["failed owner", "n/a"]]


def test_twelve_ranks_are_in_number_order_across_pages_and_zero_is_last(
    owner, chunk_worker, read, board, client, monkeypatch
):
    monkeypatch.setattr(pagination, "PAGE_SIZE", 5)
    for right in range(12):
        owner.upload(answers(ITEMS, right), system=f"s{right}")
    chunk_worker.drain()
    rows = [row for page in (1, 2, 3) for row in read(PAGE, page=page).rows("#ranked-table")]
    assert [row[0] for row in rows] == [row["rank"] for row in exported(client)] == [*map(str, range(1, 13))]
    assert (rows[-1][2], board()["ranked"][-1]["score"], exported(client)[-1]["score"]) == ("0.00", 0, "0.00")
    assert [row["rank"] for row in board(page=3)["ranked"]] == [11, 12]
    assert client.get(PAGE, {"page": 4}).status_code == 404


def test_two_scores_that_are_shown_alike_keep_their_own_ranks(owner, chunk_worker, read):
    for correct in (20_000, 20_001):
        number = owner.upload(answers(ITEMS, 9), system=str(correct))
        chunk_worker.drain()
        summary = {"n": 30_000, "correct": correct, "metrics": {"ex": correct / 300}}
        forge_figures(number, summary=summary)
    assert [(row[0][-1], row[2], row[4]) for row in read(PAGE).rows("#ranked-table")] == [
        ("1", "66.67", "20001/30000"),
        ("2", "66.67", "20000/30000"),
    ]


def test_rescoring_keeps_one_row_and_its_place_in_a_tie(owner, chunk_worker, board, read, rescore):
    first, _ = (owner.upload(answers(ITEMS, 9), system=name) for name in "AB")
    chunk_worker.drain()
    earlier = board()["ranked"][0]["evaluation"]
    rescore(first)
    assert [(row["system"], row["rank"]) for row in board()["ranked"]] == [("A", 1), ("B", 1)]
    assert board()["ranked"][0]["evaluation"] > earlier
    page = read(f"/evaluations/{earlier}")
    assert "This is an earlier evaluation" in page.text()
    assert len(page.rows("#evaluations")) == 2


@pytest.fixture
def four_systems(owner, outsider, chunk_worker):
    tuned = json.dumps({"tuned_on_benchmark": True})
    owner.upload(answers(ITEMS, 38), system="Large", date="2026-03-01", size_billions=70, open_weights=True)
    outsider.upload(
        answers(ITEMS, 36), system="closed", date="2026-05-01", open_weights=False, conditions=tuned
    )
    owner.upload(
        answers(ITEMS[::-1], 20), system="small", date="2026-04-01", size_billions=7, open_weights=True
    )
    owner.upload(system="claim", claimed_score=99, date="2026-06-01")
    chunk_worker.drain()


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"q": "LARGE"}, [1]),
        ({"q": "outsider"}, [2]),
        ({"q": "%"}, []),
        ({"since": "2026-04-01", "until": "2026-05-01"}, [2, 3]),
        ({"standing": "self_reported"}, [None]),
        ({"max_size": "7"}, [3]),
        ({"open_weights": "yes"}, [1, 3]),
        ({"open_weights": "no"}, [2]),
        ({"tuned": "yes"}, [2]),
        ({"tuned": "no"}, []),
        ({"sort": "system", "q": "", "since": ""}, [2, 1, 3, None]),
        ({"sort": "-date"}, [2, 3, 1, None]),
        ({"slice": "difficulty:moderate", "sort": "-slice"}, [3, 1, 2, None]),
    ],
)
def test_filtering_and_sorting_never_renumber(four_systems, board, read, query, expected):
    reply = board(**query)
    assert [row.get("rank") for row in reply["ranked"] + reply["unranked"]] == expected
    assert [int(row[0][-1]) for row in read(PAGE, **query).rows("#ranked-table")] == [
        rank for rank in expected if rank
    ]


def test_the_mark_goes_to_what_a_paired_test_cannot_tell_from_the_leader(four_systems, board, read):
    assert [row["level_with_leader"] for row in board()["ranked"]] == [False, True, False]
    assert [row["p_against_leader"] for row in board(q="closed")["ranked"]] == [0.5]
    page = read(PAGE)
    assert [row[3].endswith("≈ leader") for row in page.rows("#ranked-table")] == [False, True, False]
    assert "Its lead over 1 of the other 2 could be luck." in page.text("#luck")


def test_a_small_slice_says_so_and_an_empty_one_has_no_score(four_systems, board, read):
    assert "too few" not in read(PAGE, slice="difficulty:simple").text(".notice")
    few, empty = (read(PAGE, slice=f"difficulty:{value}") for value in ("moderate", "challenging"))
    assert "has 10 items, too few" in few.text(".notice")
    assert [row[3] for row in few.rows("#ranked-table")] == ["80.00", "60.00", "100.00"]
    assert [row[3] for row in empty.rows("#ranked-table")] == ["n/a"] * 3
    reply = board(slice="difficulty:challenging")
    assert (reply["slice"]["n"], reply["ranked"][0]["slice"]["score"]) == (0, None)


@pytest.mark.parametrize(
    "query", ["sort=best", "slice=size:big", "since=May", "max_size=0", "page=0", "standing=x"]
)
def test_a_bad_filter_is_refused_by_name(client, query):
    for path in (PAGE, f"/api/v1{PAGE}"):
        response = client.get(f"{path}?{query}")
        assert (response.status_code, query.partition("=")[0] in response.text) == (400, True)


def test_an_export_says_when_it_was_made_what_it_leaves_out_and_what_is_claimed(four_systems, client, read):
    text = client.get(f"/api/v1{PAGE}.md", {"q": "claim"}).text
    assert "This is a selection: 1 of the board's 4 rows." in text
    assert "| 99.00 | n/a | n/a | Self-reported, claimed |" in text
    assert all(row["at"] and row["uploaded_at"] for row in exported(client))
    assert "was not on this site until" in read(PAGE, at="2020-01-01").text(".notice")
    assert "HX-Request" in client.get(PAGE)["Vary"]


def test_a_permanent_link_outlasts_uploads_and_revisions(
    four_systems, add_revision, owner, chunk_worker, read
):
    before = read(PAGE, open_weights="yes")
    link = urlsplit(before.link("#permanent"))
    owner.upload(answers(ITEMS, 40), system="Large")
    add_revision(ITEMS[1:], revision="v2", released="2026-07-01")
    chunk_worker.drain()
    then = read(f"{link.path}?{link.query}")
    assert (
        then.rows("#ranked-table")
        == before.rows("#ranked-table")
        != read(PAGE, revision="v1").rows("#ranked-table")
    )
    assert urlsplit(then.link("#permanent")) == link


def test_a_dated_form_that_is_sent_twice_names_one_instant_and_shows_its_zone(read):
    typed_time = "2026-10-28T08:30:00+08:00"
    for _ in range(2):
        page = read(PAGE, at=typed_time)
        typed_time = page.soup.select_one("#at")["value"]
        assert datetime.fromisoformat(typed_time) == datetime.fromisoformat("2026-10-28T00:30:00Z")
        assert "2026-10-28 00:30:00 UTC" in page.text(".notice")
    assert "00:30:00 UTC" in read(f"{PAGE}?at=2026-10-28T08:30+08:00").text(".notice")


upload_fields = st.fixed_dictionaries(
    {
        "system": st.sampled_from("abcde"),
        "revision": st.sampled_from(["v1", "v2", "v3"]),
        "track": st.sampled_from(["single-call", "single-call", "system"]),
        "private": st.sampled_from([False, False, True]),
    }
)


@pytest.mark.thorough
def test_pages_the_api_and_exports_agree_and_rank_nothing_outside_its_board(
    add_revision, owner, chunk_worker, board, read, client
):
    small = numbered(3)
    add_revision(small, benchmark="p")
    add_revision(
        [small[0] | {"SQL": "SELECT 0"}, *small[1:]], benchmark="p", revision="v2", released="2026-02-01"
    )
    add_revision(
        [small[0] | {"question": "New?"}, *small[1:]], benchmark="p", revision="v3", released="2026-03-01"
    )
    chunk_worker.drain()
    ranks_on = {"v1": {"v1"}, "v2": {"v1", "v2"}, "v3": {"v3"}}

    @settings(max_examples=15, phases=[Phase.generate])
    @given(
        st.lists(st.tuples(upload_fields, st.integers(0, 3), st.booleans()), min_size=3, max_size=8),
        st.sampled_from(list(ranks_on)),
    )
    def check(uploads, revision):
        with transaction.atomic():
            eligible = {}
            for number, (fields, right, is_claim) in enumerate(uploads):
                file = None if is_claim else answers(small, right) | {"103": "SELECT 103" + " " * number}
                submission = owner.upload(file, slug="p", claimed_score=right * 30 + number, **fields)
                if (
                    file
                    and not fields["private"]
                    and fields["track"] == "single-call"
                    and fields["revision"] in ranks_on[revision]
                ):
                    eligible[fields["system"]] = submission
            chunk_worker.drain()
            reply = board("p", revision=revision)
            assert {row["system"]: row["submission"] for row in reply["ranked"]} == eligible
            assert_page_and_exports_match(
                reply, read("/benchmarks/p/board", revision=revision), client, revision
            )
            transaction.set_rollback(True)

    check()


def assert_page_and_exports_match(reply, page, client, revision):
    def file(format):
        return client.get(f"/api/v1/benchmarks/p/board.{format}", {"revision": revision}).content.decode(
            "utf-8-sig"
        )

    def plain(rank, name, score):
        return re.sub(r"\D", "", rank), name.strip()[0], score.split()[0]

    expected = [
        (str(row.get("rank", "")), row["system"], "n/a" if row["score"] is None else f"{row['score']:.2f}")
        for row in reply["ranked"] + reply["unranked"]
    ]
    on_page = page.rows("#ranked-table") + [["", *row] for row in page.rows("#unranked-table")]
    assert [plain(*row[:3]) for row in on_page] == expected
    assert json.loads(file("json")) == reply
    rows = list(csv.DictReader(io.StringIO(file("csv"))))
    assert [(row["rank"], row["system"], row["score"] or "n/a") for row in rows] == expected
    assert [row["standing"] for row in rows] == [
        row["standing"] for row in reply["ranked"] + reply["unranked"]
    ]
    assert all((row["revision"], row["protocol"]) == (revision, reply["protocol"]) for row in rows)
    assert [plain(*line.split("|")[1:4]) for line in file("md").splitlines()[4:]] == expected
    assert [plain(*line.split("&")[:3]) for line in file("tex").splitlines() if line.endswith(r"\\")][
        1:
    ] == expected
    for format in ("md", "tex"):
        assert (
            f"revision {revision} ({reply['fingerprint'][:12]}), protocol {reply['protocol'][:12]}"
            in file(format)
        )
