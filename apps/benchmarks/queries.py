"""Read-only lookups of benchmarks, revisions and tracks. The `find_` functions raise `NotFound`."""

from datetime import datetime, timedelta
from itertools import islice

from django.db.models import Exists
from django.utils import timezone
from msgspec.structs import replace

from apps.benchmarks.items.columns import has_distinct_ids
from apps.benchmarks.items.datasets import first_items_of
from apps.benchmarks.models import Benchmark, Revision, Schedule, Track
from apps.benchmarks.validity import invalidation_subquery
from apps.web.errors import NotFound
from paribus.errors import quoted, quoted_list
from paribus.metrics.base import Metric, Scale
from paribus.metrics.registry import metrics_of, ranking_metric
from paribus.predictions.sample import sample_lines

_SAMPLE_LINES = 2


def find_benchmark(slug: str) -> Benchmark:
    benchmark = Benchmark.objects.filter(slug=slug).first()
    if benchmark is None:
        slugs = list(Benchmark.objects.order_by("slug").values_list("slug", flat=True))
        raise NotFound(
            f"There is no benchmark {quoted(slug)}. This site has {quoted_list(slugs, 10) or 'none'}."
        )
    return benchmark


def find_revision(benchmark: Benchmark, name: str | None) -> Revision:
    """Return the revision with this label or fingerprint. With no name, return the newest valid one."""
    revisions = list(benchmark.revisions.select_related("protocol").reverse())
    name = name or newest_label(benchmark.pk)
    for revision in revisions:
        if name in (revision.label, revision.fingerprint):
            return revision
    raise NotFound(
        f"{benchmark.slug} has no revision {quoted(name, 70)}. It has {quoted_list(revisions, 10)}."
    )


def newest_label(benchmark_id: int, at: datetime | None = None) -> str | None:
    """Return the label of the newest valid revision at a time, or of the newest one if none is valid."""
    revisions = Revision.objects.filter(benchmark=benchmark_id)
    if at:
        revisions = revisions.filter(added_at__lte=at)
    revisions = revisions.annotate(invalid=Exists(invalidation_subquery(Revision, at)))
    return revisions.order_by("invalid", "-released", "-id").values_list("label", flat=True).first()


def revalidation_interval(benchmark_id: int, at: datetime | None = None) -> timedelta | None:
    """Return how often a benchmark is revalidated, now or at a past time. None means that it is not."""
    schedule = Schedule.objects.filter(benchmark=benchmark_id, since__lte=at or timezone.now()).last()
    if schedule is None or not schedule.minutes:
        return None
    return timedelta(minutes=schedule.minutes)


def find_track(benchmark: Benchmark, name: str | None) -> Track:
    """Return the track with this name. With no name, return the benchmark's first track."""
    tracks = list(benchmark.tracks.all())
    for track in tracks:
        if not name or name == track.name:
            return track
    raise NotFound(f"{benchmark.slug} has no track {quoted(name)}. It has {quoted_list(tracks, 10)}.")


def sample_excerpt(revision: Revision) -> str:
    """Return the first lines of a revision's sample predictions file."""
    dataset = first_items_of(revision, _SAMPLE_LINES)
    if not has_distinct_ids(revision):
        # A sample names items by position if any id repeats. A repeat after the excerpt's items says so.
        dataset = replace(dataset, items=[*dataset.items, dataset.items[0]])
    return "".join(islice(sample_lines(dataset, revision.protocol.rules), _SAMPLE_LINES))


def claimable_metrics(benchmark: Benchmark) -> dict[str, Metric]:
    """Return each metric that any revision of a benchmark is scored in, by name, the newest's first."""
    metrics: dict[str, Metric] = {}
    for revision in benchmark.revisions.select_related("protocol").reverse():
        for metric in metrics_of(revision.protocol.rules):
            metrics.setdefault(metric.name, metric)
    return metrics


def claim_scale(benchmark: Benchmark, metric_name: str) -> Scale:
    """Return the scale of a claimed score. A metric that is not scored here takes the ranking metric's."""
    metric = claimable_metrics(benchmark).get(metric_name)
    return (metric or ranking_metric(find_revision(benchmark, None).protocol.rules)).scale
