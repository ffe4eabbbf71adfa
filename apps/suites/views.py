"""A suite's page, and the pages on which a site's maintainer adds and edits one."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlencode

from apps.boards.charts.score_bars import BarAxis
from apps.boards.formatting import format_instant
from apps.boards.links import query_for_snapshot
from apps.boards.params import parse_params
from apps.boards.views.query_forms import shows_refusals
from apps.suites.board import PartBoard, SuiteBoard
from apps.suites.charts import parts_chart
from apps.suites.forms import NewSuiteForm, SuiteWordsForm
from apps.suites.params import SuiteParams
from apps.suites.queries import find_suite, find_suite_board, page_of_rows
from apps.suites.services import AddedSuite, add_suite, require_site_maintainer, reword_suite, suite_url
from apps.web.forms import post_data, submit_form


@shows_refusals
def suite_page(request: HttpRequest, slug: str) -> TemplateResponse:
    params = parse_params(SuiteParams, request.GET)
    board = find_suite_board(request.user, slug, params)
    page = page_of_rows(board, params.sort, params.page or 1)
    fixed = {
        "revision": board.revision.label,
        "track": board.track,
        "at": format_instant(board.instant),
        "sort": params.sort,
    }
    export_query = urlencode({name: value for name, value in fixed.items() if value})
    permanent_url = f"{request.build_absolute_uri(request.path)}?{export_query}"
    if page.number > 1:
        permanent_url += f"&page={page.number}"
    context = {
        "suite": board.revision.suite,
        "board": board,
        "page": page,
        "params": params,
        "ranked": [row for row in page if row.rank],
        "unranked": [row for row in page if not row.rank],
        "titles": {part.slug: part.benchmark.title for part in board.parts},
        "part_links": [(part, _board_url(part, board.track)) for part in board.parts],
        "has_costs": any(row.cost_usd is not None for row in board.ranked),
        "has_times": any(row.seconds is not None for row in board.ranked),
        "axis": _bar_axis(board),
        "is_future_time": bool(board.at and board.at > timezone.now()),
        "chart": parts_chart(board),
        "export_query": export_query,
        "permanent_url": permanent_url,
    }
    return TemplateResponse(request, "suites/suite.html", context)


def _board_url(part: PartBoard, track: str | None) -> str:
    """Return the URL of the board from which a part's scores are taken."""
    url = f"{reverse('board', args=[part.slug])}?{query_for_snapshot(part.snapshot)}"
    return f"{url}&{urlencode({'track': track})}" if track else url


def _bar_axis(board: SuiteBoard) -> BarAxis:
    values = [value for row in board.ranked for value in (row.score, *(row.interval or ()))]
    return BarAxis.covering(board.scale, filter(None, values))


@login_required
def new_suite(request: HttpRequest) -> HttpResponse:
    maintainer = require_site_maintainer(request.user)
    form = NewSuiteForm(post_data(request))
    if added := submit_form(form, lambda _: add_suite(maintainer, form.definition())):
        messages.info(request, _describe_added(added))
        return redirect(suite_url(added.revision))
    return render(request, "suites/new_suite.html", {"form": form})


def _describe_added(added: AddedSuite) -> str:
    sentences = ["The suite was added." if added.is_new else "This revision was here already."]
    sentences += added.rewordings
    if added.has_unused_words:
        sentences.append(
            "The suite has a later revision, so its title and description were left as they are. "
            "You can edit them from the desk."
        )
    return " ".join(sentences)


@login_required
def edit_suite(request: HttpRequest, slug: str) -> HttpResponse:
    maintainer = require_site_maintainer(request.user)
    suite = find_suite(slug)
    form = SuiteWordsForm(suite, post_data(request))
    rewordings = submit_form(form, lambda edits: reword_suite(maintainer, suite, edits))
    if rewordings is not None:
        messages.info(request, " ".join(rewordings) or "Nothing was changed.")
        return redirect("suite", slug)
    context = {"suite": suite, "form": form}
    return render(request, "suites/edit_suite.html", context, status=400 if form.errors else 200)
