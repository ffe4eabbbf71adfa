"""What a submitter is told about an unfinished job: its progress, its place in line, and why it waits."""

from collections import Counter
from dataclasses import dataclass

from django.utils import timezone

from apps.jobs.allowances.queries import waiting_note, waits_for_allowance
from apps.jobs.models import Job
from apps.jobs.queries import jobs_in_queue_order, live_workers
from apps.jobs.wakeups import broker_is_up


@dataclass(frozen=True)
class JobProgress:
    done: int
    total: int
    place: int | None
    """The job's place in line, where 1 is next. It is None if the job has started or is held back."""
    note: str
    """Why the job is held up, or an empty string."""
    is_held_back: bool = False
    """It waits for its owner's next allowance of CPU time, so it is neither in line nor being scored."""


def waiting_order() -> list[int]:
    """Return the ids of the jobs that have not started, in the order in which they are expected to.

    Within a priority the order is round-robin: every owner's first job, then every owner's second.
    Jobs that wait for tomorrow's allowance of CPU time come last.
    """
    queued = jobs_in_queue_order().filter(state=Job.State.QUEUED)
    held_back_ids = set(queued.filter(waits_for_allowance()).values_list("id", flat=True))
    jobs_seen: Counter[tuple[int, int | None]] = Counter()
    sort_keys = {}
    for job_id, owner_id, priority in queued.values_list("id", "owner", "priority"):
        sort_keys[job_id] = (job_id in held_back_ids, priority, jobs_seen[priority, owner_id])
        jobs_seen[priority, owner_id] += 1
    return sorted(sort_keys, key=lambda job_id: sort_keys[job_id])


def progress_of(job: Job) -> JobProgress:
    if note := waiting_note(job):
        return JobProgress(done=job.done, total=job.total, place=None, note=note, is_held_back=True)
    waiting_ids = waiting_order() if job.state == Job.State.QUEUED else []
    place = waiting_ids.index(job.pk) + 1 if job.pk in waiting_ids else None
    return JobProgress(done=job.done, total=job.total, place=place, note=_reason_for_waiting(job))


def _reason_for_waiting(job: Job) -> str:
    runtimes = list(live_workers().values_list("runtimes", flat=True))
    if not runtimes:
        return "No worker is running. It will be scored when one starts."
    if not any(job.runtime in worker_runtimes for worker_runtimes in runtimes):
        return (
            f"No running worker has {job.runtime}, or can reach its server. It will be scored when one does."
        )
    if not Job.objects.filter(chunks__lease__isnull=False).exists() and not broker_is_up():
        return "The broker that wakes the workers is down. It will be scored when that is back."
    if job.after and job.after.state != Job.State.DONE:
        return f"It waits for the gold run ({job.after.done} of {job.after.total} items). {job.after.cause}"
    if job.not_before and job.not_before > timezone.now():
        return f"It will be tried again after {job.not_before:%Y-%m-%d %H:%M:%S} UTC. {job.cause}"
    if job.cause:
        return f"It will be tried again. {job.cause}"
    if job.done == job.total:
        return "Timeouts that ran beside other work are being retried alone."
    return ""
