from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from apps.accounts.models import User
from apps.benchmarks.queries import find_benchmark, find_revision, find_track
from apps.submissions.forms import UploadForm
from apps.submissions.quota import quota_of
from apps.submissions.services import submit
from paribus.errors import Refusal


@login_required
def upload(request: HttpRequest, slug: str) -> HttpResponse:
    assert isinstance(request.user, User)
    benchmark = find_benchmark(slug)
    if request.method == "POST":
        form = UploadForm(benchmark, request.POST, request.FILES)
        try:
            if form.is_valid():
                submission, existing, notes = submit(request.user, benchmark, form.upload())
                for note in notes or ["You have sent this before, so it is not scored again."] * existing:
                    messages.info(request, note)
                return redirect(submission)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
    else:
        revision = find_revision(benchmark, request.GET.get("revision"))
        track = find_track(benchmark, request.GET.get("track"))
        initial = {
            "revision": revision.label,
            "track": track.name,
            "metric": revision.protocol.rules.primary_metric,
        }
        form = UploadForm(benchmark, initial=initial)
    context = {
        "benchmark": benchmark,
        "form": form,
        "systems": request.user.systems.order_by("name"),
        "quota": quota_of(request.user, benchmark),
    }
    return render(request, "submissions/upload.html", context, status=400 if form.errors else 200)
