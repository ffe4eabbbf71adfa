"""When a service says how long to wait, every worker waits that long, and no attempt has failed."""

from datetime import timedelta

import pytest
from django.utils import timezone

from apps.jobs.chunk_worker import ChunkWorker
from apps.jobs.models import Chunk, Job
from apps.submissions.evaluating.work import EvaluationWork
from paribus.errors import ServiceUnavailable
from tests.support.benchmarks import answers
from worker.tasks import TASKS


@pytest.fixture
def refused_upload(shop, owner, chunk_worker, monkeypatch):
    """A function that uploads a file, whose first turn finds a service that asks to be left alone."""

    def upload(retry_after):
        def refuse(work, positions):
            error = ServiceUnavailable("The judge is busy.")
            error.retry_after = retry_after
            raise error

        submission_id = owner.upload(answers(shop, 5))
        with monkeypatch.context() as busy:
            busy.setattr(EvaluationWork, "do_batch", refuse)
            chunk_worker.drain()
        return submission_id

    return upload


@pytest.mark.parametrize(("asked", "waited"), [(600, 600), (float("inf"), 86_400)])
def test_no_worker_takes_the_job_until_the_time_has_passed(refused_upload, owner, host, asked, waited):
    start = timezone.now() - timedelta(seconds=1)
    submission_id = refused_upload(asked)
    not_before = Job.objects.get(task="evaluation").not_before
    assert start <= not_before - timedelta(seconds=waited) <= timezone.now()
    other = ChunkWorker(TASKS, host, "other")
    other.report()
    assert (other.work_once(), Chunk.objects.get().failed_attempts) == (False, 0)
    assert (
        f"again after {not_before:%Y-%m-%d %H:%M:%S} UTC" in owner.status(submission_id)["progress"]["note"]
    )
    Job.objects.update(not_before=start)
    other.drain()
    assert owner.status(submission_id)["evaluation"]["correct"] == 5


@pytest.mark.parametrize("asked", [None, 0, -5, float("nan")])
def test_without_a_time_another_worker_tries_at_once(refused_upload, host, asked):
    refused_upload(asked)
    assert ChunkWorker(TASKS, host, "other").work_once()
