"""Where a waiting job stands in the queue."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from apps.jobs.models import Job
from apps.jobs.queries import jobs_in_turn, live_workers


@dataclass(frozen=True)
class Waiting:
    job: int
    owner: int | None
    priority: int


@dataclass(frozen=True)
class Progress:
    done: int
    total: int
    place: int | None
    """1 is next. None once the job has begun."""
    note: str


def place(job: int, queue: Sequence[Waiting]) -> int:
    """`queue` is in the order of claiming. Each owner gets one job in for each of every other owner."""
    turns: Counter[tuple[int, int | None]] = Counter()
    keys = {}
    for index, each in enumerate(queue):
        keys[each.job] = (each.priority, turns[each.priority, each.owner], index)
        turns[each.priority, each.owner] += 1
    return 1 + sum(key < keys[job] for key in keys.values()) if job in keys else 1


def progress_of(job: Job) -> Progress:
    at = None
    if job.state == Job.State.QUEUED:
        waiting = jobs_in_turn().filter(state=Job.State.QUEUED, owner__isnull=False)
        at = place(job.pk, [Waiting(*row) for row in waiting.values_list("id", "owner", "priority")])
    return Progress(job.done, job.total, at, _note(job))


def _note(job: Job) -> str:
    runtimes = list(live_workers().values_list("runtimes", flat=True))
    if not runtimes:
        return "No worker is running. It will be scored when one starts."
    if not any(job.runtime in each for each in runtimes):
        return f"No running worker has {job.runtime}. It will be scored when one does."
    if job.after and job.after.state != Job.State.DONE:
        return f"It waits for the gold run ({job.after.done} of {job.after.total} items). {job.after.cause}"
    if job.cause:
        return f"It will be tried again. {job.cause}"
    if job.done == job.total:
        return "Timeouts that ran beside other work are being retried alone."
    return ""
