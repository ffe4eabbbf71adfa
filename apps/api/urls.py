from django.core.exceptions import SuspiciousOperation
from django.http import Http404, HttpRequest, HttpResponse
from django.http.multipartparser import MultiPartParserError
from django.urls import path
from django.utils import timezone
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, ValidationError

import paribus
from apps.api import boards, comparison, items, provenance, submissions
from apps.boards.addresses import describe_faults
from apps.submissions.quota import QuotaSpent
from paribus.errors import Refusal

api = NinjaAPI(title="Paribus", version=paribus.__version__, urls_namespace="api")
for module in (submissions, boards, comparison, items, provenance):
    api.add_router("", module.router)


def _refuse(request: HttpRequest, cause: str, status: int) -> HttpResponse:
    return api.create_response(request, {"detail": cause}, status=status)


@api.exception_handler(Refusal)
def refused(request: HttpRequest, error: Refusal) -> HttpResponse:
    return _refuse(request, str(error), 404 if isinstance(error, Http404) else 400)


@api.exception_handler(QuotaSpent)
def quota_spent(request: HttpRequest, error: QuotaSpent) -> HttpResponse:
    response = _refuse(request, str(error), 429)
    response["Retry-After"] = int((error.quota.resets_at - timezone.now()).total_seconds()) + 1
    return response


@api.exception_handler(AuthenticationError)
def no_token(request: HttpRequest, error: AuthenticationError) -> HttpResponse:
    response = _refuse(request, "This needs an API token: send the header Authorization: Bearer TOKEN.", 401)
    response["WWW-Authenticate"] = "Bearer"
    return response


@api.exception_handler(ValidationError)
def malformed(request: HttpRequest, error: ValidationError) -> HttpResponse:
    if request.content_type == "application/json" and any(each["loc"][0] == "form" for each in error.errors):
        return _refuse(request, "This route takes multipart form fields, not JSON. With curl, use -F.", 400)
    return _refuse(request, describe_faults(error.errors), 400)


@api.exception_handler(MultiPartParserError)
@api.exception_handler(SuspiciousOperation)
def unreadable(request: HttpRequest, error: Exception) -> HttpResponse:
    return _refuse(request, f"The request cannot be read: {error}", 400)


urlpatterns = [path("", api.urls)]
