"""The front page of a benchmark's desk, and the download of a revision as a ZIP archive."""

from typing import Any

from django.contrib.auth.decorators import login_required
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render

from apps.benchmarks.access import maintainer_and_benchmark
from apps.benchmarks.folders import files_with_front_page, zip_response
from apps.benchmarks.gold_access import visible_audit_entries
from apps.benchmarks.models import Benchmark
from apps.benchmarks.queries import find_revision
from apps.benchmarks.validity import invalidation_of
from apps.defects.models import Defect
from apps.desk.drafts.services import open_drafts
from apps.desk.judges.services import waiting_labels
from apps.desk.settings.changes import interval_minutes
from apps.jobs.models import Job
from apps.jobs.queries import live_workers
from apps.submissions.queries import shown_evaluations


@login_required
def overview(request: HttpRequest, slug: str) -> HttpResponse:
    """Show a benchmark's revisions, drafts, revalidations and exclusions, and what waits for a maintainer."""
    user, benchmark = maintainer_and_benchmark(request.user, slug)
    unreviewed_defects = benchmark.defects.filter(
        confirmation=Defect.Confirmation.UNCONFIRMED, duplicate_of=None
    )
    context = {
        "benchmark": benchmark,
        "revision_cards": _revision_cards(benchmark),
        "drafts": open_drafts(benchmark)[:5],
        "revalidations": benchmark.revalidations.select_related("actor").order_by("-id")[:10],
        "exclusions": benchmark.exclusions.filter(until=None).select_related("system__owner"),
        "unreviewed_count": unreviewed_defects.count(),
        "minutes": interval_minutes(benchmark),
        "waiting_labels": waiting_labels(benchmark),
        "entries": visible_audit_entries(user, benchmark)[:5],
    }
    return render(request, "desk/desk.html", context)


def _revision_cards(benchmark: Benchmark) -> list[dict[str, Any]]:
    """Return what the page shows about each revision, newest first."""
    offered_runtimes: set[str] = set()
    for runtimes in live_workers().values_list("runtimes", flat=True):
        offered_runtimes.update(runtimes)
    queued_count = Count("evaluations", filter=Q(evaluations__job__state__in=Job.UNFINISHED))
    revisions = benchmark.revisions.select_related("protocol").annotate(queued_count=queued_count)
    return [
        {
            "revision": revision,
            "invalidation": invalidation_of(revision),
            "scored_count": shown_evaluations(revision).count(),
            # With no worker running at all, the revision's runtime is not what is wrong.
            "lacks_worker": bool(offered_runtimes)
            and revision.protocol.rules.runtime not in offered_runtimes,
        }
        for revision in revisions.order_by("-released", "-id")
    ]


@login_required
def download_revision(request: HttpRequest, slug: str) -> HttpResponseBase:
    _, benchmark = maintainer_and_benchmark(request.user, slug)
    revision = find_revision(benchmark, request.GET.get("revision"))
    return zip_response(files_with_front_page(revision, "revision"), f"{slug} {revision}")
