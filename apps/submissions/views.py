"""The pages for uploading, for acting on a submission or correcting it, and for editing a system.

The page that shows a submission is in `apps.boards.views`.
"""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from apps.accounts.confirmation import must_confirm_address
from apps.accounts.form_guards import confirmation_page
from apps.accounts.views import signed_in_user
from apps.benchmarks.models import Benchmark
from apps.benchmarks.queries import find_benchmark, find_revision, find_track, sample_excerpt
from apps.submissions.actions import check_may_manage_submission, correct_submission, perform_action
from apps.submissions.forms import DeclarationsForm, SystemForm, UploadForm
from apps.submissions.models import Submission
from apps.submissions.queries import find_submission, replacement_of, submissions_visible_to
from apps.submissions.systems import edit_system, systems_of
from apps.submissions.uploading.preview import Preview, preview_after_refusal, preview_file
from apps.submissions.uploading.quota import quotas_available_to
from apps.submissions.uploading.repeats import PublicationNotConfirmed
from apps.submissions.uploading.services import AcceptedUpload, submit
from apps.submissions.uploads import UploadedFile, upload_limit
from apps.web.errors import NotFound
from apps.web.forms import post_data, show_refusal, submit_form
from apps.web.htmx import is_htmx
from paribus.errors import Refusal
from paribus.text import sanitize

# The fields of the upload form that a link's query string fills in as they are.
_PREFILLED_FIELDS = ("system", "owner", "replaces", "size_billions", "open_weights")
# What the confirmation page says that each action does.
_CONSEQUENCES = {
    "publish": "Anyone will see its score and what it declares, and can download its file. "
    "It can be withdrawn from the boards, but it cannot be made private again.",
    "withdraw": "It leaves the boards. Its page and past boards stay readable, and you can publish it again.",
    "cancel": "It is not scored, and leaves the boards. It still counts against any quota and attempts.",
}


@login_required
def upload(request: HttpRequest, slug: str) -> HttpResponse:
    """Show the upload form, preview a chosen file, or accept the upload."""
    user = signed_in_user(request)
    benchmark = find_benchmark(slug)
    if must_confirm_address(user):
        # This takes the place of the form, so that nobody fills it in for nothing, and no file is parsed.
        return render(request, "submissions/confirm_first.html", {"benchmark": benchmark}, status=403)
    claim = _claim_to_replace(request, benchmark)
    if request.method != "POST":
        form = UploadForm(user, benchmark, claim, initial=_initial_values(request, benchmark, claim))
        return _upload_page(request, benchmark, claim, form)
    if is_htmx(request):
        return render(request, "submissions/_preview.html", {"preview": _preview(request, benchmark)})
    if "preview" in request.POST:
        # Without JavaScript, a button asks for the preview, and the whole page is drawn again.
        form = UploadForm(user, benchmark, claim, initial=request.POST.dict())
        return _upload_page(request, benchmark, claim, form, preview=_preview(request, benchmark))
    return _submit_form(request, benchmark, claim)


def _submit_form(request: HttpRequest, benchmark: Benchmark, claim: Submission | None) -> HttpResponse:
    """Accept the posted upload, or show the form again with the reason for its refusal."""
    user = signed_in_user(request)
    form = UploadForm(user, benchmark, claim, request.POST, request.FILES)
    refusal = None
    try:
        if form.is_valid():
            return _redirect_to_submission(request, submit(user, benchmark, form.to_upload()))
    except Refusal as error:
        show_refusal(form, error)
        refusal = error
    file = _posted_file(request)
    preview = preview_after_refusal(user, benchmark, request.POST, file, refusal) if file else None
    private_copy = refusal.private_copy if isinstance(refusal, PublicationNotConfirmed) else None
    return _upload_page(request, benchmark, claim, form, preview=preview, private_copy=private_copy)


def _redirect_to_submission(request: HttpRequest, accepted: AcceptedUpload) -> HttpResponse:
    if accepted.existing and not accepted.notes:
        messages.info(request, "You have sent this before, so it is not scored again.")
    for note in accepted.notes:
        messages.info(request, note)
    return redirect(accepted.submission)


def _upload_page(
    request: HttpRequest,
    benchmark: Benchmark,
    claim: Submission | None,
    form: UploadForm,
    *,
    preview: Preview | None = None,
    private_copy: Submission | None = None,
) -> HttpResponse:
    """Render the upload form. With `private_copy`, it asks whether to publish that earlier upload."""
    user = signed_in_user(request)
    chosen = benchmark.revisions.filter(label=sanitize(str(form["revision"].value()))).first()
    revision = chosen or find_revision(benchmark, None)
    context = {
        "benchmark": benchmark,
        "form": form,
        "claim": claim,
        "preview": preview,
        "private_copy": private_copy,
        "upload_limit": upload_limit(),
        "revision": revision,
        "sample": sample_excerpt(revision),
        "tracks": benchmark.tracks.all(),
        "quotas": quotas_available_to(user, benchmark),
        "systems": systems_of(user).select_related("owner").order_by("name"),
        "is_co_owner": user.co_owned.exists(),
    }
    return render(request, "submissions/upload.html", context, status=400 if form.errors else 200)


def _claim_to_replace(request: HttpRequest, benchmark: Benchmark) -> Submission | None:
    """Return the claim that the request's `replaces` names, for the page to show.

    This checks no permission to replace it: the service refuses a number that is no claim of the sender's.
    """
    number = (post_data(request) or request.GET).get("replaces", "")
    if not (number.isascii() and number.isdecimal()):
        return None
    return submissions_visible_to(request.user).filter(benchmark=benchmark, file=None, pk=number).first()


def _initial_values(request: HttpRequest, benchmark: Benchmark, claim: Submission | None) -> dict[str, Any]:
    """Return the values that a new upload form starts with, from the query string and the claim."""
    revision = find_revision(benchmark, request.GET.get("revision"))
    prefilled = {name: request.GET.get(name) for name in _PREFILLED_FIELDS}
    is_private = claim.is_private if claim else request.GET.get("private") == "true"
    return prefilled | {
        "revision": revision.label,
        "track": find_track(benchmark, request.GET.get("track")).name,
        "metric": claim.claimed_metric if claim else revision.protocol.rules.primary_metric,
        "claimed_score": claim.claimed_score if claim else None,
        "private": "true" if is_private else "false",
    }


def _posted_file(request: HttpRequest) -> UploadedFile | None:
    file = request.FILES.get("file")
    return UploadedFile(file.name or "", file.file) if file is not None and file.file else None


def _preview(request: HttpRequest, benchmark: Benchmark) -> Preview | None:
    file = _posted_file(request)
    return preview_file(signed_in_user(request), benchmark, request.POST, file) if file else None


@login_required
def action(request: HttpRequest, number: int, action: str) -> HttpResponse:
    """Publish, withdraw or cancel a submission. A GET shows a confirmation page, whose button does it."""
    user = signed_in_user(request)
    submission = find_submission(user, number)
    if request.method == "POST":
        perform_action(user, submission, action)
        return redirect(submission)
    check_may_manage_submission(user, submission)
    consequence = _CONSEQUENCES[action]
    if action == "publish" and (replacement := replacement_of(user, submission)):
        consequence = f"This publishes the claim, not its file, submission {replacement.pk}. {consequence}"
    return confirmation_page(
        request,
        question=f"{action.capitalize()} submission {number}, of {submission.system.name}?",
        consequence=consequence,
        button=f"{action.capitalize()} it",
        back=submission.get_absolute_url(),
    )


@login_required
def correct(request: HttpRequest, number: int) -> HttpResponse:
    """Show or save the form that corrects what a submission declares."""
    user = signed_in_user(request)
    submission = find_submission(user, number)
    check_may_manage_submission(user, submission)
    form = DeclarationsForm(submission, post_data(request))

    def save(edits: dict[str, Any]) -> bool:
        reason = edits.pop("reason")
        correct_submission(user, submission, edits, reason)
        return True

    if submit_form(form, save):
        return redirect(submission)
    context = {"submission": submission, "form": form}
    return render(request, "submissions/correct.html", context, status=400 if form.errors else 200)


@login_required
def system_settings(request: HttpRequest, number: int) -> HttpResponse:
    """Show or save the form that edits one of the user's systems."""
    user = signed_in_user(request)
    system = systems_of(user).filter(pk=number).first()
    if system is None:
        raise NotFound(f"You have no system {number}.")
    form = SystemForm(user, system, post_data(request))

    def save(edits: dict[str, Any]) -> bool:
        typed_names = edits.pop("co_owner_names", None)
        co_owners = None if typed_names is None else typed_names.replace(",", " ").split()
        if "name" not in request.POST:
            edits.pop("name", None)
        edit_system(user, system, edits, co_owners)
        return True

    if submit_form(form, save):
        system.refresh_from_db()
        messages.info(request, f"Saved {system}.")
        return redirect("mine")
    context = {"system": system, "form": form}
    return render(request, "submissions/system.html", context, status=400 if form.errors else 200)
