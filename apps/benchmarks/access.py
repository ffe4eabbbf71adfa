"""Who maintains a benchmark, and who may see its gold."""

from django.contrib.auth.models import AnonymousUser
from django.db.models import QuerySet

from apps.accounts.access import NotYours, Viewer
from apps.accounts.models import User
from apps.audit.models import AuditEntry
from apps.benchmarks.models import Benchmark
from apps.benchmarks.queries import find_benchmark

ANYONE = AnonymousUser()


def maintains(viewer: Viewer, benchmark: Benchmark) -> bool:
    return isinstance(viewer, User) and (viewer.is_maintainer or benchmark.pk in viewer.maintained_ids)


def as_maintainer(viewer: Viewer, benchmark: Benchmark) -> User:
    if not maintains(viewer, benchmark):
        raise NotYours(f"Only the maintainers of {benchmark.slug} can do that.")
    assert isinstance(viewer, User)
    return viewer


def desk_of(viewer: Viewer, slug: str) -> tuple[User, Benchmark]:
    benchmark = find_benchmark(slug)
    return as_maintainer(viewer, benchmark), benchmark


def sees_gold(viewer: Viewer, benchmark: Benchmark) -> bool:
    """And with it all that gives gold away: verdicts, slices, comparisons, error text, files and defects."""
    return not benchmark.hidden_gold or maintains(viewer, benchmark)


def check_sees_gold(viewer: Viewer, benchmark: Benchmark) -> None:
    if not sees_gold(viewer, benchmark):
        raise NotYours(f"The gold of {benchmark.slug} is hidden, so only its maintainers can see this.")


def log_of(viewer: Viewer, benchmark: Benchmark) -> QuerySet[AuditEntry]:
    """Newest first."""
    shown = {
        AuditEntry.Matter.PUBLIC: True,
        AuditEntry.Matter.GOLD: sees_gold(viewer, benchmark),
        AuditEntry.Matter.PRIVATE: maintains(viewer, benchmark),
    }
    matters = [matter for matter, seen in shown.items() if seen]
    return AuditEntry.objects.filter(benchmark=benchmark.slug, matter__in=matters).select_related("actor")
