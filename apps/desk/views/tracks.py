"""The Settings pages that list a benchmark's tracks, and add, edit, reorder or remove one."""

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from apps.benchmarks.access import maintainer_and_benchmark
from apps.benchmarks.queries import find_track
from apps.desk.settings.forms import TrackForm
from apps.desk.settings.services import make_default_track, replace_track
from apps.desk.views.pages import form_page
from apps.web.forms import post_data, submit_form
from paribus.benchmark.tracks import TrackDefinition


@login_required
def edit_tracks(request: HttpRequest, slug: str) -> HttpResponse:
    """List the tracks. A button posts the name of a track, as `remove` or as `first`."""
    user, benchmark = maintainer_and_benchmark(request.user, slug)
    # The form has no fields. It is there to carry a refusal.
    form = forms.Form(post_data(request))
    if name := request.POST.get("remove"):
        submit_form(form, lambda _: replace_track(user, benchmark, name, None))
    elif name := request.POST.get("first"):
        submit_form(form, lambda _: make_default_track(user, benchmark, name))
    if form.is_valid():
        return redirect("tracks", slug)
    return form_page(request, "tracks", benchmark, form, tracks=benchmark.tracks.all())


@login_required
def edit_track(request: HttpRequest, slug: str) -> HttpResponse:
    """Edit the track that the query string names, or add one if it names none."""
    user, benchmark = maintainer_and_benchmark(request.user, slug)
    name = request.GET.get("name") or None
    track = find_track(benchmark, name).definition if name else TrackDefinition("", "", {})
    form = TrackForm(track, post_data(request))
    submit_form(form, lambda _: replace_track(user, benchmark, name, form.edited_track()))
    if form.is_valid():
        messages.info(request, "Saved.")
        return redirect("tracks", slug)
    return form_page(request, "track", benchmark, form, track=track)
