"""Prometheus metrics of the queue and the workers, which `/metrics` serves.

All but free space are read from the database, so every web process reports the same values.
"""

from collections import Counter
from collections.abc import Iterator

from django.db.models import Count, Sum
from django.utils import timezone
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from apps.jobs.models import Job
from apps.jobs.queue_status import queue_status


class QueueCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _gauges()
        yield from _counters()


def _gauges() -> Iterator[Metric]:
    status = queue_status()
    oldest_wait = 0.0
    if status.oldest_waiting:
        oldest_wait = (timezone.now() - status.oldest_waiting.created_at).total_seconds()
    troubled_count = sum(1 for state in status.workers if state.live and state.worker.last_problem)
    unserved_count = len(status.unserved_runtimes)
    for name, description, value in [
        ("jobs_waiting", "Jobs that have not started.", status.waiting),
        ("jobs_running", "Jobs that have started and not ended.", status.running),
        ("items_left", "Items that unfinished jobs have yet to do.", status.items_left),
        ("oldest_wait_seconds", "The age of the oldest job that has not started.", oldest_wait),
        ("unserved_runtimes", "Engines that jobs wait for, and no worker has.", unserved_count),
        ("workers", "Workers that have reported within one lease period.", status.live_workers),
        ("workers_in_trouble", "Live workers that recently had to put a job back.", troubled_count),
        ("slots", "Slots of the live workers.", status.slots),
        ("slots_in_use", "Slots in which a query runs.", status.slots_in_use),
        ("broker_up", "1 if the broker can be reached.", status.broker_is_up),
        ("emails_delayed", "Messages that have waited over a minute to be sent.", status.delayed_emails),
    ]:
        yield GaugeMetricFamily(f"paribus_{name}", description, float(value))
    free = GaugeMetricFamily("paribus_disk_free_bytes", "Free space on the web host.", labels=["folder"])
    size = GaugeMetricFamily(
        "paribus_disk_size_bytes", "The size of a disk on the web host.", labels=["folder"]
    )
    for disk in status.disks:
        free.add_metric([disk.name], disk.free_bytes)
        size.add_metric([disk.name], disk.total_bytes)
    yield free
    yield size


def _counters() -> Iterator[Metric]:
    jobs_ended = CounterMetricFamily(
        "paribus_jobs_ended", "Jobs that have ended, by state.", labels=["state"]
    )
    count_by_state = Counter(dict(Job.objects.values_list("state").annotate(Count("id"))))
    for state in (Job.State.DONE, *Job.ABANDONED):
        jobs_ended.add_metric([state.value], count_by_state[state])
    yield jobs_ended
    items_done = Job.objects.aggregate(done=Sum("done", default=0))["done"]
    yield CounterMetricFamily("paribus_items_done", "Items that workers have done.", items_done)
