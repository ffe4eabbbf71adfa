"""Suspending an account, lifting that, and deleting one's own."""

import pytest

from apps.accounts.access import Forbidden
from apps.benchmarks.models import Benchmark
from apps.jobs.models import Job
from apps.moderation.services import suspend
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
