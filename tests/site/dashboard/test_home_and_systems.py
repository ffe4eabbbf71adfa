"""The home page with its search, the site's own details, a system's page, and "My submissions"."""

import pytest

from apps.submissions.models import System
from tests.support.benchmarks import answers


def results_of(name):
    return f"/systems/{System.objects.get(name=name).pk}/results"


def test_an_empty_site_leads_its_maintainer_to_a_new_benchmark(maintainer, owner):
    assert maintainer.page("/").link("#first-step .button") == "/desk/new"
    assert not owner.page("/").texts("#first-step .button")


def test_the_site_has_a_name_an_introduction_and_a_contact(maintainer, owner, read):
    details = {
        "name": "<i>Lab</i>",
        "introduction": "Our **boards**.<script>x</script>",
        "contact": "a@example.org",
    }
    assert owner.browser.post("/desk/site", details).status_code == 403
    refused = maintainer.fill("/desk/site", **details | {"contact": "javascript://%0Aalert(1)"})
    assert "neither an email address" in refused.field_errors()["contact"]
    maintainer.fill("/desk/site", **details)
    page = read("/")
    assert (page.text("h1"), page.text("title")) == ("<i>Lab</i>", "Benchmarks · <i>Lab</i>")
    assert page.text("#introduction") == "Our boards."
    assert read("/how-ranking-works").link("footer a") == "mailto:a@example.org"


@pytest.mark.parametrize("is_open", [True, False])
def test_sign_up_is_offered_where_it_is_open(read, settings, is_open):
    settings.SIGNUP_IS_OPEN = is_open
    assert ("Sign up" in read("/").texts("header a")) == is_open


def test_the_search_and_the_activity_show_only_what_is_public(
    shop, add_revision, owner, chunk_worker, read, client
):
    add_revision(shop, benchmark="other", title="Écoles", description="School questions.")
    owner.upload(answers(shop, 5), system="École One")
    owner.upload(answers(shop, 6), system="École Secret", private="true")
    owner.send(f"/submissions/{owner.upload(answers(shop, 7), system='Gone')}/withdraw")
    chunk_worker.drain()
    found = read("/", q="ÉCOLE")
    assert (found.texts(".card h3"), found.texts("#systems a")) == (["Écoles"], ["École One"])
    assert read("/", q="questions school").texts(".card h3") == ["Écoles"]
    assert "matches 0 benchmarks and 0 systems" in read("/", q="nothing").text("#matches")
    assert read("/").texts("#activity li > span") == [
        "École One owner scored 50.00 and is 1st in single-call on shop.",
        "Revision v1 of Écoles was published.",
        "Revision v1 of shop was published.",
    ]
    assert client.get(results_of("École Secret")).status_code == 404
    assert "It is on no board" in owner.page(results_of("École Secret")).text()


def test_a_systems_page_has_its_standing_on_every_benchmark(
    shop, add_revision, owner, outsider, chunk_worker, read
):
    add_revision(shop, benchmark="other")
    add_revision(
        [shop[0] | {"question": "New?"}, *shop[1:]], benchmark="other", revision="v2", released="2026-02-01"
    )
    outsider.upload(answers(shop, 7), system="Rival")
    owner.upload(answers(shop, 5))
    owner.upload(answers(shop, 3), slug="other")
    owner.upload(answers(shop, 4), private="true")
    chunk_worker.drain()
    page = read(results_of("S"))
    assert page.texts("#standings td div a") == [
        "Listed with no rank on v2",
        "1st of 1 on v1",
        "2nd of 2 on v1",
    ]
    assert len(page.rows("#history")) == 2
    assert not page.texts("#upload")
    own = owner.page(results_of("S"))
    assert len(own.rows("#history")) == 3
    form = owner.browser.get(own.link("#upload a")).context["form"]
    assert (form["system"].value(), form["owner"].value()) == ("S", "owner")


def test_my_submissions_says_which_is_on_the_board(shop, owner, chunk_worker):
    owner.upload(answers(shop, 8))
    shown = owner.upload(answers(shop, 5))
    owner.upload(answers(shop, 9), private="true")
    chunk_worker.drain()
    assert [row[2] for row in owner.page("/submissions").rows("#mine")] == [
        "Scored here Private, so it is on no board.",
        "Scored here 1st of 1 on v1",
        f"Scored here The board of v1 shows submission {shown} instead.",
    ]
