"""A maintainer's pages for a revalidation, which scores stored submissions again.

They start one under the same scoring rules or under new ones (a new *protocol*), and report on it.
"""

from typing import Any

from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from apps.benchmarks.access import maintainer_and_benchmark, require_maintainer
from apps.benchmarks.queries import find_revision
from apps.boards.params import PageParams, parse_params
from apps.boards.queries.snapshots import protocol_at
from apps.desk.forms import RevalidationForm
from apps.desk.judges.forms import ProtocolForm
from apps.desk.judges.services import waiting_labels
from apps.desk.paged_lists import paged_list
from apps.desk.rank_losses import RankLosses, find_rank_losses
from apps.desk.views.pages import form_page, live_page
from apps.revalidation import progress, reports, starting
from apps.revalidation.models import Revalidation
from apps.web.forms import post_data, submit_form
from apps.web.htmx import is_htmx
from apps.web.pagination import page_of
from paribus.errors import in_field
from paribus.loading.protocol import changed_protocol


@login_required
def start_revalidation(request: HttpRequest, slug: str) -> HttpResponse:
    """Show the form that chooses what to score again, and start the revalidation when it is sent."""
    user, benchmark = maintainer_and_benchmark(request.user, slug)
    form = RevalidationForm(benchmark, post_data(request), initial=request.GET.dict())

    def save(fields: dict[str, Any]) -> Revalidation:
        scope = starting.Scope(**{name: value or None for name, value in fields.items() if name != "reason"})
        return starting.revalidate(user, benchmark, scope, fields["reason"])

    if started := submit_form(form, save):
        return redirect(started)
    lead = (
        "This scores the chosen uploads again from scratch, and then shows what changed. "
        "Their old scores stay readable, and new uploads are scored first."
    )
    return form_page(request, "form", benchmark, form, title="Revalidate", button="Revalidate", lead=lead)


@login_required
def change_protocol(request: HttpRequest, slug: str) -> HttpResponse:
    """Show the form that edits a revision's protocol, and start scoring under the edited one.

    A switch that would cost entries their ranks starts only once that has been confirmed.
    """
    user, benchmark = maintainer_and_benchmark(request.user, slug)
    revision = find_revision(benchmark, request.GET.get("revision"))
    form = ProtocolForm(revision.protocol.rules, post_data(request))

    def save(fields: dict[str, Any]) -> Revalidation | RankLosses:
        settings = form.chosen_settings()
        switch = not fields["beside"]
        with in_field("settings"):
            rules = changed_protocol(revision.protocol.rules, settings)
            losses = find_rank_losses(revision, rules) if switch else None
            if losses and request.POST.get("confirmed") != losses.digest:
                return losses
            with transaction.atomic():
                protocol = starting.protocol_from(revision, settings)
                return starting.start_protocol_move(user, revision, protocol, fields["reason"], switch=switch)

    outcome = submit_form(form, save)
    if isinstance(outcome, Revalidation):
        return redirect(outcome)
    lead = (
        "The scoring rules, or protocol, say how an answer is checked and which metric ranks. "
        "Every upload is scored under the new rules first. Unless you keep the current ones, "
        "the boards then switch all at once. The old boards stay readable."
    )
    return form_page(
        request,
        "protocol",
        benchmark,
        form,
        title=f"Change the scoring rules of {revision}",
        losses=outcome,
        lead=lead,
    )


@login_required
def revalidation_page(request: HttpRequest, number: int) -> HttpResponse:
    """Show a revalidation's progress, or its results once it has ended. A POST cancels it."""
    revalidation = reports.find_revalidation(number)
    user = require_maintainer(request.user, revalidation.benchmark)
    if request.method == "POST":
        progress.cancel(user, revalidation)
        return redirect(revalidation)
    counts = reports.measure_progress(revalidation)
    running = revalidation.state == Revalidation.State.RUNNING
    context = {
        "benchmark": revalidation.benchmark,
        "revalidation": revalidation,
        "running": running,
        "counts": counts,
        # The template goes on with ": 40 of 100".
        "progress_label": f"{counts.scored:,} of {counts.total:,} scored. Items",
        "progress": {"done": counts.items_done, "total": counts.items_total, "note": counts.note},
    }
    if revalidation.protocol:
        # Only a change of protocol names one. It covers one revision, and so has one gold run.
        former_protocol = protocol_at(revalidation.gold_runs.get().revision, revalidation.created_at)
        context["protocol_changes"] = revalidation.protocol.rules.changes_from(former_protocol.rules)
        context["former_protocol"] = former_protocol
    if running and not is_htmx(request):
        context["waiting_labels"] = waiting_labels(revalidation.benchmark)
    if not running:
        page = page_of(
            reports.changed_rescorings(revalidation), parse_params(PageParams, request.GET).page or 1
        )
        context |= {
            "page": page,
            "changes": [
                (change, paged_list(request, f"verdicts-{change.rescoring.pk}", change.verdicts))
                for change in reports.score_changes(list(page))
            ],
            "boards": reports.rank_changes(revalidation),
        }
    return live_page(request, "revalidation", context)
