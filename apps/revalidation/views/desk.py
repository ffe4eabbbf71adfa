"""The desk itself, and a benchmark's policies and exclusions."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from apps.benchmarks.access import desk_of, log_of
from apps.benchmarks.folders import as_download, folder_of
from apps.benchmarks.forms import attempt, posted
from apps.benchmarks.queries import find_revision, interval_of
from apps.benchmarks.validity import lapse_of
from apps.defects.models import Defect
from apps.jobs.models import Job
from apps.jobs.queries import live_workers
from apps.revalidation import exclusions, policies
from apps.revalidation.forms import ExclusionForm, PoliciesForm, ReasonForm
from apps.revalidation.models import Draft
from apps.revalidation.views.pages import form_page
from apps.submissions.queries import shown_evaluations
from paribus.errors import Refusal


@login_required
def desk(request: HttpRequest, slug: str) -> HttpResponse:
    user, benchmark = desk_of(request.user, slug)
    waiting = Count("evaluations", filter=Q(evaluations__job__state__in=Job.UNFINISHED))
    runtimes = {each for own in live_workers().values_list("runtimes", flat=True) for each in own}
    revisions = (
        benchmark.revisions.select_related("protocol").annotate(waiting=waiting).order_by("-released", "-id")
    )
    context = {
        "benchmark": benchmark,
        "revisions": [
            (
                each,
                lapse_of(each),
                shown_evaluations(each).count(),
                runtimes and each.protocol.rules.runtime not in runtimes,
            )
            for each in revisions
        ],
        "drafts": Draft.objects.filter(slug=slug, published_as=None).defer("listings").order_by("-id")[:5],
        "revalidations": benchmark.revalidations.select_related("actor").order_by("-id")[:10],
        "exclusions": benchmark.exclusions.filter(until=None).select_related("system__owner"),
        "unreviewed": benchmark.defects.filter(
            confirmation=Defect.Confirmation.UNCONFIRMED, duplicate_of=None
        ).count(),
        "minutes": (interval := interval_of(benchmark.pk)) and int(interval.total_seconds() / 60),
        "entries": log_of(user, benchmark)[:5],
    }
    return render(request, "desk/desk.html", context)


@login_required
def download(request: HttpRequest, slug: str) -> HttpResponseBase:
    _, benchmark = desk_of(request.user, slug)
    revision = find_revision(benchmark, request.GET.get("revision"))
    return as_download(folder_of(revision, revision.protocol, "revision"), f"{slug} {revision}")


@login_required
def edit_policies(request: HttpRequest, slug: str) -> HttpResponse:
    user, benchmark = desk_of(request.user, slug)
    interval, names = interval_of(benchmark.pk), sorted(each.username for each in benchmark.maintainers.all())
    initial = {"minutes": interval and int(interval.total_seconds() / 60), "hidden": benchmark.hidden_gold}
    form = PoliciesForm(
        posted(request),
        initial=initial | {"quota": benchmark.submissions_per_day, "maintainers": ", ".join(names)},
    )

    @transaction.atomic
    def save(fields: dict[str, Any]) -> bool:
        wanted = {name.casefold(): name for name in fields["maintainers"].replace(",", " ").split()}
        policies.set_interval(user, benchmark, fields["minutes"])
        policies.set_access(user, benchmark, fields["quota"], hidden=fields["hidden"])
        for name in (*wanted.values(), *names):
            policies.set_maintainer(user, benchmark, name, maintains=name.casefold() in wanted)
        return True

    if attempt(form, save):
        messages.info(request, "Saved.")
        return redirect(
            "desk" if user.is_maintainer or benchmark.maintainers.contains(user) else "benchmark", slug
        )
    return form_page(
        request, "form", benchmark, form, title="Interval, quota, gold and maintainers", button="Save"
    )


@login_required
def exclude(request: HttpRequest, slug: str) -> HttpResponse:
    user, benchmark = desk_of(request.user, slug)
    form = ExclusionForm(posted(request), initial=request.GET.dict())

    def save(fields: dict[str, Any]) -> object:
        if bool(fields["submission"]) == bool(fields["name"]):
            raise Refusal("Give either a submission's number, or the name of a system that could not be run.")
        if fields["name"]:
            return exclusions.exclude_unrun(user, benchmark, fields["name"], fields["reason"])
        return exclusions.exclude(
            user, benchmark, fields["submission"], fields["reason"], whole_system=fields["whole_system"]
        )

    if made := attempt(form, save):
        messages.info(request, f"Excluded {made}.")
        return redirect("desk", slug)
    lead = (
        "What is excluded stays listed, with your reason and no rank. "
        "If a system has another submission that ranks, its row shows that one."
    )
    return form_page(request, "form", benchmark, form, title="Exclude", button="Exclude", lead=lead)


@login_required
def lift(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    (user, benchmark), form = desk_of(request.user, slug), ReasonForm(posted(request))
    if lifted := attempt(form, lambda fields: exclusions.lift(user, benchmark, number, fields["reason"])):
        messages.info(request, f"Lifted the exclusion of {lifted}.")
        return redirect("desk", slug)
    title = f"Lift the exclusion of {benchmark.exclusions.filter(pk=number).first() or 'nothing'}"
    return form_page(request, "form", benchmark, form, title=title, button="Lift it")
