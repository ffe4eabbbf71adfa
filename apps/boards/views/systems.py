"""A system's public page, and the page on which a signed-in user sees all their submissions."""

from django.contrib.auth.decorators import login_required
from django.core.paginator import Page
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.response import TemplateResponse
from django.utils.http import urlencode

from apps.accounts.views import signed_in_user
from apps.benchmarks.models import Benchmark
from apps.boards.params import PageParams, parse_params
from apps.boards.queries.systems import (
    ListedSubmission,
    find_system,
    is_own_system,
    listed_submissions,
    standings_of,
    submissions_of,
)
from apps.boards.views.query_forms import shows_refusals
from apps.submissions.models import Submission
from apps.submissions.systems import systems_of
from apps.web.pagination import page_of, replace_rows


@shows_refusals
def system_page(request: HttpRequest, number: int) -> TemplateResponse:
    """Show a system's standing on every benchmark, and all that it has sent."""
    system = find_system(request.user, number)
    is_owner = is_own_system(request.user, system)
    context = {
        "system": system,
        "standings": standings_of(system),
        "page": _page_of_submissions(request, submissions_of(request.user, system)),
        "is_owner": is_owner,
        "benchmarks": Benchmark.objects.order_by("title") if is_owner else [],
        "upload_query": urlencode({"system": system.name, "owner": system.owner.username}),
    }
    return TemplateResponse(request, "boards/system.html", context)


@login_required
@shows_refusals
def my_submissions(request: HttpRequest) -> TemplateResponse:
    systems = systems_of(signed_in_user(request)).select_related("owner").order_by("name")
    page = _page_of_submissions(request, Submission.objects.filter(system__in=systems))
    return TemplateResponse(request, "boards/mine.html", {"systems": systems, "page": page})


def _page_of_submissions(request: HttpRequest, submissions: QuerySet[Submission]) -> "Page[ListedSubmission]":
    newest_first = submissions.select_related("benchmark", "revision__protocol", "system__owner").order_by(
        "-id"
    )
    page = page_of(newest_first, parse_params(PageParams, request.GET).page or 1)
    return replace_rows(page, listed_submissions(page))
