"""The pages on which a maintainer labels and audits a judge's answers, downloads them, or adds a judge."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header

from apps.accounts.models import User
from apps.benchmarks.access import maintainer_and_benchmark
from apps.benchmarks.models import JudgmentAudit, Revision, StoredProtocol
from apps.boards.compare.protocols import audit_agreement, protocol_names
from apps.desk.judges.failures import failed_answers
from apps.desk.judges.forms import AnswerLabelsForm, FamilyForm, JudgmentsForm, NewJudgeForm
from apps.desk.judges.labelling import store_labels
from apps.desk.judges.services import (
    SAMPLE_SIZE,
    answers_for,
    audit_sample,
    declare_family,
    family_choices,
    judge_of,
    store_audit,
)
from apps.desk.judges.testing import latest_judge_test
from apps.desk.paged_lists import paged_list
from apps.desk.views.judge_params import chosen_judge, judge_query, judge_url
from apps.desk.views.labels import start_preview
from apps.desk.views.pages import form_page
from apps.revalidation.starting import protocol_with_judge, start_protocol_move
from apps.submissions.evaluating.judged_answers import JudgedAnswer
from apps.submissions.uploads import UploadedFile
from apps.web.forms import post_data, submit_form
from paribus.errors import Refusal, counted, in_field
from paribus.kinds.judged.table import write_table
from paribus.scoring.judgments import Judgment


@login_required
def judge_page(request: HttpRequest, slug: str) -> HttpResponse:
    """Show a judge, and handle its four forms: a table of labels, typed labels, an audit and its family."""
    user, benchmark = maintainer_and_benchmark(request.user, slug)
    revision, protocol = chosen_judge(request, benchmark)
    table_form = JudgmentsForm(_data_for(request, "table"), request.FILES or None)

    def preview(fields: dict[str, Any]) -> HttpResponse:
        upload = fields["table"]
        with in_field("table"):
            return start_preview(request, revision, protocol, UploadedFile(upload.name, upload.read()))

    if previewed := submit_form(table_form, preview):
        return previewed

    answers = answers_for(revision, protocol)
    waiting = [key for key, answer in answers.items() if answer.judgment is None]
    failed = failed_answers(benchmark, answers)
    # The answers that the model will not label come first, since scoring waits for them.
    held_back = [answer.key for answer in failed if answer.needs_label]
    labels_form = _labels_form(request, "labels", protocol, answers, dict.fromkeys([*held_back, *waiting]))
    labelled = {key: answer for key, answer in answers.items() if answer.judgment}
    sample = audit_sample(revision, protocol, answers)
    audit_form = _labels_form(request, "audit", protocol, labelled, sample)
    family_form = FamilyForm(family_choices(benchmark), _data_for(request, "family"))

    def save_audit(_: dict[str, Any]) -> str:
        count = store_audit(user, revision, protocol, audit_form.labels())
        return f"Saved your labels for {counted(count, 'answer')}."

    def save_family(fields: dict[str, Any]) -> str:
        related = fields["related"] == "yes"
        with in_field("submission"):
            return declare_family(user, benchmark, protocol, fields["submission"], related=related)

    outcome = (
        submit_form(labels_form, lambda _: _save_labels(user, revision, protocol, labels_form, answers))
        or submit_form(audit_form, save_audit)
        or submit_form(family_form, save_family)
    )
    if outcome:
        messages.info(request, outcome)
        return redirect(judge_url(revision, protocol))

    context = {
        "benchmark": benchmark,
        "revision": revision,
        "protocol": protocol,
        "protocols": list(protocol_names(revision).items()),
        "judge_query": judge_query(revision, protocol),
        "judge": protocol.rules.judge,
        "answer_count": len(answers),
        "unlabelled_count": len(waiting),
        "latest_test": latest_judge_test(revision, protocol),
        "failed": paged_list(request, "failures", failed),
        "can_ask_again": bool(held_back),
        "audit_agreement": audit_agreement(revision, protocol),
        "disagreements": paged_list(
            request, "disagreements", _audit_disagreements(revision, protocol, answers)
        ),
        "judge_affiliations": benchmark.judge_affiliations.filter(until=None).select_related("system__owner"),
        "table_form": table_form,
        "labels_form": labels_form,
        "audit_form": audit_form,
        "family_form": family_form,
    }
    refused = any(form.errors for form in (table_form, labels_form, audit_form, family_form))
    return render(request, "desk/judge.html", context, status=400 if refused else 200)


def _audit_disagreements(
    revision: Revision, protocol: StoredProtocol, answers: Mapping[str, JudgedAnswer]
) -> list[tuple[JudgmentAudit, JudgedAnswer]]:
    """Return each audit whose labels are not the judge's, with the answer that it is about."""
    audits = revision.judgment_audits.filter(protocol=protocol).select_related("judgment").order_by("id")
    return [
        (audit, answers[audit.judgment.key])
        for audit in audits
        if audit.labels != audit.judgment.labels and audit.judgment.key in answers
    ]


def _data_for(request: HttpRequest, name: str) -> QueryDict | None:
    """Return the posted data if it came from the form with this name."""
    return request.POST if request.POST.get("form") == name else None


def _labels_form(
    request: HttpRequest,
    name: str,
    protocol: StoredProtocol,
    answers: Mapping[str, JudgedAnswer],
    offered: Iterable[str],
) -> AnswerLabelsForm:
    """Build a form for the first of the `offered` answers.

    A form that was sent keeps the answers that it showed, even if others would be offered now.
    """
    data = _data_for(request, name)
    if data is None:
        keys = list(islice(offered, SAMPLE_SIZE))
    else:
        keys = [field_name.partition(":")[0] for field_name in data]
    return AnswerLabelsForm(protocol, {key: answers[key] for key in keys if key in answers}, data, name)


def _save_labels(
    user: User,
    revision: Revision,
    protocol: StoredProtocol,
    form: AnswerLabelsForm,
    answers: Mapping[str, JudgedAnswer],
) -> str | None:
    """Store the form's labels and return a summary, or None if one conflicts with a stored label."""
    judgments = {key: Judgment(chosen) for key, chosen in form.labels().items()}
    for key, judgment in judgments.items():
        stored = answers[key].judgment
        if stored and stored.labels != judgment.labels:
            stored_labels = ", ".join(stored.labels.values())
            form.add_answer_error(
                key,
                f"It has been labelled {stored_labels} in the meantime. "
                "Skip it here, and correct it if need be.",
            )
    if form.errors:
        return None
    return store_labels(user, revision, protocol, judgments)


@login_required
def download_table(request: HttpRequest, slug: str) -> HttpResponse:
    """Send the judge's answers and labels as CSV. With `awaited`, send only the answers with no label."""
    _, benchmark = maintainer_and_benchmark(request.user, slug)
    revision, protocol = chosen_judge(request, benchmark)
    rows = list(answers_for(revision, protocol).values())
    if "awaited" in request.GET:
        rows = [answer for answer in rows if answer.judgment is None]
    headers = {"Content-Disposition": content_disposition_header(True, f"{slug}-judgments.csv")}
    return HttpResponse(
        write_table(judge_of(protocol), rows),
        content_type="text/csv; charset=utf-8",
        headers=headers,
    )


@login_required
def add_judge(request: HttpRequest, slug: str) -> HttpResponse:
    """Start scoring a revision with another judge. If it has no model, go on to its labelling page."""
    user, benchmark = maintainer_and_benchmark(request.user, slug)
    revision, _ = chosen_judge(request, benchmark)
    form = NewJudgeForm(revision.protocol, post_data(request))
    if form.is_valid():
        try:
            with transaction.atomic():
                protocol = protocol_with_judge(revision, form.judge())
                reason = form.cleaned_data["reason"]
                revalidation = start_protocol_move(
                    user, revision, protocol, reason, switch=form.cleaned_data["switch"]
                )
        except Refusal as refusal:
            form.add_refusal(refusal)
        else:
            return redirect(revalidation if form.cleaned_data["model"] else judge_url(revision, protocol))
    lead = "Every submission is scored by the new judge too, and a page shows how far the judges agree."
    title = f"Add a judge to {revision}"
    return form_page(request, "form", benchmark, form, title=title, button="Add the judge", lead=lead)
