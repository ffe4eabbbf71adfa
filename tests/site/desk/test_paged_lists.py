"""Every item of a long list on the desk can be reached, and each list of a page turns by itself."""

import pytest

from apps.benchmarks.models import Benchmark
from apps.desk.judges.services import answers_for
from apps.revalidation.starting import Scope, revalidate
from apps.submissions.evaluating.results import save_results
from apps.submissions.models import Evaluation
from apps.web import pagination
from paribus.scoring.results import Result, Verdict
from tests.support.benchmarks import answers
from tests.support.judges import JUDGE
from tests.support.site.labelling import DESK, add_judged, answering, preview, store


@pytest.fixture(autouse=True)
def _two_rows_on_a_page(monkeypatch):
    monkeypatch.setattr(pagination, "PAGE_SIZE", 2)


def pages_of(person, path, list_id, selector):
    """Follow a list's links to its last page, and return the texts that a selector finds on each page."""
    pages = []
    query = ""
    while True:
        page = person.page(path + query)
        pages.append(page.texts(selector))
        link = page.soup.select_one(f"a[rel=next][href$='#{list_id}']")
        if link is None:
            return pages
        query = link["href"].partition("#")[0]


def test_the_verdicts_that_a_revalidation_changed(shop, owner, maintainer, settle):
    owner.upload(answers(shop, 5))
    settle()
    save_results(Evaluation.objects.get(), dict.fromkeys(range(3), Result(Verdict.TIMEOUT)))
    revalidation = revalidate(maintainer.user, Benchmark.objects.get(), Scope(revision="v1"), "Why.")
    settle()
    list_id = f"verdicts-{revalidation.rescorings.get().pk}"
    pages = pages_of(maintainer, revalidation.get_absolute_url(), list_id, f"#{list_id} a[href*='/items/']")
    assert pages == [["Item 101", "Item 102"], ["Item 103"]]


def test_the_answers_that_a_model_did_not_label(add_plain, owner, maintainer):
    revision = add_judged(add_plain, "a", "b", "c", judge=JUDGE)
    owner.upload(answering("x", "y", "z"))
    for key in answers_for(revision, revision.protocol):
        revision.benchmark.judge_failures.create(key=key, kind="rejected", cause="its key was not accepted")
    first, second = pages_of(maintainer, f"{DESK}/judge", "failures", "#failures b")
    assert (len(first), sorted(first + second)) == (2, ["Item q0:", "Item q1:", "Item q2:"])


def test_the_answers_on_which_an_audit_disagrees(add_plain, owner, maintainer):
    add_judged(add_plain, "a", "b", "c")
    owner.upload(answering("x", "y", "z"))
    store(maintainer, "q0,x,yes\nq1,y,yes\nq2,z,yes")
    fields = maintainer.page(f"{DESK}/judge").soup.select("#audit [name*=':']")
    maintainer.fill(f"{DESK}/judge", form="audit", **{field["name"]: "no" for field in fields})
    first, second = pages_of(maintainer, f"{DESK}/judge", "disagreements", "#disagreements ~ section > h3")
    assert (len(first), sorted(first + second)) == (2, ["Item q0", "Item q1", "Item q2"])


def test_the_rows_of_a_previewed_table(add_plain, owner, maintainer):
    add_judged(add_plain, "a", "b", "c")
    owner.upload(answering("x", "y", "z"))
    store(maintainer, "q0,x,yes\nq1,y,yes\nq2,z,yes")
    rows = ["q0,x,no", "q1,y,no", "q2,z,no", "q8,x,no", "q9,x,no", "q0,later,no", "q0,u,", "q1,v,", "q2,w,"]
    path = preview(maintainer, "\n".join(["id,answer,label", *rows])).path
    assert pages_of(maintainer, path, "differing", "#differing tbody th") == [["Row 2", "Row 3"], ["Row 4"]]
    assert pages_of(maintainer, path, "unmatched", "#unmatched tbody th") == [["Row 5", "Row 6"], ["Row 7"]]
    assert pages_of(maintainer, path, "unlabelled", "#unlabelled") == [
        ["3 rows have no label: row 8, row 9 and more."],
        ["3 rows have no label: row 10."],
    ]
    assert maintainer.browser.get(path, {"differing-page": "3"}).status_code == 404
    assert maintainer.browser.get(path, {"differing-page": "last"}).status_code == 400
