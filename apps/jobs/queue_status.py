"""A summary of the workers and the queue, for the maintainers' status page and for Prometheus."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Sum
from django.utils import timezone

from apps.jobs.models import Chunk, Job, Worker
from apps.jobs.queries import jobs_in_queue_order, live_workers
from apps.jobs.queue_position import waiting_order
from apps.jobs.wakeups import broker_is_up
from apps.mail.models import QueuedEmail
from apps.web.disk_space import Disk, disks

MAX_LISTED_JOBS = 15
_EMAIL_IS_LATE_AFTER = timedelta(minutes=1)
# A trial, a check of a draft or a test of a judge is never queued again, so only time can clear it.
_ONE_OFF_IS_LISTED_FOR = timedelta(days=1)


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

    @property
    def has_repeatable_failure(self) -> bool:
        return any(getattr(job, "can_be_repeated", False) for job in self.failures)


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
    return QueueStatus(
        workers=_worker_states(live),
        live_workers=len(live),
        slots=sum(worker.slots for worker in slot_reports),
        slots_in_use=sum(worker.slots_in_use for worker in slot_reports),
        oldest_waiting=unfinished.filter(is_queued).order_by("id").first(),
        unserved_runtimes=sorted(needed_runtimes - available_runtimes),
        broker_is_up=broker_is_up(),
        next_jobs=_front_of_queue(),
        failures=list(_open_failures().select_related("owner")[:MAX_LISTED_JOBS]),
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


def _open_failures() -> QuerySet[Job]:
    """Return the failed jobs whose work has not been queued again, the latest first.

    Each has `can_be_repeated`, which is true of an evaluation and of a gold run.
    """
    can_be_repeated = Q(evaluation__isnull=False) | Q(gold_run__isnull=False)
    is_recent = Q(finished_at__gt=timezone.now() - _ONE_OFF_IS_LISTED_FOR)
    later_evaluations = _later_jobs("evaluation").filter(
        evaluation__submission=OuterRef("evaluation__submission")
    )
    failures = Job.objects.filter(
        can_be_repeated | is_recent,
        ~Exists(later_evaluations),
        ~Exists(_later_jobs("gold_run")),
        evaluation__submission__removed_at=None,
        state=Job.State.FAILED,
    )
    return failures.annotate(can_be_repeated=can_be_repeated).order_by("-finished_at")


def _later_jobs(relation: str) -> QuerySet[Job]:
    """Return the later jobs on the outer job's revision, under its protocol or the revision's current one."""
    same_revision = Q((f"{relation}__revision", OuterRef(f"{relation}__revision")))
    same_protocol = Q((f"{relation}__protocol", OuterRef(f"{relation}__protocol")))
    current_protocol = Q((f"{relation}__protocol", F(f"{relation}__revision__protocol")))
    later = Job.objects.filter(same_revision, same_protocol | current_protocol, pk__gt=OuterRef("pk"))
    return later.exclude(state__in=(Job.State.CANCELLED, Job.State.STOPPED))
