"""A benchmark's maintainers, its interval, and whether its gold is hidden."""

from django.db import transaction

from apps.accounts.access import Actor
from apps.accounts.services import find_user
from apps.audit.services import record
from apps.benchmarks.models import Benchmark
from apps.benchmarks.queries import interval_of
from apps.benchmarks.services import lock
from paribus.errors import Refusal, counted, quoted
from paribus.text import made_plain


@transaction.atomic
def set_interval(actor: Actor, benchmark: Benchmark, minutes: int | None) -> None:
    lock(benchmark)
    interval = interval_of(benchmark.pk)
    if (interval and interval.total_seconds() / 60) != minutes:
        benchmark.schedules.create(minutes=minutes)
        summary = f"Set the revalidation interval to {counted(minutes, 'minute') if minutes else 'none'}."
        record(actor, benchmark.slug, "interval", summary)


@transaction.atomic
def set_access(actor: Actor, benchmark: Benchmark, quota: int | None, *, hidden: bool) -> None:
    benchmark = lock(benchmark)
    if hidden and quota is None:
        raise Refusal("Hidden gold needs a daily quota of uploads, or it could be found by trial.")
    Benchmark.objects.filter(pk=benchmark.pk).update(hidden_gold=hidden, submissions_per_day=quota)
    if benchmark.submissions_per_day != quota:
        record(actor, benchmark.slug, "quota", f"The daily quota is now {quota or 'unlimited'}.")
    if benchmark.hidden_gold != hidden:
        record(actor, benchmark.slug, "gold", "Hid the gold." if hidden else "Made the gold public.")


@transaction.atomic
def set_maintainer(actor: Actor, benchmark: Benchmark, name: str, *, maintains: bool) -> None:
    lock(benchmark)
    user = find_user(made_plain(name))
    if user is None or (maintains and not user.is_active):
        raise Refusal(f"There is no user {quoted(name)}.")
    if benchmark.maintainers.filter(pk=user.pk).exists() != maintains:
        (benchmark.maintainers.add if maintains else benchmark.maintainers.remove)(user)
        record(
            actor,
            benchmark.slug,
            "maintainers",
            f"{'Added' if maintains else 'Removed'} the maintainer {user}.",
        )
