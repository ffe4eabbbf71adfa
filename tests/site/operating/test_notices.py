"""Notices reach a user about all scoring that ends after they ask, and say why it failed."""

import pytest
from django.core import mail

from apps.accounts.services import choose_notices
from apps.boards.notices import latest_change, send_notices
from apps.jobs.models import Job
from apps.jobs.services import fail
from tests.support.benchmarks import answers, numbered


@pytest.fixture
def number(shop, owner):
    """The id of an upload that is waiting, and whose owner has not asked for notices."""
    owner.user.emailaddress_set.create(email="owner@example.org", verified=True)
    return owner.upload(answers(shop, 5))


def new_mail():
    mail.outbox.clear()
    send_notices()
    return list(mail.outbox)


def test_an_upload_that_was_waiting_is_news_once_it_is_scored(number, owner, settle):
    choose_notices(owner.user, wanted=True)
    assert new_mail() == []
    settle()
    assert [message.subject for message in new_mail()] == ["[Paribus] S on shop v1: Scored here"]
    assert new_mail() == []


@pytest.mark.parametrize("looked_in_between", [False, True])
def test_a_failure_that_is_mended_is_news(number, owner, rescore, looked_in_between):
    fail(Job.objects.get(task="evaluation"), "The judge gave status 401.")
    choose_notices(owner.user, wanted=True)
    if looked_in_between:
        assert new_mail() == []
    rescore(number)
    assert [message.subject for message in new_mail()] == ["[Paribus] S on shop v1: Scored here"]


@pytest.mark.parametrize("hidden_gold", [False, True])
def test_a_failure_gives_its_cause_and_no_hidden_gold(add_revision, owner, hidden_gold):
    items = numbered(3)
    add_revision(items, gold="hidden" if hidden_gold else "public", submissions_per_day=5)
    owner.user.emailaddress_set.create(email="owner@example.org", verified=True)
    choose_notices(owner.user, wanted=True)
    owner.upload(answers(items, 2), private="false")
    fail(Job.objects.get(task="evaluation"), "The scorer broke.", "Gold was 7.")
    [message] = new_mail()
    assert message.body.startswith("It was not scored. The scorer broke.")
    assert ("Gold was 7." in message.body) != hidden_gold


def test_confirming_an_address_starts_the_notices(owner):
    before = latest_change()
    owner.user.emailaddress_set.create(email="owner@example.org", verified=True)
    assert latest_change() != before
