"""Paging the lists of a desk page that has several, so that each turns its pages by itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.core.paginator import Page
from django.http import HttpRequest, QueryDict

from apps.boards.params import PageParams, parse_params
from apps.web.pagination import page_of


@dataclass(frozen=True)
class PagedList:
    """One page of a list. The template `desk/_list_pages.html` links to the others."""

    name: str
    """The id of the element that holds the list, to which those links lead."""
    parameter: str
    """The query parameter that holds the page's number."""
    page: "Page[Any]"
    was_requested: bool
    """Whether the address names a page of this list, so that the list must not be folded away."""


def paged_list(request: HttpRequest, name: str, rows: Sequence[Any]) -> PagedList:
    """Return the page of a list that a request asks for, or else its first."""
    parameter = f"{name}-page"
    query = QueryDict(mutable=True)
    query["page"] = request.GET.get(parameter, "")
    number = parse_params(PageParams, query).page
    return PagedList(name, parameter, page_of(rows, number or 1), was_requested=number is not None)
