"""The pages that compare two things: two submissions, two protocols of a revision, or two benchmarks."""

from typing import get_args

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse

from apps.benchmarks.queries import find_benchmark
from apps.boards.charts.changes import change_chart
from apps.boards.compare.benchmarks import side_by_side
from apps.boards.compare.protocols import compare_protocols, protocol_names
from apps.boards.compare.submissions import compare_submissions
from apps.boards.params import AgreementParams, ComparisonParams, SideBySideParams, parse_params
from apps.boards.views.board_table import bar_axis
from apps.boards.views.query_forms import shows_refusals
from apps.boards.views.revision_context import snapshot_context
from paribus.errors import Refusal
from paribus.metrics.comparison import ItemChange


@shows_refusals
def comparison(request: HttpRequest) -> TemplateResponse:
    """Show what one submission gains and loses against another."""
    params = parse_params(ComparisonParams, request.GET)
    compared = compare_submissions(request.user, params, params.page or 1)
    result = compared.comparison
    first = compared.sides[0]
    context = snapshot_context(first.submission.benchmark, first.snapshot) | {
        "compared": compared,
        "comparison": result,
        "axis": bar_axis((side.row for side in compared.sides), first.snapshot.board_context.ranking_metric),
        "params": params,
        "changes": get_args(ItemChange),
        "page": compared.items,
        "chart": change_chart(result) if result and result.has_verdicts else None,
    }
    return TemplateResponse(request, "boards/comparison.html", context)


def compare_ticked(request: HttpRequest) -> HttpResponse:
    """Lead from the rows that were ticked in a table to their comparison, in which B is the upper row."""
    query = request.GET.copy()
    ticked = query.getlist("row")
    if len(ticked) != 2:
        raise Refusal(f"A comparison takes two rows, and you ticked {len(ticked)}. Go back, and tick two.")
    del query["row"]
    query["a"] = ticked[1]
    query["b"] = ticked[0]
    return redirect(reverse("comparison", query=query))


@shows_refusals
def agreement(request: HttpRequest, slug: str) -> TemplateResponse:
    """Show how far two protocols of a revision agree."""
    benchmark = find_benchmark(slug)
    params = parse_params(AgreementParams, request.GET)
    compared = compare_protocols(request.user, benchmark, params, params.page or 1)
    revision = compared.sides[0].revision
    context = {
        "benchmark": benchmark,
        "revision": revision,
        "compared": compared,
        "params": params,
        "page": compared.disputed,
        "protocols": list(protocol_names(revision).items()),
    }
    return TemplateResponse(request, "boards/agreement.html", context)


@shows_refusals
def two_benchmarks(request: HttpRequest) -> TemplateResponse:
    """Show two benchmarks that share item ids side by side."""
    params = parse_params(SideBySideParams, request.GET)
    compared = side_by_side(request.user, params, params.page or 1)
    return TemplateResponse(
        request, "boards/side_by_side.html", {"compared": compared, "page": compared.systems}
    )
