"""The status page shows the workers and the queue to the site's maintainers."""

import re
from datetime import timedelta

from django.utils import timezone
from django.utils.html import strip_tags

from apps.jobs.chunk_worker import ChunkWorker
from apps.jobs.models import Job
from apps.jobs.services import enqueue, fail
from apps.moderation.services import remove_submission
from tests.support.benchmarks import answers
from worker.tasks import TASKS


def status_text(person):
    return re.sub(r"\s+", " ", strip_tags(person.browser.get("/status").text.replace("><", "> <")))


def test_only_maintainers_see_the_status_page(owner, maintainer, client):
    assert client.get("/status").status_code == 302
    assert owner.browser.get("/status").status_code == 403
    assert maintainer.browser.get("/status").status_code == 200
    assert "No worker is running" in status_text(maintainer)


def test_the_page_shows_workers_slots_the_queue_and_failures(shop, owner, maintainer, chunk_worker, host):
    chunk_worker.drain()
    failed, oldest, _ = (owner.upload(answers(shop, correct_count)) for correct_count in range(3))
    fail(Job.objects.get(evaluation__submission=failed), "The disk is full.")
    with host.slots.hold_one():
        chunk_worker.report()
        ChunkWorker(TASKS, host, "on the same host").report()
    page = status_text(maintainer)
    assert "Workers 2 Slots in use 1 of 2 Jobs waiting 2" in page
    assert re.search(f"Oldest waiting job [0-9:]+ UTC Submission {oldest} .S. on shop v1", page)
    assert f"Submission {failed} (S) on shop v1 owner The disk is full." in page


def test_a_failure_is_listed_until_it_is_mended(shop, owner, maintainer, rescore):
    mended, removed = (owner.upload(answers(shop, correct_count)) for correct_count in range(2))
    fail(Job.objects.get(evaluation__submission=mended), "The first cause.")
    fail(Job.objects.get(evaluation__submission=removed), "The second cause.")
    assert "The first cause." in status_text(maintainer)
    rescore(mended)
    page = status_text(maintainer)
    assert "The first cause." not in page
    assert "The second cause." in page
    assert "revalidate" in page
    remove_submission(None, removed, "Spam.")
    assert "No failure needs attention." in status_text(maintainer)


def test_a_failed_gold_run_is_listed_until_it_is_run_again(shop, add_revision, maintainer):
    fail(Job.objects.get(gold_run__isnull=False), "The disk is full.")
    assert "The disk is full." in status_text(maintainer)
    add_revision(shop)
    assert "No failure needs attention." in status_text(maintainer)


def test_a_failed_trial_is_listed_for_a_day_with_no_advice_to_revalidate(maintainer):
    fail(enqueue("trial", "A trial", [0], runtime=""), "It broke.")
    page = status_text(maintainer)
    assert "It broke." in page
    assert "revalidate" not in page
    Job.objects.update(finished_at=timezone.now() - timedelta(hours=25))
    assert "It broke." not in status_text(maintainer)
