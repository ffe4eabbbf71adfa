"""The pages that show how a benchmark has changed: the diff of two revisions, and the audit log."""

from django.http import HttpRequest
from django.template.response import TemplateResponse

from apps.benchmarks.gold_access import visible_audit_entries
from apps.benchmarks.queries import find_benchmark
from apps.boards.compare.revisions import diff_of
from apps.boards.params import DiffParams, PageParams, parse_params
from apps.boards.views.query_forms import shows_refusals
from apps.web.pagination import page_of

_KINDS_OF_CHANGE = (
    ("added", "Added"),
    ("removed", "Removed"),
    ("prompt_changed", "Question changed"),
    ("gold_changed", "Only the right answer changed"),
)


@shows_refusals
def diff(request: HttpRequest, slug: str) -> TemplateResponse:
    benchmark = find_benchmark(slug)
    params = parse_params(DiffParams, request.GET)
    revision_diff = diff_of(request.user, benchmark, params, params.page or 1)
    context = {
        "benchmark": benchmark,
        "diff": revision_diff,
        "params": params,
        "kinds_of_change": _KINDS_OF_CHANGE,
        "page": revision_diff.items,
        "revisions": benchmark.revisions.all(),
    }
    return TemplateResponse(request, "boards/diff.html", context)


@shows_refusals
def log(request: HttpRequest, slug: str) -> TemplateResponse:
    benchmark = find_benchmark(slug)
    page = page_of(
        visible_audit_entries(request.user, benchmark), parse_params(PageParams, request.GET).page or 1
    )
    return TemplateResponse(request, "boards/log.html", {"benchmark": benchmark, "page": page})
