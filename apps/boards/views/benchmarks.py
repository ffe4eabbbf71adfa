"""A benchmark's About page, and its page of revisions and scores by date."""

import shlex

from django.http import HttpRequest
from django.template.response import TemplateResponse

from apps.benchmarks.models import Revision, Track
from apps.benchmarks.queries import find_benchmark, find_revision, find_track, newest_label, sample_excerpt
from apps.boards.charts.history import history_chart
from apps.boards.params import PageParams, parse_params
from apps.boards.queries.timeline import history_of, timeline_of
from apps.boards.views.query_forms import shows_refusals
from apps.web.pagination import page_of


def about(request: HttpRequest, slug: str) -> TemplateResponse:
    """Show what a benchmark is, its rules, its downloads, and how to submit to it."""
    benchmark = find_benchmark(slug)
    revision = find_revision(benchmark, request.GET.get("revision"))
    tracks = list(benchmark.tracks.all())
    context = {
        "benchmark": benchmark,
        "revision": revision,
        "newest": newest_label(benchmark.pk),
        "rules": revision.protocol.rules,
        "tracks": tracks,
        "sample": sample_excerpt(revision),
        "command": _submit_command(request, revision, find_track(benchmark, request.GET.get("track"))),
    }
    return TemplateResponse(request, "boards/about.html", context)


def _submit_command(request: HttpRequest, revision: Revision, track: Track) -> str:
    options = {
        "site": request.build_absolute_uri("/").rstrip("/"),
        "benchmark": revision.benchmark.slug,
        "revision": revision.label,
        "track": track.name,
        "system": "My system",
    }
    flags = " ".join(f"--{name} {shlex.quote(value)}" for name, value in options.items())
    return f"paribus submit predictions.jsonl {flags}"


@shows_refusals
def revisions(request: HttpRequest, slug: str) -> TemplateResponse:
    benchmark = find_benchmark(slug)
    steps = timeline_of(benchmark)
    newest = steps[-1].snapshot
    history = history_of(steps)
    context = {
        "benchmark": benchmark,
        "steps": steps,
        "variants": benchmark.variants(),
        "newest": newest_label(benchmark.pk),
        "board_context": newest.board_context,
        "chart": history_chart(history, newest.board_context, [track.name for track in newest.tracks]),
        "page": page_of(history[::-1], parse_params(PageParams, request.GET).page or 1),
    }
    return TemplateResponse(request, "boards/benchmark.html", context)
