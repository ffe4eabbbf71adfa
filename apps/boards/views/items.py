"""The list of a revision's items with their solve rates, and the page of one item with every answer."""

from django.http import HttpRequest
from django.template.response import TemplateResponse

from apps.benchmarks.queries import find_benchmark
from apps.boards.links import PARAMS_KEPT_ACROSS_TABS
from apps.boards.params import ItemParams, ItemsParams, parse_params
from apps.boards.queries.items import item_detail, item_difficulty, list_items
from apps.boards.queries.snapshots import find_snapshot
from apps.boards.views.query_forms import shows_refusals
from apps.boards.views.revision_context import snapshot_context
from apps.defects.queries import Ledger


@shows_refusals
def items(request: HttpRequest, slug: str) -> TemplateResponse:
    benchmark = find_benchmark(slug)
    params = parse_params(ItemsParams, request.GET)
    snapshot = find_snapshot(request.user, benchmark, params)
    difficulty = item_difficulty(snapshot)
    context = {
        "params": params,
        "invalidated_since": snapshot.invalidated_since,
        "kept_fields": [
            (name, value) for name in PARAMS_KEPT_ACROSS_TABS if (value := request.GET.get(name))
        ],
        "page": list_items(snapshot, params, params.page or 1),
        "has_solve_rates": snapshot.access.sees_gold and snapshot.has_verdicts,
        "systems": difficulty.counts.systems,
        "unsolved": len(difficulty.unsolved),
        "agreed": len(difficulty.agreed),
    }
    return TemplateResponse(request, "boards/items.html", snapshot_context(benchmark, snapshot) | context)


@shows_refusals
def item(request: HttpRequest, slug: str, position: int) -> TemplateResponse:
    benchmark = find_benchmark(slug)
    params = parse_params(ItemParams, request.GET)
    snapshot = find_snapshot(request.user, benchmark, params)
    detail = item_detail(snapshot, position, params.evaluation, params.page or 1)
    ledger = Ledger(snapshot.revision)
    context = {
        "detail": detail,
        "stats": detail.stats,
        "page": detail.answers,
        "params": params,
        "defects": ledger.on_item(position) if snapshot.access.sees_gold else [],
        "regressions": ledger.regressions if snapshot.access.sees_gold else [],
        "regressed_revision": snapshot.revision,
    }
    return TemplateResponse(request, "boards/item.html", snapshot_context(benchmark, snapshot) | context)
