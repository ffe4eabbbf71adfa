"""The pages about the whole site: the home page with its search, and "How ranking works"."""

from django.http import HttpRequest
from django.template.response import TemplateResponse

from apps.boards.params import SearchParams, parse_params
from apps.boards.rules.standing import FLAG_MEANINGS, Standing
from apps.boards.views.query_forms import shows_refusals
from apps.home.queries import benchmark_cards, matching_suites, public_systems, recent_activity
from apps.web.pagination import page_of


@shows_refusals
def home(request: HttpRequest) -> TemplateResponse:
    params = parse_params(SearchParams, request.GET)
    cards = benchmark_cards(params.q)
    context = {
        "query": params.q,
        "cards": cards,
        "suites": matching_suites(params.q),
        "activities": [] if params.q else recent_activity(cards),
        "page": page_of(public_systems(params.q), params.page or 1) if params.q else None,
    }
    return TemplateResponse(request, "home/home.html", context)


def how_ranking_works(request: HttpRequest) -> TemplateResponse:
    return TemplateResponse(
        request, "home/how_ranking_works.html", {"standings": list(Standing), "flags": FLAG_MEANINGS}
    )
