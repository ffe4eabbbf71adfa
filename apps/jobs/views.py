from django.contrib.auth.decorators import login_required, permission_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from apps.jobs.overview import overview


@login_required
@permission_required("jobs.view_job", raise_exception=True)
def status(request: HttpRequest) -> HttpResponse:
    template = "jobs/_status.html" if "HX-Request" in request.headers else "jobs/status.html"
    return render(request, template, {"overview": overview()})
