"""The site's middleware: request logs, security headers, early refusals, and responses for errors."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress

from allauth.socialaccount.models import SocialApp
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.cache import patch_vary_headers
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme

from apps.accounts.access import Forbidden
from apps.benchmarks.storage import discard_new_files, tracking_new_files
from apps.jobs.chunk_worker import DATABASE_ERRORS
from apps.submissions.uploads import upload_limit
from apps.web.disk_space import FULL_DISK, is_full_disk
from apps.web.sqlite import truncate_write_ahead_log
from paribus.errors import Refusal, ServiceUnavailable

logger = logging.getLogger(__name__)
View = Callable[[HttpRequest], HttpResponse]

_FORM_FIELDS_BYTES = 2**16
# plotly.js writes a style element, so styles alone may be inline.
_CONTENT_SECURITY_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; object-src 'none'; "
    "base-uri 'none'; form-action 'self' https://github.com; frame-ancestors 'none'"
)


def log_requests(view: View) -> View:
    """Log each request by its route pattern, since a URL can hold an invitation or a password reset key."""

    def middleware(request: HttpRequest) -> HttpResponse:
        start = time.monotonic()
        response = view(request)
        route = request.resolver_match.route if request.resolver_match else None
        if route != "healthz":
            log_fields = {
                "method": request.method,
                "route": route,
                "status": response.status_code,
                "seconds": round(time.monotonic() - start, 4),
            }
            logger.info("%(method)s %(route)s %(status)s in %(seconds)s s", log_fields, extra=log_fields)
        return response

    return middleware


def answer_probes_on_any_host(view: View) -> View:
    """Let a monitor reach the site by a container's name or an IP address, for the two routes that it reads.

    The name that it used is replaced, and so cannot get into a link.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path in ("/healthz", "/metrics"):
            request.META["HTTP_HOST"] = "localhost"
        return view(request)

    return middleware


def common_headers(view: View) -> View:
    """Add the Vary and Content-Security-Policy headers to every response."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = view(request)
        # One URL serves both a whole page and, to htmx, a part of it. Caches must keep the two apart.
        patch_vary_headers(response, ["HX-Request"])
        response.setdefault("Content-Security-Policy", _CONTENT_SECURITY_POLICY)
        return response

    return middleware


def refuse_impossible_requests(view: View) -> View:
    """Refuse an oversized body before it is stored, and a NUL in a URL before it reaches PostgreSQL."""

    def middleware(request: HttpRequest) -> HttpResponse:
        length = request.headers.get("Content-Length", "")
        try:
            upload_limit().check(int(length) - _FORM_FIELDS_BYTES if length.isdecimal() else 0)
        except Refusal as refusal:
            return _error_response(request, f"Refused: {refusal}", 413)
        if "\0" in request.path or any("\0" in value for value in request.GET.dict().values()):
            return _error_response(request, "The address holds a NUL character.", 400)
        return view(request)

    return middleware


class CleanUpFailedRequests:
    """Gives back the disk space that a refused or failed request took."""

    def __init__(self, view: View) -> None:
        self._view = view

    def __call__(self, request: HttpRequest) -> HttpResponse:
        with tracking_new_files() as new_files:
            response = self._view(request)
        if new_files and response.status_code >= 400:
            try:
                discard_new_files(new_files)
            except (ServiceUnavailable, *DATABASE_ERRORS) as error:
                logger.warning("A failed request's file is left to be collected: %s", error)
        if response.status_code == 503 and request.method == "POST":
            _discard_body(request)
            # SQLite's log keeps the space of a transaction that ran out of room.
            with suppress(*DATABASE_ERRORS):
                truncate_write_ahead_log()
        return response

    def process_view(self, request: HttpRequest, *view_and_arguments: object) -> HttpResponse | None:
        """Receive a form's files now. In the CSRF check, a full temporary folder would give status 500."""
        if request.content_type != "multipart/form-data" or request.path.startswith("/api/"):
            return None
        try:
            request.POST.keys()
        except OSError as error:
            if is_full_disk(error):
                return _unavailable(request, error, f"{FULL_DISK}.")
            raise
        return None


def _discard_body(request: HttpRequest) -> None:
    """Delete a half-received file and read past the rest, since a client that is cut off sees no reply."""
    for handler in request.upload_handlers:
        with suppress(OSError):
            handler.upload_interrupted()
    with suppress(OSError):
        while request.read(2**20):
            pass


class ShowRefusals(MiddlewareMixin):
    """Turns refusals and outages into an error page, or into a JSON error for the API."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if response.status_code == 405 and request.path.startswith("/api/"):
            refusal = _error_response(
                request, f"This route takes {response['Allow']}, not {request.method}.", 405
            )
            refusal["Allow"] = response["Allow"]
            return refusal
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, Refusal) and not isinstance(error, Http404):
            if isinstance(error, Forbidden):
                return _error_response(request, error.cause, 403)
            if page_url := _referring_page(request):
                # A form with fields shows its own refusals. A lone button's are shown on its page.
                messages.error(request, error.cause)
                return redirect(page_url)
            return _error_response(request, error.cause, 400)
        if isinstance(error, SocialApp.DoesNotExist):
            return _error_response(request, "This site has no GitHub sign-in.", 404)
        if isinstance(error, ServiceUnavailable):
            return _unavailable(request, error, str(error))
        if is_full_disk(error):
            return _unavailable(request, error, f"{FULL_DISK}.")
        if isinstance(error, DATABASE_ERRORS):
            return _unavailable(request, error, "The database cannot be reached.")
        return None


def _unavailable(request: HttpRequest, error: Exception, cause: str) -> HttpResponse:
    route = request.resolver_match.route if request.resolver_match else None
    logger.warning("%s %s: %s", request.method, route, error)
    return _error_response(
        request, f"{cause} Try again shortly: an upload that is sent twice counts once.", 503
    )


def _referring_page(request: HttpRequest) -> str | None:
    """Return the URL of the page on this site from which a form was posted, if there is one."""
    url = request.headers.get("Referer", "")
    is_on_site = url_has_allowed_host_and_scheme(url, request.get_host(), require_https=request.is_secure())
    if request.method != "POST" or request.path.startswith("/api/"):
        return None
    return url if is_on_site and "://" in url else None


def _error_response(request: HttpRequest, cause: str, status: int) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": cause}, status=status)
    # Without the request, the page does not look up its user, and so needs no database.
    return render(None if status == 503 else request, "400.html", {"cause": cause}, status=status)
