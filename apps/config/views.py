"""The two views that belong to no app: the health check and the 404 page."""

from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, HttpResponsePermanentRedirect, JsonResponse
from django.shortcuts import render
from django.urls import is_valid_path
from django.utils.encoding import escape_uri_path, iri_to_uri
from django.utils.http import escape_leading_slashes


def health(request: HttpRequest) -> HttpResponse:
    """Report whether the database can be reached, which is all that serving and accepting uploads need."""
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        return JsonResponse({"detail": "The database cannot be reached."}, status=503)
    return JsonResponse({"status": "ok"})


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Respond with 404 and the exception's message, as JSON for the API and as a page otherwise.

    An address that is wrong only in its trailing slash is redirected instead.
    """
    if url := _url_without_trailing_slash(request):
        return HttpResponsePermanentRedirect(url, preserve_request=True)
    message = exception.args[0] if exception.args else None
    # When no route matches, Django passes a dictionary instead of a message.
    cause = message if isinstance(message, str) else "There is nothing at this address."
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": cause}, status=404)
    return render(request, "404.html", {"cause": cause}, status=404)


def _url_without_trailing_slash(request: HttpRequest) -> str | None:
    """Return the request's URL without its trailing slash, if only that form of it has a route."""
    if is_valid_path(request.path_info) or not is_valid_path(request.path_info.rstrip("/")):
        return None
    path = escape_leading_slashes(escape_uri_path(request.path.rstrip("/")))
    query = iri_to_uri(request.META.get("QUERY_STRING", ""))
    return f"{path}?{query}" if query else path
