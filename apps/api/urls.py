"""Assembles the API from its routers, and turns each kind of error into a JSON reply."""

from django.core.exceptions import SuspiciousOperation
from django.http import Http404, HttpRequest, HttpResponse
from django.http.multipartparser import MultiPartParserError
from django.shortcuts import render
from django.urls import path
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, ValidationError

import paribus
from apps.accounts.access import Forbidden
from apps.api import boards, changes, comparison, desk, items, moderation, provenance, submissions, suites
from apps.boards.params import describe_errors
from apps.submissions.queries import Removed
from apps.submissions.uploading.rate_limit import RateLimited
from paribus.errors import Refusal

api = NinjaAPI(title="Paribus", version=paribus.__version__, urls_namespace="api")
for module in (changes, desk, moderation, provenance, submissions, boards, comparison, items, suites):
    api.add_router("", module.router)


def _error_response(request: HttpRequest, cause: str, status: int) -> HttpResponse:
    return api.create_response(request, {"detail": cause}, status=status)


@api.exception_handler(Refusal)
def handle_refusal(request: HttpRequest, error: Refusal) -> HttpResponse:
    if isinstance(error, Removed):
        status = 410
    elif isinstance(error, Http404):
        status = 404
    elif isinstance(error, Forbidden):
        status = 403
    else:
        status = 400
    reply: dict[str, object] = {"detail": error.for_site()}
    if error.remedy:
        reply |= {"cause": error.cause, "remedy": error.remedy._asdict()}
    return api.create_response(request, reply, status=status)


@api.exception_handler(RateLimited)
def handle_rate_limit(request: HttpRequest, error: RateLimited) -> HttpResponse:
    response = _error_response(request, str(error), 429)
    response["Retry-After"] = error.seconds
    return response


@api.exception_handler(AuthenticationError)
def handle_missing_token(request: HttpRequest, error: AuthenticationError) -> HttpResponse:
    response = _error_response(
        request, "This needs an API token: send the header Authorization: Bearer TOKEN.", 401
    )
    response["WWW-Authenticate"] = "Bearer"
    return response


@api.exception_handler(ValidationError)
def handle_invalid_fields(request: HttpRequest, error: ValidationError) -> HttpResponse:
    if request.content_type == "application/json" and any(
        fault["loc"][0] == "form" for fault in error.errors
    ):
        return _error_response(
            request, "This route takes multipart form fields, not JSON. With curl, use -F.", 400
        )
    if any(fault["loc"] == ("body", "fields") for fault in error.errors):
        return _error_response(request, 'This route takes a JSON object, such as {"reason": "..."}.', 400)
    return _error_response(request, describe_errors(error.errors), 400)


@api.exception_handler(MultiPartParserError)
@api.exception_handler(SuspiciousOperation)
def handle_unreadable_request(request: HttpRequest, error: Exception) -> HttpResponse:
    return _error_response(request, f"The request cannot be read: {error}", 400)


def routes(request: HttpRequest) -> HttpResponse:
    """Show a plain list of the routes, because the interactive documentation needs JavaScript."""
    paths = api.get_openapi_schema()["paths"]
    all_routes = [
        (method.upper(), route, operation)
        for route, operations in paths.items()
        for method, operation in operations.items()
    ]
    return render(request, "api/routes.html", {"routes": all_routes})


urlpatterns = [path("routes", routes, name="routes"), path("", api.urls)]
