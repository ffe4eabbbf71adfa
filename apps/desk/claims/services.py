"""The service that imports a table of published scores as claims.

Tables may overlap or be imported twice, so each row is first matched with the claims that the site has.
"""

from collections import Counter
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.accounts.access import Actor
from apps.accounts.models import User
from apps.audit.services import record_action
from apps.benchmarks.models import Benchmark
from apps.benchmarks.queries import claim_scale, claimable_metrics, find_revision, find_track
from apps.benchmarks.services import lock_benchmark
from apps.desk.claims.identity import corrected_from, removed_as
from apps.desk.claims.imported_details import (
    Details,
    add_details,
    apply_details,
    details_of,
    stored_details,
)
from apps.desk.claims.republishing import republish_replaced
from apps.desk.claims.table import Claim, read_claims
from apps.desk.models import ClaimsImport
from apps.submissions.actions import is_on_boards, publish
from apps.submissions.models import Submission
from apps.submissions.systems import placeholder_owner
from apps.submissions.uploading.services import accept
from apps.submissions.uploads import UploadedFile, check_declarations, clean_line
from paribus.errors import counted, prefix_errors, quoted, quoted_list


class RowOutcome(StrEnum):
    """What an import did with one row of its table, in the words that the page shows."""

    NEW = "New"
    UNCHANGED = "There already"
    CORRECTED = "Corrected since, and left so"
    SHOWN_AGAIN = "Shown again, in place of a later score"
    RETURNED = "Put back"
    WITHDRAWN = "Withdrawn, and left so"
    REMOVED = "Removed, and left so"


class ImportedRow(NamedTuple):
    claim: Submission
    outcome: RowOutcome

    @property
    def is_on_boards(self) -> bool:
        return self.outcome not in (RowOutcome.WITHDRAWN, RowOutcome.REMOVED)


@dataclass(frozen=True)
class ClaimsImportResult:
    summary: str
    notes: list[str]
    rows: list[ImportedRow]
    warnings: list[str]
    """What the rows leave unsaid, and how the boards list them for it."""


@transaction.atomic
def import_claims(
    actor: Actor,
    benchmark: Benchmark,
    file: UploadedFile,
    column: str | None,
    metric: str | None = None,
    *,
    revision: str | None = None,
    track: str | None = None,
    dry_run: bool,
) -> ClaimsImportResult:
    """Import every row of the table, or none if one is refused. A dry run is rolled back at the end.

    The boards then show the table's scores, except for claims that have been withdrawn, corrected or
    removed since an earlier import. `revision` and `track` are for the rows that name none.
    """
    lock_benchmark(benchmark)
    # A mistyped name is refused as such, and not as the fault of some row.
    if revision:
        find_revision(benchmark, revision)
    if track:
        find_track(benchmark, track)
    with prefix_errors(file.plain_name):
        table = read_claims(file.data, column, metric, revision=revision, track=track)
        rows, details = _import_rows(benchmark, table.claims)
    rows = _show_again_where_replaced(rows)
    added = [row.claim for row in rows if row.outcome in (RowOutcome.NEW, RowOutcome.RETURNED)]
    shown_again_count = sum(row.outcome is RowOutcome.SHOWN_AGAIN for row in rows)
    changed_system_ids = _systems_changed_by(details)
    details_note = _details_note(changed_system_ids, rows)

    has_effect = bool(added or shown_again_count or changed_system_ids)
    claim_ids = {claim.pk for claim in added} | _ids_from_other_imports(benchmark, rows)
    if claim_ids or changed_system_ids:
        _store_import(benchmark, file.plain_name, table.column, claim_ids, details, has_effect=has_effect)
    if has_effect:
        claim_count = counted(len(added) + shown_again_count, "published claim")
        log_text = f"Imported {claim_count} from {quoted(file.plain_name)}.{details_note}"
        record_action(actor, benchmark.slug, "import", log_text)

    verb = "Would import" if dry_run else "Imported"
    summary = f"{verb} {counted(len(added), 'claim')} from the column {quoted(table.column)}."
    removed_count = sum(row.outcome is RowOutcome.REMOVED for row in rows)
    if removed_count:
        summary += f" It leaves out {counted(removed_count, 'claim')} that a maintainer removed."
    if known_count := len(rows) - len(added) - removed_count:
        summary += f" {known_count:,} were there already."
    if shown_again_count:
        summary += f" {shown_again_count:,} of those take the place of a later score."
    notes = [*_metric_notes(benchmark, rows), *table.notes, *_fraction_notes(benchmark, rows)]
    warnings = _unnamed_warnings(benchmark, rows)
    transaction.set_rollback(dry_run)
    return ClaimsImportResult(summary=summary + details_note, notes=notes, rows=rows, warnings=warnings)


def imports_in_force(benchmark: Benchmark) -> QuerySet[ClaimsImport]:
    """Return the benchmark's imports that have not been taken back."""
    return benchmark.claims_imports.filter(taken_back_at=None)


def _claims_on_boards(rows: list[ImportedRow]) -> list[Submission]:
    return [row.claim for row in rows if row.is_on_boards]


def _show_again_where_replaced(rows: list[ImportedRow]) -> list[ImportedRow]:
    """Republish the claims that a later score has replaced, and return the rows with that outcome set."""
    replaced = republish_replaced(_claims_on_boards(rows))
    return [row._replace(outcome=RowOutcome.SHOWN_AGAIN) if row.claim in replaced else row for row in rows]


def _systems_changed_by(details: Details) -> set[int]:
    stored = stored_details(details)
    return {system_id for (system_id, name), value in details.items() if value != stored[system_id, name]}


def _details_note(changed_system_ids: set[int], rows: list[ImportedRow]) -> str:
    """Return a sentence that counts the systems whose details change though they get no new claim."""
    with_new_claim = {row.claim.system_id for row in rows if row.outcome is RowOutcome.NEW}
    if count := len(changed_system_ids - with_new_claim):
        return f" It changes the size or affiliation of {counted(count, 'system')}."
    return ""


def _ids_from_other_imports(benchmark: Benchmark, rows: list[ImportedRow]) -> set[int]:
    """Return the ids of the rows' claims that an import in force lists already.

    A claim that is on the boards through no import is left out, so that taking this one back leaves it alone.
    """
    imported = benchmark.submissions.filter(claims_imports__in=imports_in_force(benchmark))
    return {claim.pk for claim in _claims_on_boards(rows)} & set(imported.values_list("pk", flat=True))


def _store_import(
    benchmark: Benchmark,
    file_name: str,
    column: str,
    claim_ids: set[int],
    details: Details,
    *,
    has_effect: bool,
) -> None:
    """Store an import. The same table again is the same import, so that taking it back once is enough."""
    claims_import = _identical_import(benchmark, file_name, column, claim_ids, details)
    if claims_import is None:
        claims_import = benchmark.claims_imports.create(file_name=file_name, column=column)
        claims_import.claims.set(claim_ids)
        add_details(claims_import, details)
    elif has_effect:
        claims_import.imported_at = timezone.now()
        claims_import.save(update_fields=["imported_at"])
    apply_details(claims_import)


def _identical_import(
    benchmark: Benchmark, file_name: str, column: str, claim_ids: set[int], details: Details
) -> ClaimsImport | None:
    for earlier in imports_in_force(benchmark).filter(file_name=file_name):
        earlier_ids = {claim.pk for claim in earlier.claims.all() if is_on_boards(claim)}
        if earlier.column == column and earlier_ids == claim_ids and details_of(earlier) == details:
            return earlier
    return None


def _import_rows(benchmark: Benchmark, claims: list[Claim]) -> tuple[list[ImportedRow], Details]:
    """Import each row. Return the rows, and the details that they give to their systems."""
    owner = placeholder_owner()
    rows = []
    details: dict[tuple[int, str], Any] = {}
    for claim in claims:
        with prefix_errors(f"{claim.place}, {quoted(claim.upload.system)}"):
            row = _import_row(owner, benchmark, claim)
            row_details = _details_in(claim)
        rows.append(row)
        if row.is_on_boards:
            details |= {(row.claim.system_id, name): value for name, value in row_details.items()}
    return rows, details


def _details_in(claim: Claim) -> dict[str, Any]:
    details = claim.upload.system_details
    if claim.affiliation:
        details["affiliation"] = clean_line(claim.affiliation, "The affiliation", 120)
    return details


def _import_row(owner: User, benchmark: Benchmark, claim: Claim) -> ImportedRow:
    """Store one row as a new claim, or match it with the claim that the site has for it."""
    check_declarations(claim.upload)
    with transaction.atomic():
        # The size is stored with the import's details instead, so that it can be taken back.
        submission, existing, _ = accept(owner, benchmark, replace(claim.upload, size_billions=None))
        corrected = None if existing else corrected_from(submission)
        removed = None if existing or corrected else removed_as(submission)
        transaction.set_rollback(bool(existing or corrected or removed))
    if removed:
        return ImportedRow(removed, RowOutcome.REMOVED)
    if not (existing or corrected):
        return ImportedRow(submission, RowOutcome.NEW)
    submission = corrected or submission
    if is_on_boards(submission):
        return ImportedRow(submission, RowOutcome.CORRECTED if corrected else RowOutcome.UNCHANGED)
    # A claim that was withdrawn with its import comes back. One that was withdrawn by itself does not.
    withdrawn_at = submission.events.latest("id").at
    if submission.claims_imports.filter(taken_back_at__gte=withdrawn_at).exists():
        publish(submission, owner)
        return ImportedRow(submission, RowOutcome.RETURNED)
    return ImportedRow(submission, RowOutcome.WITHDRAWN)


def _metric_notes(benchmark: Benchmark, rows: list[ImportedRow]) -> list[str]:
    """Return a note for each metric that the rows claim, with how many claim it."""
    metrics = claimable_metrics(benchmark)
    notes = []
    for name, count in Counter(row.claim.claimed_metric for row in rows).items():
        title = metrics[name].heading if name in metrics else f"{quoted(name)}, which is not scored here"
        notes.append(f"{counted(count, 'row')}: in {title}.")
    return notes


def _unnamed_warnings(benchmark: Benchmark, rows: list[ImportedRow]) -> list[str]:
    """Warn of the rows with no revision, and where there are several tracks, of those with no track."""
    claims = _claims_on_boards(rows)
    warnings = []
    if count := sum(claim.revision_id is None for claim in claims):
        labels = quoted_list(list(benchmark.revisions.values_list("label", flat=True)), 10)
        warnings.append(
            f"{counted(count, 'row')}: no revision is named, so the boards say “Unknown revision”. "
            f"If you know it, give a revision for the rows that name none. This benchmark has {labels}."
        )
    count = sum(claim.track_id is None for claim in claims)
    if count and benchmark.tracks.count() > 1:
        warnings.append(
            f"{counted(count, 'row')}: no track is named. "
            "If you know it, give a track for the rows that name none."
        )
    return warnings


def _fraction_notes(benchmark: Benchmark, rows: list[ImportedRow]) -> list[str]:
    """Warn of a table that seems to give its percentages as fractions of 1."""
    claims = [row.claim for row in rows]
    if any(abs(claim.claimed_score or 0) > 1 for claim in claims):
        return []
    if not all(
        claim_scale(benchmark, name).is_bounded for name in {claim.claimed_metric for claim in claims}
    ):
        return []
    return [f"{counted(len(rows), 'row')}: no score is above 1, and each is read as a percentage."]
