"""The Settings pages for a benchmark's limits, gold, schedule and maintainers, and for its front page."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from apps.accounts.models import User
from apps.benchmarks.access import maintainer_and_benchmark
from apps.benchmarks.models import Benchmark
from apps.desk.settings.changes import interval_minutes
from apps.desk.settings.forms import BenchmarkSettingsForm, FrontPageForm
from apps.desk.settings.services import (
    change_settings,
    edit_front_page,
    set_interval,
    set_maintainer,
    set_variant,
)
from apps.desk.views.pages import form_page
from apps.web.forms import post_data, submit_form
from paribus.errors import field_refusal

# The form's fields that are stored directly on the benchmark, with the name of each there.
_SETTING_OF_FIELD = {
    "quota": "submissions_per_day",
    "attempts": "attempts_per_system",
    "hidden": "hidden_gold",
}


@login_required
def edit_policies(request: HttpRequest, slug: str) -> HttpResponse:
    user, benchmark = maintainer_and_benchmark(request.user, slug)
    maintainer_names = sorted(maintainer.username for maintainer in benchmark.maintainers.all())
    stored = {field: getattr(benchmark, name) for field, name in _SETTING_OF_FIELD.items()}
    stored |= {
        "minutes": interval_minutes(benchmark),
        "maintainers": ", ".join(maintainer_names),
        "variant_of": benchmark.variant_of,
    }
    form = BenchmarkSettingsForm(post_data(request), stored)
    if not benchmark.hidden_gold:
        del form.fields["reveal"]
    submit_form(form, lambda edits: _save_edits(user, benchmark, edits, maintainer_names))
    if form.is_valid():
        messages.info(request, "Saved.")
        still_maintains = user.is_maintainer or benchmark.maintainers.contains(user)
        return redirect("desk" if still_maintains else "benchmark", slug)
    return form_page(request, "settings", benchmark, form)


@login_required
def front_page(request: HttpRequest, slug: str) -> HttpResponse:
    user, benchmark = maintainer_and_benchmark(request.user, slug)
    form = FrontPageForm(benchmark, post_data(request))
    submit_form(form, lambda edits: edit_front_page(user, benchmark, edits))
    if form.is_valid():
        messages.info(request, "Saved. This is what readers see.")
        return redirect("about", slug)
    return form_page(request, "settings", benchmark, form)


@transaction.atomic
def _save_edits(user: User, benchmark: Benchmark, edits: dict[str, Any], maintainer_names: list[str]) -> None:
    """Save the fields that the user edited, which are the only settings in `edits`."""
    if edits.get("hidden") is False and benchmark.hidden_gold and not edits["reveal"]:
        raise field_refusal("reveal", "Gold that has been public cannot be unseen. Tick this to confirm.")
    if "minutes" in edits:
        set_interval(user, benchmark, edits["minutes"])
    settings = {name: edits[field] for field, name in _SETTING_OF_FIELD.items() if field in edits}
    change_settings(user, benchmark, **settings)
    if "variant_of" in edits:
        set_variant(user, benchmark, edits["variant_of"])
    if "maintainers" in edits:
        wanted = {name.casefold(): name for name in edits["maintainers"].replace(",", " ").split()}
        for name in (*wanted.values(), *maintainer_names):
            set_maintainer(user, benchmark, name, maintains=name.casefold() in wanted)
