"""Adding a judge, telling judges apart, and a judge's family."""

import pytest

from apps.benchmarks.models import Revision, StoredProtocol
from apps.boards.compare import protocols
from apps.moderation.services import remove_submission
from apps.revalidation.models import Revalidation
from apps.submissions.models import Submission
from tests.support.site.documents import Document
from tests.support.site.labelling import DESK, add_judged, answering, errors, store

NEW = {"name": "B", "labels": "yes = 1\r\nno = 0", "aspects": "label", "reason": "A second opinion."}


@pytest.fixture
def judged(add_plain, owner, maintainer, settle):
    revision = add_judged(add_plain, "a", "b")
    owner.upload(answering("a", "x"))
    store(maintainer, "q0,a,yes\nq1,x,no")
    settle()
    return revision


@pytest.fixture
def add_judge(judged, maintainer, settle):
    """Add a judge that says yes to both answers, and return the page of its revalidation."""

    def add(name, **fields):
        page = maintainer.fill(f"{DESK}/judge/add", **NEW | {"name": name} | fields)
        assert page.text("h1") == f"The judge {name}, on v1"
        path = Revalidation.objects.latest("id").get_absolute_url()
        assert f"waits for the judge {name} to label 2 answers" in maintainer.page(path).text()
        store(maintainer, "q0,a,yes\nq1,x,yes", page.soup.select_one("#labels")["action"].removeprefix("?"))
        settle()
        return path

    return add


def test_each_revalidation_links_to_the_agreement_of_its_own_two_judges(add_judge, maintainer, board):
    beside = add_judge("B")
    assert board()["ranked"][0]["correct"] == 1
    moved = add_judge("C", switch="on")
    assert board()["ranked"][0]["correct"] == 2
    links = [maintainer.page(path).link("a[href*=agreement]") for path in (beside, moved)]
    assert [Document(maintainer.browser.get(link).text).text("h1") for link in links] == [
        "How far panel and B agree",
        "How far panel and C agree",
    ]


def test_disputes_are_searched_without_reading_the_results_again(add_judge, read, monkeypatch):
    add_judge("B")
    disputed = ["Item q1 as answered by S (owner)"]
    assert read("/benchmarks/shop/agreement").texts("h3:has(.owner)") == disputed
    monkeypatch.delattr(protocols, "results_of")
    assert read("/benchmarks/shop/agreement?q=q1").texts("h3:has(.owner)") == disputed
    page = read("/benchmarks/shop/agreement?q=q0")
    assert page.texts("h3:has(.owner)") == []
    assert page.texts("#counts dd")[1:3] == ["1 of 2", "1"]


def test_agreement_leaves_out_an_upload_that_was_removed_after_it_was_shown(add_judge, read):
    add_judge("B")
    assert read("/benchmarks/shop/agreement").texts("#counts dd")[1] == "1 of 2"
    remove_submission(None, Submission.objects.get().pk, "Spam.")
    page = read("/benchmarks/shop/agreement")
    assert page.texts("h3:has(.owner)") == []
    assert "1 of 2" not in page.texts("#counts dd")


def test_a_model_is_added_as_a_judge(judged, judge, maintainer, settle, read):
    maintainer.fill(f"{DESK}/judge/add", **NEW, model="m", prompt="Is it gold?")
    settle()
    assert read("/benchmarks/shop/agreement").texts("#counts dd")[1] == "2 of 2"
    assert len(judge.requests) == 2


@pytest.mark.parametrize(
    ("typed", "field"),
    [
        ({"labels": "yes, no"}, "labels"),
        ({"labels": "yes = 1, no = 0"}, "labels"),
        ({"labels": "yes = 2\nno = 0"}, "labels"),
        ({"labels": "yes = nan\nno = 1"}, "labels"),
        ({"labels": "yes = 0.5\nno = 0"}, "labels"),
        ({"aspects": "gold"}, "aspects"),
        ({"model": "m"}, "prompt"),
        ({"prompt": "Is it gold?"}, "model"),
        ({"name": "panel"}, "name"),
        ({"reason": "x" * 2001}, "reason"),
    ],
)
def test_a_refused_judge_stays_on_its_form(judged, maintainer, typed, field):
    page = maintainer.fill(f"{DESK}/judge/add", **NEW | typed)
    assert (page.status, list(errors(page))) == (400, [field])
    for name, value in typed.items():
        control = page.soup.select_one(f"main [name={name}]")
        assert control.get("value", control.get_text()).strip() == value
    assert StoredProtocol.objects.count() == 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ('[judge]\nname = "B"\nlabels = { yes = 1, no = 0 }\njudgments = "b.csv"', "judgments names a file"),
        ("[judge", "not valid TOML"),
        ("protocol = 1", "table"),
        ('[judge]\nname = "panel"\nlabels = { yes = 1, no = 0 }', "has now"),
    ],
)
def test_a_refused_protocol_stays_on_its_form(judged, maintainer, settings, cause):
    page = maintainer.fill(f"{DESK}/protocol", settings=settings, reason="Because.")
    assert cause in errors(page)["settings"]
    assert page.soup.select_one("[name=settings]").get_text().strip() == settings
    assert Revision.objects.get().next_protocol is None


def test_two_protocols_with_one_judge_have_different_names(judged, maintainer, settle, read):
    settings = 'longest_answer = 99\n[judge]\nname = "panel"\nlabels = { yes = 1, no = 0 }'
    maintainer.fill(f"{DESK}/protocol", settings=settings, beside="on", reason="Shorter.")
    settle()
    hashes = (judged.protocol_id, Revalidation.objects.get().protocol_id)
    first, second = (f"panel (protocol {full[:12]})" for full in hashes)
    page = read("/benchmarks/shop/agreement")
    assert page.text("h1") == f"How far {first} and {second} agree"
    assert page.texts("#b option") == [f"{first} (current)", second]
    assert maintainer.page(f"{DESK}/judge").texts("[aria-label=Judges] a") == [first, second]


def test_a_board_names_its_judge(judged, read):
    sentence = read("/benchmarks/shop/board").text("#judged-by")
    assert sentence.startswith("Answers are judged by panel, a table")


def test_a_family_is_chosen_from_the_public_systems(judged, owner, maintainer, settle, board):
    private = owner.upload(answering("a", "x"), system="Secret", private="true")
    owner.upload(answering("a"))
    settle()
    options = maintainer.page(f"{DESK}/judge").soup.select("[name=submission] option")
    assert [option.get_text() for option in options] == ["Choose one", "S, by owner"]
    refused = maintainer.fill(f"{DESK}/judge", form="family", submission=private, related="no")
    assert (list(errors(refused)), refused.texts("[name=related] [selected]")) == (["submission"], ["No"])
    maintainer.fill(f"{DESK}/judge", form="family", submission=options[1]["value"], related="yes")
    assert "judge's family" in board()["ranked"][0]["flags"]
