"""The pages that take an items file, and that ask how to read it. They lead to the page of a draft."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from apps.accounts.models import User
from apps.accounts.views import signed_in_user
from apps.benchmarks.access import maintainer_and_benchmark
from apps.benchmarks.models import Benchmark
from apps.benchmarks.queries import find_revision
from apps.desk.drafts.services import check_may_add_benchmark
from apps.desk.models import Draft, ItemsUpload
from apps.desk.spreadsheets.columns import first_rows
from apps.desk.spreadsheets.drafting import (
    draft_new_benchmark,
    draft_next_revision,
    notes_on_columns,
    unused_label,
)
from apps.desk.spreadsheets.forms import ItemsFileForm, NewBenchmarkForm, NextRevisionForm
from apps.desk.spreadsheets.guessing import guess_form
from apps.desk.spreadsheets.manifests import BenchmarkChoices
from apps.desk.spreadsheets.uploads import (
    find_upload,
    keep_upload,
    published_draft_of,
    read_upload,
    remember_choices,
    replace_file,
)
from apps.desk.views.pages import form_page
from apps.web.forms import post_data, submit_form
from paribus.errors import Refusal


@login_required
def new_benchmark(request: HttpRequest) -> HttpResponse:
    """Take the items file of a new benchmark."""
    user = signed_in_user(request)
    check_may_add_benchmark(user)
    return _file_page(request, user, None)


@login_required
def new_revision(request: HttpRequest, slug: str) -> HttpResponse:
    """Take a corrected items file for a benchmark."""
    user, benchmark = maintainer_and_benchmark(request.user, slug)
    return _file_page(request, user, benchmark)


@login_required
def choices_page(request: HttpRequest, number: int) -> HttpResponse:
    """Show an uploaded file's first rows, and ask what a draft needs to know. A POST makes the draft."""
    user = signed_in_user(request)
    upload = find_upload(user, number)
    if published := published_draft_of(upload):
        return redirect(published)
    file_fault = _replace_file_if_sent(request, upload)
    if upload.benchmark:
        return _next_revision_page(request, user, upload, upload.benchmark, file_fault)
    return _new_benchmark_page(request, user, upload, file_fault)


def _file_page(request: HttpRequest, user: User, benchmark: Benchmark | None) -> HttpResponse:
    form = ItemsFileForm(post_data(request), request.FILES or None)
    if upload := submit_form(form, lambda fields: keep_upload(user, fields["file"], benchmark)):
        return redirect(upload)
    template_name = "spreadsheets/revision_file" if benchmark else "spreadsheets/benchmark_file"
    return form_page(request, template_name, benchmark, form)


def _replace_file_if_sent(request: HttpRequest, upload: ItemsUpload) -> str | None:
    """Take a corrected file if the request has one. Return why it was refused, if it was."""
    if file := request.FILES.get("file"):
        try:
            replace_file(upload, file)
        except Refusal as refusal:
            return f"The corrected file was not taken. {refusal.cause}"
    return None


def _new_benchmark_page(
    request: HttpRequest, user: User, upload: ItemsUpload, file_fault: str | None
) -> HttpResponse:
    file = read_upload(upload)
    guess = guess_form(file, upload.file_name)
    form = NewBenchmarkForm(file, post_data(request), upload.choices or guess.values)
    draft = _submit(
        form,
        upload,
        file_fault,
        lambda fields: draft_new_benchmark(user, upload, file, BenchmarkChoices(**fields)),
    )
    if draft:
        return redirect(draft)
    # The doubts are about the guesses, which the form holds only until it is first sent.
    shows_guesses = not (form.is_bound or upload.choices)
    doubts = [(form[name], doubt) for name, doubt in guess.doubts.items()] if shows_guesses else []
    return form_page(
        request,
        "spreadsheets/benchmark_choices",
        None,
        form,
        upload=upload,
        first_rows=first_rows(file),
        shows_guesses=shows_guesses,
        doubts=doubts,
    )


def _next_revision_page(
    request: HttpRequest, user: User, upload: ItemsUpload, benchmark: Benchmark, file_fault: str | None
) -> HttpResponse:
    file = read_upload(upload)
    base = find_revision(benchmark, None)
    form = NextRevisionForm(base, post_data(request), upload.choices or {"label": unused_label(benchmark)})
    draft = _submit(
        form,
        upload,
        file_fault,
        lambda fields: draft_next_revision(
            user, upload, file, base, fields["label"], fields.get("gold_form", "")
        ),
    )
    if draft:
        return redirect(draft)
    return form_page(
        request,
        "spreadsheets/revision_choices",
        benchmark,
        form,
        upload=upload,
        first_rows=first_rows(file),
        base=base,
        notes=notes_on_columns(file, base),
    )


def _submit(
    form: forms.Form,
    upload: ItemsUpload,
    file_fault: str | None,
    make_draft: Callable[[dict[str, Any]], Draft],
) -> Draft | None:
    """Make a draft from a form that was sent, and keep the form's values for a maintainer who comes back."""
    if file_fault:
        form.add_error(None, file_fault)
    draft = submit_form(form, make_draft)
    if draft:
        remember_choices(upload, {field.name: field.value() for field in form})
    return draft
