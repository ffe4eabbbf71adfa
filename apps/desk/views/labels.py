"""The pages that preview and store a table of judgments, list a judge's labels, and correct one."""

import secrets
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from msgspec import to_builtins

from apps.benchmarks.access import maintainer_and_benchmark
from apps.benchmarks.models import Revision, StoredProtocol
from apps.boards.params import PageParams, parse_params
from apps.desk.judges.forms import LabelCorrectionForm, StoreTableForm
from apps.desk.judges.labelling import LabelChange, TablePreview, correct_labels, preview_table, store_labels
from apps.desk.judges.services import answers_for, search_labelled
from apps.desk.paged_lists import paged_list
from apps.desk.views.judge_params import chosen_judge, judge_query, judge_url
from apps.desk.views.pages import form_page
from apps.submissions.uploads import UploadedFile
from apps.web.errors import NotFound
from apps.web.forms import post_data, submit_form
from apps.web.pagination import page_of
from paribus.errors import in_field
from paribus.kinds.judged.table import JudgmentRow, UnmatchedRow
from paribus.scoring.judgments import Judgment

# A browser cannot send the file a second time, so its preview waits in the session to be confirmed.
_SESSION_KEY = "previewed_judgments"


def start_preview(
    request: HttpRequest, revision: Revision, protocol: StoredProtocol, file: UploadedFile
) -> HttpResponse:
    """Read a table, save its preview in the session, and redirect to the page that shows the preview."""
    preview = preview_table(revision, protocol, file)
    request.session[_SESSION_KEY] = {
        "token": secrets.token_hex(8),
        "judge": [revision.pk, protocol.hash],
        "file_name": file.plain_name,
        "preview": to_builtins(preview),
    }
    return redirect(judge_url(revision, protocol, "store_judgments"))


def _preview_from_session(saved: dict[str, Any]) -> TablePreview:
    """Rebuild a preview from the JSON that the session made of it."""
    rebuilt: dict[str, Any] = {
        "new": {key: Judgment(**fields) for key, fields in saved["new"].items()},
        "differing": [(JudgmentRow(*row), LabelChange(**fields)) for row, fields in saved["differing"]],
        "unmatched": [UnmatchedRow(JudgmentRow(*row), cause) for row, cause in saved["unmatched"]],
        "unused": [JudgmentRow(*row) for row in saved["unused"]],
    }
    return TablePreview(**saved | rebuilt)


@login_required
def confirm_table(request: HttpRequest, slug: str) -> HttpResponse:
    """Show the preview that the session holds. A POST stores or discards its table."""
    user, benchmark = maintainer_and_benchmark(request.user, slug)
    revision, protocol = chosen_judge(request, benchmark)
    saved = request.session.get(_SESSION_KEY)
    if (
        not saved
        or saved["judge"] != [revision.pk, protocol.hash]
        or request.POST.get("preview", saved["token"]) != saved["token"]
    ):
        messages.info(request, "That preview has been used or replaced, so nothing was stored this time.")
        return redirect(judge_url(revision, protocol))
    if "discard" in request.POST:
        del request.session[_SESSION_KEY]
        messages.info(request, "The table was discarded, and nothing was stored.")
        return redirect(judge_url(revision, protocol))
    preview = _preview_from_session(saved["preview"])
    form = StoreTableForm(post_data(request), initial={"preview": saved["token"]})

    def save(fields: dict[str, Any]) -> str:
        corrections = preview.corrections if fields["correct"] else []
        return store_labels(user, revision, protocol, preview.new, corrections, fields["reason"])

    if outcome := submit_form(form, save):
        messages.info(request, outcome)
        del request.session[_SESSION_KEY]
        return redirect(judge_url(revision, protocol))
    context = {
        "revision": revision,
        "protocol": protocol,
        "file_name": saved["file_name"],
        "preview": preview,
        "unlabelled": paged_list(request, "unlabelled", preview.unlabelled_places),
        # An unused row has no cause, since it is stored all the same.
        "unmatched": paged_list(
            request, "unmatched", [*preview.unmatched, *((row, "") for row in preview.unused)]
        ),
        "differing": paged_list(request, "differing", preview.differing),
    }
    return form_page(request, "judgments_preview", benchmark, form, **context)


@login_required
def list_labels(request: HttpRequest, slug: str) -> HttpResponse:
    _, benchmark = maintainer_and_benchmark(request.user, slug)
    revision, protocol = chosen_judge(request, benchmark)
    query = request.GET.get("q", "")
    matches = search_labelled(answers_for(revision, protocol), query)
    context = {
        "benchmark": benchmark,
        "revision": revision,
        "protocol": protocol,
        "judge_query": judge_query(revision, protocol),
        "query": query,
        "page": page_of(matches, parse_params(PageParams, request.GET).page or 1),
    }
    return render(request, "desk/labels.html", context)


@login_required
def correct_label(request: HttpRequest, slug: str) -> HttpResponse:
    user, benchmark = maintainer_and_benchmark(request.user, slug)
    revision, protocol = chosen_judge(request, benchmark)
    key = request.GET.get("answer", "")
    answer = answers_for(revision, protocol).get(key)
    if answer is None or answer.judgment is None:
        raise NotFound(f"The judge {protocol} has labelled no such answer on {revision}.")
    form = LabelCorrectionForm(protocol, answer.judgment.labels, post_data(request))

    def save(fields: dict[str, Any]) -> str:
        correction = LabelChange(key, answer.item.id, form.labels("before"), form.labels("after"))
        with in_field(form.visible_fields()[0].name):
            return correct_labels(user, benchmark, protocol, [correction], fields["reason"])

    if outcome := submit_form(form, save):
        messages.info(request, outcome)
        return redirect(judge_url(revision, protocol, "labels"))
    return form_page(request, "correct_label", benchmark, form, protocol=protocol, answer=answer)
