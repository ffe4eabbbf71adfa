"""The pages on which a maintainer tries other gold for a defect, then confirms it or drafts a correction."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST

from apps.benchmarks.access import require_maintainer
from apps.benchmarks.queries import find_revision
from apps.boards.params import PageParams, parse_params
from apps.defects.models import Defect
from apps.defects.queries import find_defect
from apps.defects.services import review
from apps.desk.drafts.creating import draft_from_trials
from apps.desk.forms import CorrectedRevisionForm, TrialForm
from apps.desk.models import Draft, Trial
from apps.desk.trials import begin_trial, changed_results, count_verdict_changes, find_trial, run_record
from apps.desk.views.pages import form_page, live_page
from apps.jobs.queue_position import progress_of
from apps.web.forms import post_data, submit_form
from apps.web.pagination import page_of
from paribus.errors import Refusal
from paribus.metrics.registry import ranking_metric


@login_required
def try_gold(request: HttpRequest, number: int) -> HttpResponse:
    """Take a proposed gold for an item of defect `number`, and start its trial."""
    defect = find_defect(request.user, number)
    benchmark = defect.benchmark
    user = require_maintainer(request.user, benchmark)
    initial = {"gold": defect.proposed_gold, "revision": find_revision(benchmark, None).label}
    form = TrialForm(defect, post_data(request), initial=initial)

    def start(fields: dict[str, Any]) -> Trial:
        revision = find_revision(benchmark, fields["revision"])
        return begin_trial(user, defect, revision, fields["name"], fields["gold"])

    if trial := submit_form(form, start):
        return redirect(trial)
    lead = (
        "Gold is the benchmark's own answer to an item. Type a better one, and see which systems' "
        "answers would get another verdict. No score changes."
    )
    return form_page(
        request,
        "form",
        benchmark,
        form,
        title=f"Try other gold for defect {number}",
        button="Try it",
        lead=lead,
    )


@login_required
def trial_page(request: HttpRequest, number: int) -> HttpResponse:
    """Show a trial's results. A POST drafts a new revision with its gold."""
    trial = find_trial(number)
    revision = trial.item.revision
    user = require_maintainer(request.user, revision.benchmark)
    newest = find_revision(revision.benchmark, None)
    base_by_label = {base.label: base for base in (newest, revision)}
    other_trials = _other_corrections(trial)
    other_choices = [
        (key, f"Item {other.item.name}, by trial {other.pk}: {other.defect}")
        for key, other in other_trials.items()
    ]
    initial = {"released": max(timezone.now().date(), newest.released)}
    form = CorrectedRevisionForm(list(base_by_label), other_choices, post_data(request), initial=initial)
    # A form that was sent keeps the field, so that a choice which has since gone is refused and not ignored.
    if not other_choices and "others" not in request.POST:
        del form.fields["others"]

    def create_draft(fields: dict[str, Any]) -> Draft:
        _check_usable(trial)
        chosen = [trial, *(other_trials[key] for key in fields.get("others", ()))]
        base = base_by_label.get(fields.get("base", ""), revision)
        return draft_from_trials(user, base, chosen, fields["label"], fields["released"])

    if draft := submit_form(form, create_draft):
        return redirect(draft)
    context = {
        "benchmark": revision.benchmark,
        "trial": trial,
        "running": trial.job.unfinished,
        "progress": progress_of(trial.job),
        "progress_label": "Running the stored answers",
        "counts": count_verdict_changes(trial),
        "metric": ranking_metric(trial.protocol.rules),
        "page": page_of(changed_results(trial), parse_params(PageParams, request.GET).page or 1),
        "form": form,
    }
    return live_page(request, "trial", context)


@login_required
@require_POST
def confirm_defect(request: HttpRequest, number: int) -> HttpResponse:
    """Confirm a trial's defect as reproduced (audit level L3), with the trial as the evidence."""
    trial = find_trial(number)
    user = require_maintainer(request.user, trial.defect.benchmark)
    _check_usable(trial)
    review(
        user,
        trial.defect,
        run_record=run_record(trial),
        confirmation=Defect.Confirmation.CONFIRMED,
        level=Defect.Level.L3,
        level_inferred=False,
    )
    messages.info(request, "The defect is confirmed at L3 (reproduced), with this trial as the evidence.")
    return redirect(trial)


def _check_usable(trial: Trial) -> None:
    if not trial.usable:
        raise Refusal("This gold has not run without an error.")


def _other_corrections(trial: Trial) -> dict[str, Trial]:
    """Return, by id, the last usable trial of each other item of the revision whose defect is still open."""
    candidates = (
        Trial.objects.filter(item__revision=trial.item.revision_id, defect__fixed_in=None)
        .exclude(item=trial.item)
        .exclude(defect__confirmation=Defect.Confirmation.REJECTED)
        .select_related("job", "item", "defect")
    )
    last_by_item = {candidate.item_id: candidate for candidate in candidates if candidate.usable}
    return {str(other.pk): other for other in last_by_item.values()}
