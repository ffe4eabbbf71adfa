"""Boards on which no answer is right or wrong: one ranked by RMSE, lowest first, and one by BLEU."""

import csv
import io
import re

import pytest

from apps.benchmarks.models import Revision
from apps.defects.services import report, review
from apps.desk.trials import begin_trial
from tests.support.benchmarks import items_with_gold
from tests.support.scorers import RMSE, write_custom
from tests.support.site.bundles import reproduced
from tests.support.site.crawling import all_paths

GOLD = range(1, 13)
BOARD = "/benchmarks/shop/board"
SENTENCES = [
    f"The ferry number {number} leaves the old harbour at nine in the morning." for number in range(4)
]


def off_by(*errors):
    return {f"q{n}": gold + errors[n % len(errors)] for n, gold in enumerate(GOLD)}


@pytest.fixture
def rmse(add_manifest, tmp_path, owner, settle):
    add_manifest(write_custom(tmp_path / "v1", golds=GOLD))
    files = {"Far": off_by(300, 400), "Near": off_by(0.003, 0.004), "Nearer": off_by(0.001, 0.002)}
    files["Gaps"] = off_by(0) | {"q0": "soon"}
    ids = {system: owner.upload(answers, system=system) for system, answers in files.items()}
    settle()
    return ids


@pytest.fixture
def bleu(add_plain, owner, settle):
    add_plain("text", items_with_gold(*SENTENCES, difficulty="easy"), protocol={"metrics": ["bleu", "chrf"]})
    ids = {
        word: owner.upload("\n".join(SENTENCES).replace("old harbour", word).encode(), system=word)
        for word in ("old port", "quay")
    }
    settle()
    return ids


def test_the_lowest_error_leads_and_an_entry_with_a_gap_has_no_rank(rmse, board, read):
    reply = board()
    assert [(row["rank"], row["system"], row["score"], row["correct"]) for row in reply["ranked"]] == [
        (1, "Nearer", 0.001581, None),
        (2, "Near", 0.003536, None),
        (3, "Far", 353.55, None),
    ]
    [gaps] = reply["unranked"]
    assert (gaps["score"], gaps["standing"]) == (None, "blocked")
    assert (
        gaps["reason"] == "It has no rmse, which needs a readable answer to every item. Items without one: 1."
    )
    page = read(BOARD)
    assert "0.001581" in page.text("#reading")
    assert "rmse, and lower is better" in page.text("#reading")
    assert page.link("#ranked-table thead th:nth-child(3) a").endswith("sort=rmse")


def test_the_bundle_reproduces_the_error(rmse, board, client, read, tmp_path):
    assert reproduced(client, read, board()["ranked"][1]["evaluation"], tmp_path / "bundle")["metrics"] == {
        "rmse": 0.003536
    }


def test_claims_charts_exports_and_badges_follow_the_scale(rmse, owner, board, client, read, settle):
    owner.upload(system="Claimed", claimed_score=0.002)
    huge = owner.post(system="Huge", claimed_score=1234.5).json()
    for system, claimed in (("Rounded", 0.0035), ("Boastful", 0.0031)):
        owner.upload(off_by(0.003, 0.004), system=system, claimed_score=claimed)
    settle()
    reply = board()
    assert huge["warnings"] == []
    assert [(row["score"], row["would_place"]) for row in reply["unranked"][:2]] == [(0.002, 2), (1234.5, 7)]
    assert {row["system"]: row["flag_reasons"] for row in reply["ranked"] if row["flags"]} == {
        "Boastful": ["Claimed 0.003100 rmse; the predictions earn 0.003536."]
    }
    widths = [width for _, width in read(BOARD).bars("#ranked-table")]
    scores = [row["score"] for row in reply["ranked"]]
    assert widths == pytest.approx([score * widths[-1] / scores[-1] for score in scores], abs=0.01)
    assert widths[-1] > 50
    first, *_ = csv.DictReader(io.StringIO(client.get(f"/api/v1{BOARD}.csv").content.decode("utf-8-sig")))
    assert (first["score"], "correct" in first) == ("0.001581", False)
    assert "| 0.001581 |" in client.get(f"/api/v1{BOARD}.md").text
    assert "rmse 0.001581, scored" in client.get(f"/api/v1/submissions/{rmse['Nearer']}/badge.svg").text


def test_a_comparison_gives_the_difference_and_counts_no_items(rmse, api, read):
    result = api("/comparison", a=rmse["Near"], b=rmse["Nearer"])["result"]
    assert (result["difference"], result["gained"], len(result["items"])) == (-0.001954, None, 12)
    assert result["reading"].startswith(
        "Nearer (owner) leads Near (owner) by 0.001954 in rmse, which is more"
    )
    assert "There is no score to compare." in read("/comparison", a=rmse["Near"], b=rmse["Gaps"]).text()


def test_a_metric_with_the_name_of_a_column_does_not_overwrite_it(
    add_manifest, tmp_path, owner, settle, client
):
    define = RMSE["define"] | {"score": {"formula": "squared_error"}}
    add_manifest(
        write_custom(tmp_path, protocol={"metrics": ["rmse", "score"], "define": define}, golds=GOLD)
    )
    owner.upload(off_by(3))
    settle()
    [row] = csv.DictReader(io.StringIO(client.get(f"/api/v1{BOARD}.csv").content.decode("utf-8-sig")))
    assert (row["score"], row["metric_score"]) == ("3.00", "9.00")


def test_corrected_gold_is_tried_left_out_and_regraded(
    rmse, maintainer, settle, read, add_manifest, tmp_path, board
):
    revision = Revision.objects.get()
    defect = report(maintainer.user, revision, title="Wrong gold", names=["q0"])
    review(None, defect, confirmation="confirmed")
    trial = begin_trial(None, defect, revision, "q0", "301")
    settle()
    assert maintainer.page(trial.get_absolute_url()).rows("#results")[0] == ["Far (owner)", "300.00", "0.00"]
    assert read("/benchmarks/shop/without-defects").rows("#remainder")[2][1] == "358.02"
    add_manifest(write_custom(tmp_path / "v2", golds=[301, *GOLD[1:]], revision="v2", released="2026-02-01"))
    settle()
    assert [(row["standing"], row["score"]) for row in board()["ranked"]][2] == ("regraded", 342.78)


def test_unchanged_items_have_a_score_with_no_count(bleu, add_plain, settle, board):
    items = items_with_gold(*SENTENCES)
    items[0]["prompt"] = "Reworded?"
    add_plain("text", items, protocol={"metrics": ["bleu"]}, revision="v2", released="2026-02-01")
    settle()
    row = board()["unranked"][0]
    assert (row["n"], row["correct"], row["score"] > 50) == (3, None, True)
    assert row["reason"].endswith("The score is on the 3 unchanged items.")


def test_bleus_page_gives_its_signature(bleu, read):
    page = read(f"/submissions/{bleu['quay']}")
    assert "nrefs:1|case:mixed|eff:no|tok:13a|smooth:exp|version:" in page.text("#signatures")
    assert [row[:2] for row in page.rows("#verdicts")] == [["Scored", "4"]]


@pytest.mark.thorough
@pytest.mark.parametrize("benchmark", ["rmse", "bleu"])
def test_no_page_fails_or_counts_correct_items(request, benchmark, maintainer):
    first, *others = request.getfixturevalue(benchmark).values()
    for path in all_paths([first, others[-1]], first):
        response = maintainer.browser.get(path)
        assert response.status_code < 500, path
        if "html" in response.get("Content-Type", "") and not path.startswith("/api"):
            # A form's token is random, so it may spell anything.
            html = re.sub(r'name="csrfmiddlewaretoken" value="\w+"', "", response.text)
            for words in (">Correct<", "None/", "None correct", "Solved by", "Both correct", "nan"):
                assert words not in html.replace("provenance", ""), (path, words)
