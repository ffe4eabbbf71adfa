"""Rejecting and removing defect reports."""

import pytest
from click.testing import CliRunner

from apps.benchmarks.models import Revision
from apps.cli.desk.moderation import remove_defect
from apps.defects.models import Defect
from apps.defects.services import report, review
from apps.desk.models import Trial
from apps.desk.trials import begin_trial
from apps.jobs.models import Job
from apps.moderation.services import remove_report
from paribus.errors import Refusal
from tests.support.benchmarks import answers
from tests.support.site.searching import columns_holding


@pytest.fixture
def spam(shop, outsider):
    fields = {"title": "Ring xyzzy", "summary": "xyzzy", "proposed_gold": "SELECT xyzzy", "names": ["101"]}
    return report(outsider.user, Revision.objects.get(), **fields)


def test_a_rejected_report_and_its_duplicate_leave_the_items_page(spam, read):
    duplicate = report(None, spam.revision, title="Also xyzzy", names=["101"])
    review(None, duplicate, duplicate_of=spam)
    assert "Also xyzzy" in read("/benchmarks/shop/items/0").text()
    review(None, spam, confirmation="rejected")
    assert "xyzzy" not in read("/benchmarks/shop/items/0").text()


def test_a_removal_erases_a_report_and_its_trials(spam, shop, owner, maintainer, settle, read, client):
    owner.upload(answers(shop, 5))
    settle()
    for gold in ("SELECT xyzzy", "SELECT 'xyzzy'"):
        begin_trial(None, spam, spam.revision, "101", gold)
    settle()
    waiting = begin_trial(None, spam, spam.revision, "101", "SELECT 1")
    review(None, spam, note="It gives xyzzy.")
    duplicate = review(None, report(None, spam.revision, title="Other", names=["101"]), duplicate_of=spam)

    page = maintainer.fill(f"/defects/{spam.pk}/remove", reason="Private data.")
    assert f"Defect report {spam.pk} is removed." in page.text()
    assert columns_holding("xyzzy") == set()
    assert client.get(spam.get_absolute_url()).status_code == 404
    assert list(Defect.objects.values_list("id", "duplicate_of")) == [(duplicate.pk, None)]
    assert (Trial.objects.count(), Job.objects.get(pk=waiting.job_id).state) == (0, "stopped")
    assert f"Removed defect report {spam.pk}." in read("/benchmarks/shop/log").text("#log")
    assert f'href="{spam.get_absolute_url()}"' not in client.get("/benchmarks/shop/log").text


def test_only_a_maintainer_with_a_reason_removes_a_report(spam, outsider, maintainer):
    path = f"/defects/{spam.pk}/remove"
    assert outsider.browser.post(path, {"reason": "Mine."}).status_code == 403
    assert maintainer.fill(path, reason=" ").path == path
    assert Defect.objects.count() == 1


def test_the_command_removes_a_report(spam):
    assert CliRunner().invoke(remove_defect, [str(spam.pk), "--reason", "Spam."]).exit_code == 0
    assert not Defect.objects.exists()


def test_a_review_that_comes_too_late_is_refused(spam):
    remove_report(None, spam.pk, "Spam.")
    with pytest.raises(Refusal, match="has been removed"):
        review(None, spam, confirmation="confirmed")
