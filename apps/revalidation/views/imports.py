from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse

from apps.benchmarks.access import desk_of
from apps.benchmarks.forms import attempt, posted
from apps.benchmarks.queries import find_revision
from apps.defects.records import import_records
from apps.revalidation.claims import import_claims
from apps.revalidation.forms import ClaimsForm, RecordsForm
from apps.revalidation.views.pages import form_page
from apps.submissions.uploads import File


@login_required
def claims(request: HttpRequest, slug: str) -> HttpResponse:
    (user, benchmark), form = desk_of(request.user, slug), ClaimsForm(posted(request), request.FILES or None)
    done = attempt(
        form,
        lambda it: import_claims(
            user,
            benchmark,
            File(it["table"].name, it["table"].read()),
            it["column"] or None,
            it["metric"] or None,
            dry_run=it["dry_run"],
        ),
    )
    lead = (
        "Each row becomes a claim: shown, flagged as self-reported, and never ranked. "
        "Importing again adds nothing twice."
    )
    return form_page(
        request,
        "form",
        benchmark,
        form,
        title="Import published scores",
        button="Import",
        lead=lead,
        outcome=done,
    )


@login_required
def defects(request: HttpRequest, slug: str) -> HttpResponse:
    (user, benchmark), form = desk_of(request.user, slug), RecordsForm(posted(request), request.FILES or None)
    revision = find_revision(benchmark, None)
    done = attempt(
        form,
        lambda it: import_records(
            user, revision, [(each.name, each.read()) for each in it["records"]], it["named"] or None
        ),
    )
    lead = (
        f"They join the ledger as confirmed, and their items are looked for in {revision}. "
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
        outcome=done,
    )
