"""A summary of the workers and the queue, for the maintainers' status page and for Prometheus."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Count, F, Q, Sum
from django.utils import timezone

from apps.jobs.models import Chunk, Job, Worker
from apps.jobs.queries import jobs_in_queue_order, live_workers
from apps.jobs.queue_position import waiting_order
from apps.jobs.wakeups import broker_is_up
from apps.mail.models import QueuedEmail
from apps.web.disk_space import Disk, disks

MAX_LISTED_JOBS = 15
_EMAIL_IS_LATE_AFTER = timedelta(minutes=1)


@dataclass(frozen=True)
class WorkerState:
    worker: Worker
    live: bool
    held_chunks: int


@dataclass(frozen=True)
class QueueStatus:
    workers: Sequence[WorkerState]
    live_workers: int
    slots: int
    slots_in_use: int
    waiting: int
    waiting_in_bulk: int
    running: int
    items_left: int
    oldest_waiting: Job | None
    broker_is_up: bool
    unserved_runtimes: Sequence[str]
    """The runtimes that unfinished jobs need and no live worker has."""
    next_jobs: Sequence[Job]
    failures: Sequence[Job]
    disks: Sequence[Disk]
    """Those of the host that serves this request."""
    delayed_emails: int


def queue_status() -> QueueStatus:
    live = list(live_workers().order_by("seen_at"))
    # Workers that share a lock folder share its slots, so only the latest report of each group counts.
    slot_reports = {(worker.host, worker.lock_folder): worker for worker in live}.values()
    unfinished = jobs_in_queue_order()
    is_queued = Q(state=Job.State.QUEUED)
    totals = unfinished.aggregate(
        waiting=Count("id", filter=is_queued),
        waiting_in_bulk=Count("id", filter=is_queued & Q(priority=Job.Priority.BULK)),
        running=Count("id", filter=~is_queued),
        items_left=Sum(F("total") - F("done"), default=0),
    )
    needed_runtimes = set(unfinished.order_by().values_list("runtime", flat=True).distinct())
    available_runtimes = {runtime for worker in live for runtime in worker.runtimes}
    failed = Job.objects.filter(state=Job.State.FAILED).select_related("owner").order_by("-finished_at")
    return QueueStatus(
        workers=_worker_states(live),
        live_workers=len(live),
        slots=sum(worker.slots for worker in slot_reports),
        slots_in_use=sum(worker.slots_in_use for worker in slot_reports),
        oldest_waiting=unfinished.filter(is_queued).order_by("id").first(),
        unserved_runtimes=sorted(needed_runtimes - available_runtimes),
        broker_is_up=broker_is_up(),
        next_jobs=_front_of_queue(),
        failures=list(failed[:MAX_LISTED_JOBS]),
        disks=disks(),
        delayed_emails=QueuedEmail.objects.filter(
            created_at__lt=timezone.now() - _EMAIL_IS_LATE_AFTER
        ).count(),
        **totals,
    )


def _worker_states(live: Sequence[Worker]) -> list[WorkerState]:
    held_counts = Counter(Chunk.objects.filter(lease__isnull=False).values_list("worker", flat=True))
    return [
        WorkerState(worker=worker, live=worker in live, held_chunks=held_counts[worker.name])
        for worker in Worker.objects.order_by("name")
    ]


def _front_of_queue() -> list[Job]:
    """Return the running jobs, followed by the jobs that will start next."""
    running_ids = jobs_in_queue_order().exclude(state=Job.State.QUEUED).values_list("id", flat=True)
    job_ids = [*running_ids, *waiting_order()][:MAX_LISTED_JOBS]
    jobs_by_id = Job.objects.select_related("owner").in_bulk(job_ids)
    return [jobs_by_id[job_id] for job_id in job_ids]
