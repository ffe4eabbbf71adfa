"""The pages that list a revision's scores: one track's board, all tracks, and a board without defects."""

from django.http import HttpRequest
from django.template.response import TemplateResponse
from django.utils.http import urlencode

from apps.benchmarks.queries import find_benchmark, find_track
from apps.boards.charts.base import Chart
from apps.boards.charts.breakdowns import slice_chart, verdict_chart
from apps.boards.charts.spending import spending_chart
from apps.boards.compare.protocols import protocols_of
from apps.boards.formatting import format_instant
from apps.boards.links import query_for_snapshot
from apps.boards.params import BoardFilters, BoardParams, OverviewParams, TrackParams, parse_params
from apps.boards.queries.board import Board, find_board
from apps.boards.queries.overview import overview_of
from apps.boards.queries.snapshots import find_snapshot
from apps.boards.queries.without_defects import without_defects
from apps.boards.rules.standing import Standing
from apps.boards.views.board_table import bar_axis, sort_links
from apps.boards.views.query_forms import shows_refusals
from apps.boards.views.revision_context import snapshot_context
from apps.web.htmx import is_htmx
from apps.web.pagination import page_of


@shows_refusals
def board_page(request: HttpRequest, slug: str) -> TemplateResponse:
    """Show a board. While uploads are being scored, the page polls this view for its results alone."""
    benchmark = find_benchmark(slug)
    params = parse_params(BoardParams, request.GET)
    board = find_board(request.user, benchmark, params, params.page or 1)
    snapshot = board.snapshot
    filters = {name: value for name in BoardFilters.model_fields if (value := request.GET.get(name))}
    sees_gold = snapshot.access.sees_gold
    context = {
        **snapshot_context(benchmark, snapshot),
        **_permanent_links(request, board, filters, params.sort),
        **_unfinished_work(board),
        "charts": _charts(board),
        "sorts": sort_links(board, params.sort),
        "axis": bar_axis(board.ranked, snapshot.board_context.ranking_metric, board.slice),
        "lead": board.lead,
        "can_compare": sees_gold and sum(bool(row.entry.scored) for row in board.page) > 1,
        "is_refresh": is_htmx(request),
        "board": board,
        "page": board.page,
        "params": params,
        "filter_count": len(filters),
        "typed_at": format_instant(snapshot.at) if snapshot.at else "",
        "standings": list(Standing),
        "invalidated_since": board.invalidated_since,
        "has_defects": sees_gold and benchmark.defects.filter(confirmation="confirmed").exists(),
        "has_other_protocols": sees_gold and len(protocols_of(snapshot.revision)) > 1,
        "level_rows": board.full_ranking.rows_level_with_leader,
        "higher_elsewhere": snapshot.higher_elsewhere(board.top) if board.top else None,
        "unranked": [row for row in board.unranked if row.standing is not Standing.UNKNOWN_REVISION],
        "on_unknown_data": [row for row in board.unranked if row.standing is Standing.UNKNOWN_REVISION],
    }
    template = "boards/_results.html" if is_htmx(request) else "boards/board.html"
    return TemplateResponse(request, template, context)


def _permanent_links(
    request: HttpRequest, board: Board, filters: dict[str, str], sort: str | None
) -> dict[str, str]:
    """Return the query string of the exports and the URL to cite. Both fix the time and keep the filters."""
    selection = {"track": board.track.name, **filters}
    if sort:
        selection["sort"] = sort
    query = f"{query_for_snapshot(board.snapshot, permanent=True)}&{urlencode(selection)}"
    url = f"{request.build_absolute_uri(request.path)}?{query}"
    if board.page.number > 1:
        url += f"&page={board.page.number}"
    return {"export_query": query, "permanent_url": url}


def _unfinished_work(board: Board) -> dict[str, int]:
    """Count the track's submissions that wait for a score, and say whether the page should poll."""
    entries = board.snapshot.ranked_entries
    counts = {
        "pending": entries.pending[board.track.name],
        "awaiting_labels": entries.awaiting_labels[board.track.name],
        "rescoring": entries.rescoring[board.track.name],
    }
    return counts | {"refreshes": any(counts.values()) and not board.snapshot.at}


def _charts(board: Board) -> list[Chart]:
    snapshot = board.snapshot
    charts = [
        *(spending_chart(board, amount) for amount in board.declared_amounts),
        verdict_chart(board.ranked, snapshot.revision.n, snapshot.at),
        slice_chart(board.ranked, board.slices, snapshot.board_context.ranking_metric, snapshot.at),
    ]
    return [chart for chart in charts if chart]


@shows_refusals
def overview(request: HttpRequest, slug: str) -> TemplateResponse:
    benchmark = find_benchmark(slug)
    params = parse_params(OverviewParams, request.GET)
    snapshot = find_snapshot(request.user, benchmark, params)
    sections = overview_of(snapshot, params.page or 1)
    context = snapshot_context(benchmark, snapshot) | {
        "overview": sections,
        "can_compare": snapshot.access.sees_gold and sum(bool(row.entry.scored) for row in sections.page) > 1,
        "page": sections.page,
        "invalidated_since": snapshot.invalidated_since,
        "axis": bar_axis(sections.in_score_order, snapshot.board_context.ranking_metric),
    }
    return TemplateResponse(request, "boards/overview.html", context)


@shows_refusals
def board_without_defects(request: HttpRequest, slug: str) -> TemplateResponse:
    benchmark = find_benchmark(slug)
    params = parse_params(TrackParams, request.GET)
    snapshot = find_snapshot(request.user, benchmark, params)
    track = find_track(benchmark, params.track)
    rescored = without_defects(snapshot, track)
    context = snapshot_context(benchmark, snapshot) | {
        "track": track,
        "rescored": rescored,
        "page": page_of(rescored.rows, params.page or 1),
    }
    return TemplateResponse(request, "boards/without_defects.html", context)
