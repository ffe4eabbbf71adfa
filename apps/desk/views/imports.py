"""The pages that import published scores or defect records, and that take back an import of scores."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from apps.accounts.models import User
from apps.benchmarks.access import maintainer_and_benchmark
from apps.benchmarks.models import Benchmark
from apps.benchmarks.queries import find_revision
from apps.defects.records import import_records
from apps.desk.claims.kept_tables import find_table, keep_table, read_table
from apps.desk.claims.services import ClaimsImportResult, import_claims, imports_in_force
from apps.desk.claims.taking_back import find_import, plan_take_back, take_back
from apps.desk.forms import ClaimsForm, DefectRecordsForm, ReasonForm
from apps.desk.views.pages import form_page
from apps.submissions.uploads import UploadedFile
from apps.web.forms import post_data, submit_form
from paribus.errors import Refusal
from paribus.files import USUAL_LIMIT


@login_required
def import_claims_page(request: HttpRequest, slug: str) -> HttpResponse:
    user, benchmark = maintainer_and_benchmark(request.user, slug)
    form = _claims_form(request, user, benchmark)

    def import_table(fields: dict[str, Any]) -> ClaimsImportResult:
        return import_claims(
            user,
            benchmark,
            read_table(benchmark, fields["kept"]),
            fields["column"] or None,
            fields["metric"] or None,
            revision=fields["revision"] or None,
            track=fields["track"] or None,
            dry_run=fields["dry_run"],
        )

    outcome = submit_form(form, import_table)
    lead = (
        "List scores that were published elsewhere, and whose predictions you do not have. "
        "Each row is shown as self-reported, and is never ranked. "
        "Importing again adds nothing twice."
    )
    return form_page(
        request,
        "claims",
        benchmark,
        form,
        title="Import published scores",
        lead=lead,
        outcome=outcome,
        kept_table=find_table(benchmark, form["kept"].value() or ""),
        imports=imports_in_force(benchmark).order_by("-imported_at"),
    )


def _claims_form(request: HttpRequest, user: User, benchmark: Benchmark) -> ClaimsForm:
    """Return the form for a request. A file that came with it is kept, in place of any earlier one."""
    file = request.FILES.get("table")
    if file is None:
        return ClaimsForm(benchmark, post_data(request))
    data = request.POST.copy()
    try:
        USUAL_LIMIT.check(file.size or 0)
        data["kept"] = str(keep_table(user, benchmark, UploadedFile(file.name or "table", file.read())).pk)
    except Refusal as refusal:
        data["kept"] = ""
        form = ClaimsForm(benchmark, data)
        form.errors["table"] = form.error_class([refusal.cause])
        return form
    return ClaimsForm(benchmark, data)


@login_required
def take_back_page(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    """List what taking back an import would withdraw and keep. A POST takes it back."""
    user, benchmark = maintainer_and_benchmark(request.user, slug)
    claims_import = find_import(benchmark, number)
    form = ReasonForm(post_data(request))
    previewed = request.POST.get("previewed")
    if submit_form(
        form, lambda fields: take_back(user, benchmark, number, fields["reason"], previewed=previewed)
    ):
        messages.info(request, f"The import of {claims_import.file_name} is taken back.")
        return redirect("import_claims", slug)
    plan = plan_take_back(claims_import)
    return form_page(request, "take_back", benchmark, form, file_name=claims_import.file_name, plan=plan)


@login_required
def import_defects_page(request: HttpRequest, slug: str) -> HttpResponse:
    user, benchmark = maintainer_and_benchmark(request.user, slug)
    form = DefectRecordsForm(post_data(request), request.FILES or None)
    revision = find_revision(benchmark, None)
    outcome = submit_form(
        form,
        lambda fields: import_records(
            user, revision, [(file.name, file.read()) for file in fields["records"]], fields["named"] or None
        ),
    )
    lead = (
        f"A defect is a fault in a question or its answer. These are listed as confirmed, "
        f"and their items are looked for in {revision}. "
        "Importing again adds nothing twice."
    )
    return form_page(
        request,
        "form",
        benchmark,
        form,
        title="Import defect records",
        button="Import",
        lead=lead,
        outcome=outcome,
    )
