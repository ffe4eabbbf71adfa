from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render


def health(request: HttpRequest) -> HttpResponse:
    """The site can serve, and accept uploads, as long as it has its database."""
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        return JsonResponse({"detail": "The database cannot be reached."}, status=503)
    return JsonResponse({"status": "ok"})


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    said = exception.args[0] if exception.args else None
    cause = said if isinstance(said, str) else "There is nothing at this address."
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": cause}, status=404)
    return render(request, "404.html", {"cause": cause}, status=404)
