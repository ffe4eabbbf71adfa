"""Suspending an account, lifting that, and deleting one's own."""

import pytest
from click.testing import CliRunner

from apps.accounts.access import Forbidden
from apps.benchmarks.models import Benchmark, Revision
from apps.cli.desk.moderation import delete_account
from apps.defects.models import Defect
from apps.defects.services import report, review
from apps.jobs.models import Job
from apps.moderation.services import suspend
from apps.site_profile.models import SiteProfile
from apps.submissions.models import Submission
from apps.submissions.uploading.services import accept
from apps.submissions.uploads import Upload
from tests.support.benchmarks import answers


def test_a_suspension_ends_access_and_waiting_work(shop, owner, outsider, maintainer, settle, board):
    number = owner.upload(answers(shop, 5))
    outsider.upload(answers(shop, 6), system="Other")
    assert outsider.browser.post("/desk/suspensions", {"name": "owner"}).status_code == 403
    assert "owner" in maintainer.fill("/desk/suspensions", name="Owner").text("#suspended")
    assert Job.objects.get(evaluation__submission=number).state == "cancelled"
    settle()
    assert [row["system"] for row in board()["ranked"]] == ["Other"]
    assert not owner.browser.login(username="owner", password=owner.password)

    maintainer.fill("/desk/suspensions/lift", name="owner")
    assert owner.browser.get("/accounts/").status_code == 302
    assert owner.post(answers(shop, 7)).status_code == 401
    assert owner.browser.login(username="owner", password=owner.password)


def test_an_upload_that_was_being_read_is_not_stored(shop, owner):
    suspend(None, "owner")
    with pytest.raises(Forbidden):
        accept(owner.user, Benchmark.objects.get(), Upload(system="S", claimed_score=50))


def test_the_last_maintainer_stays(maintainer):
    assert "last maintainer" in maintainer.fill("/desk/suspensions", name="maintainer").text()
    page = maintainer.fill("/accounts/delete", public_entries="keep", password=maintainer.password)
    assert "last maintainer" in page.text()


def test_public_entries_can_stay_without_the_name(shop, owner, settle, board):
    public = owner.upload(answers(shop, 5))
    owner.upload(answers(shop, 6), private="true")
    settle()
    assert "not your password" in owner.fill("/accounts/delete", public_entries="keep", password="no").text()
    owner.fill("/accounts/delete", public_entries="keep", password=owner.password)
    [row] = board()["ranked"]
    assert (row["system"], row["owner"]) == ("S", f"deleted account {owner.user.pk}")
    assert Submission.objects.get().pk == public
    assert owner.post(answers(shop, 7)).status_code == 401


def report_in_each_state(user):
    """File four reports, each titled by what a maintainer then made of it."""
    for title, decision in {
        "unread": {},
        "under review": {"level": "L1"},
        "rejected": {"confirmation": "rejected"},
        "confirmed": {"confirmation": "confirmed"},
    }.items():
        review(None, report(user, Revision.objects.get(), title=title), **decision)


def test_a_user_with_no_public_entries_is_not_asked_about_them(shop, owner):
    report_in_each_state(owner.user)
    text = owner.page("/accounts/delete").text()
    assert "public entr" not in text
    assert "2 rejected or unreviewed defect reports" in text
    assert "Your account is deleted." in owner.fill("/accounts/delete", password=owner.password).text()
    assert list(Defect.objects.values_list("title", "reporter")) == [("under review", ""), ("confirmed", "")]


def test_a_user_with_public_entries_must_choose(shop, owner):
    owner.upload(answers(shop, 5))
    assert owner.fill("/accounts/delete", password=owner.password).path == "/accounts/delete"
    assert Submission.objects.count() == 1


def test_a_suspended_user_is_told_so_and_whom_to_ask(owner):
    SiteProfile.objects.create(pk=1, contact="help@example.org")
    suspend(None, "owner", "A private reason.")
    text = owner.fill("/accounts/login/", login="owner", password=owner.password).text("main")
    assert "This account is suspended" in text
    assert "help@example.org" in text
    assert "private reason" not in text


def test_a_site_maintainer_deletes_a_suspended_account(shop, owner, outsider, maintainer, settle, board):
    owner.upload(answers(shop, 5))
    owner.upload(answers(shop, 6), private="true")
    report_in_each_state(owner.user)
    settle()
    path = f"/desk/suspensions/{owner.user.pk}/delete"
    assert maintainer.browser.post(path).status_code == 404
    assert "2 4 Lift Delete" in maintainer.fill("/desk/suspensions", name="owner").text("#suspended")
    assert outsider.browser.post(path).status_code == 403
    assert "1 public entry and 1 private submission; 3 defect reports" in maintainer.page(path).text(
        "#erased"
    )

    page = maintainer.fill(path)
    assert f"which is now deleted account {owner.user.pk}" in page.text("#log")
    assert "Nobody is suspended." in page.text()
    assert (board()["ranked"], Submission.objects.count()) == ([], 0)
    assert list(Defect.objects.values_list("title", "reporter")) == [("confirmed", "")]


def test_the_command_deletes_only_a_suspended_account(owner):
    assert "is not suspended" in str(CliRunner().invoke(delete_account, ["owner"]).exception)
    suspend(None, "owner")
    assert f"deleted account {owner.user.pk}" in CliRunner().invoke(delete_account, ["owner"]).output
