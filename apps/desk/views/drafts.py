"""The pages on which a maintainer uploads a revision, reads its dry run, and publishes or discards it."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from apps.accounts.access import Forbidden
from apps.accounts.views import signed_in_user
from apps.benchmarks.models import Benchmark, Revision
from apps.boards.compare.revisions import changed_items
from apps.boards.params import PageParams, parse_params
from apps.desk.drafts.creating import draft_from_archive
from apps.desk.drafts.services import (
    benchmark_with_slug,
    content_of_draft,
    discard_draft,
    find_draft,
    manifest_of_draft,
    publish_draft,
)
from apps.desk.dry_run import PublicationPlan, plan_publication, plan_settings
from apps.desk.forms import ArchiveForm
from apps.desk.models import Draft
from apps.desk.paged_lists import paged_list
from apps.desk.publishing import PublishedRevision
from apps.desk.spreadsheets.uploads import unfinished_uploads
from apps.desk.views.pages import form_page, live_page
from apps.jobs.queue_position import progress_of
from apps.suites.models import Suite
from apps.web.forms import post_data, submit_form
from apps.web.htmx import is_htmx
from apps.web.pagination import page_of
from paribus.benchmark.dataset import Dataset
from paribus.benchmark.gold_checks import group_gold_warnings
from paribus.benchmark.manifest import Manifest
from paribus.errors import counted, quoted_list
from paribus.metrics.registry import ranking_metric


@login_required
def desk_index(request: HttpRequest) -> HttpResponse:
    """List the benchmarks that the user maintains, and take the archive of a new revision."""
    user = signed_in_user(request)
    if not user.maintains_any_benchmark:
        raise Forbidden("The desk is for maintainers.")
    form = ArchiveForm(post_data(request), request.FILES or None)
    draft = submit_form(
        form, lambda fields: draft_from_archive(user, fields["archive"], fields["manifest"] or None)
    )
    if draft:
        return redirect(draft)
    benchmarks = Benchmark.objects.all() if user.is_maintainer else user.maintained.all()
    return form_page(
        request,
        "desks",
        None,
        form,
        benchmarks=benchmarks.order_by("title"),
        suites=Suite.objects.order_by("title") if user.is_maintainer else [],
        uploads=unfinished_uploads(user),
    )


@login_required
def draft_page(request: HttpRequest, number: int) -> HttpResponse:
    """Show a draft's dry run and the check of its gold. A POST publishes or discards the draft."""
    user = signed_in_user(request)
    draft = find_draft(user, number)
    # The form has no fields. It is there to carry a refusal.
    form = forms.Form(post_data(request))
    if "discard" in request.POST:
        submit_form(form, lambda _: discard_draft(user, draft))
        if not form.errors:
            return redirect(draft)
    elif not draft.published_as:
        published = submit_form(form, lambda _: publish_draft(user, draft, request.POST.get("previewed")))
        if published:
            messages.info(request, _published_message(published))
            return redirect(published.move or draft)
    context = {
        "draft": draft,
        "form": form,
        "running": draft.job.unfinished,
        "progress": progress_of(draft.job),
        "progress_label": "Checking gold",
    }
    if not is_htmx(request):
        context |= _dry_run_context(request, draft)
    return live_page(request, "draft", context)


def _published_message(published: PublishedRevision) -> str:
    message = f"The revision {published.revision} is on the site."
    if published.evaluations_queued:
        message += f" Scoring has begun for {counted(published.evaluations_queued, 'earlier submission')}."
    return message


def _content_context(
    request: HttpRequest, draft: Draft, content: Dataset, manifest: Manifest
) -> dict[str, Any]:
    """Return what the page shows about the draft itself: some of its items, and the warnings on its gold."""
    # A misreading that the first rows hide, such as a row of totals, shows in the middle or at the end.
    sample_indexes = sorted({0, len(content.items) // 2, len(content.items) - 1})
    warnings_by_position = dict(draft.items.values_list("position", "findings"))
    return {
        "content": content,
        "manifest": manifest,
        "name": manifest.title if draft.starts_benchmark else draft.label,
        "metric": ranking_metric(draft.protocol.rules),
        "samples": [content.items[index] for index in sample_indexes],
        "warning_groups": [
            (group.title, paged_list(request, f"finding-{group.name}", group.item_details))
            for group in group_gold_warnings(content.items, warnings_by_position)
        ],
    }


def _dry_run_context(request: HttpRequest, draft: Draft) -> dict[str, Any]:
    content = content_of_draft(draft)
    manifest = manifest_of_draft(draft)
    context = _content_context(request, draft, content, manifest)
    if draft.starts_benchmark and not draft.published_as:
        return context | {"slug_taken_by": benchmark_with_slug(draft.slug)}
    plan = plan_publication(draft.slug, content, draft.released)
    revisions = Revision.objects.filter(benchmark__slug=draft.slug)
    item_changes = changed_items(plan.difference, draft.protocol.item_format, with_gold=True) if plan else []
    return context | {
        "benchmark": Benchmark.objects.filter(slug=draft.slug).first(),
        "plan": plan,
        "plan_notes": _notes_of(plan) if plan else [],
        "settings_plan": plan_settings(manifest, content, draft.protocol.rules),
        "existing_revision": revisions.filter(label=draft.label).first(),
        "later_revision": revisions.filter(released__gt=draft.released).last(),
        "page": page_of(item_changes, parse_params(PageParams, request.GET).page or 1),
    }


def _notes_of(plan: PublicationPlan) -> list[str]:
    """Return the plan's notes, with one on changed tags and groups, which the page's counts leave out."""
    retagged_ids = [item.id for item in plan.difference.retagged]
    if not retagged_ids:
        return plan.notes
    note = (
        f"Items with other tags or in another group: {len(retagged_ids):,} ({quoted_list(retagged_ids, 20)})."
    )
    return [*plan.notes, note]
