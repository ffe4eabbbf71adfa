"""The first step of accepting an upload: checking it, looking up what it names, and reading its file.

Nothing here writes to the database. `services.accept` stores the `CheckedUpload` that comes out.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from django.db.models import QuerySet

from apps.accounts.models import User
from apps.benchmarks.models import Benchmark, Revision, Track
from apps.benchmarks.queries import claim_scale, claimable_metrics, find_revision, find_track
from apps.submissions.conditions import check_rule_is_declared, check_track_rule, declarations
from apps.submissions.models import Submission, System
from apps.submissions.pending_details import pending_details
from apps.submissions.queries import find_submission
from apps.submissions.systems import check_may_manage_system, resolve_system
from apps.submissions.uploading.reading import ParsedFile, parse_file, refuse_other_revision
from apps.submissions.uploads import (
    Upload,
    UploadedFile,
    check_claimed_score,
    check_declarations,
    clean_line,
    clean_system_name,
)
from paribus.errors import Refusal, in_field
from paribus.formats.names import normalize_name


@dataclass(frozen=True)
class CheckedUpload:
    """An upload that has passed every check which does not depend on earlier uploads."""

    upload: Upload
    """What was sent, with its blanks filled in from the claim that it replaces."""
    benchmark: Benchmark
    owner: User
    system_name: str
    declared_revision: Revision | None
    track: Track | None
    declared_fields: Mapping[str, Any]
    """The fields of a `Submission` that the sender declares, such as the date and the conditions."""
    parsed: ParsedFile | None
    """The predictions file. A claim has none."""

    @cached_property
    def identity_fields(self) -> dict[str, Any]:
        """The fields that a `Submission` must share with this upload for the upload to be a repeat of it."""
        if self.parsed is None:
            claim_fields = {"revision": self.declared_revision, "track": self.track, "file_id": None}
            return claim_fields | dict(self.declared_fields)
        file_id = self.parsed.file_to_store.sha256
        return {"revision": self.parsed.revision, "track": self.track, "file_id": file_id}

    def system_submissions(self) -> QuerySet[Submission]:
        """Return all that this upload's system has sent to the benchmark."""
        return self.benchmark.submissions.filter(system__owner=self.owner, system__name=self.system_name)

    def matching_submissions(self) -> QuerySet[Submission]:
        """Return the system's submissions that have this upload's `identity_fields`.

        A removed one matches nothing, since its fields are no longer those that it was sent with.
        """
        return self.system_submissions().filter(removed_at=None, **self.identity_fields)


def check_upload(user: User, benchmark: Benchmark, upload: Upload) -> CheckedUpload:
    """Check an upload and read its file, or raise a `Refusal` that names the field at fault."""
    with in_field("system"):
        typed_name = clean_system_name(upload.system)
    with in_field("owner"):
        # The form suggests co-owned systems by their names alone, so there a name may mean one of those.
        owner, system_name = resolve_system(
            user, upload.owner, typed_name, include_co_owned=upload.from_form, private=bool(upload.private)
        )
    if upload.replaces is not None:
        claim = find_submission(user, upload.replaces)
        check_may_manage_system(user, claim.system)
        _check_replaceable(claim, upload, benchmark, owner, system_name)
        upload = _fill_in_from_claim(upload, claim)
    check_declarations(upload)
    revision = find_revision(benchmark, upload.revision) if upload.revision else None
    declared_fields = _declared_fields(upload, benchmark, revision)
    track = find_track(benchmark, upload.track) if upload.track else None
    system = System.objects.filter(owner=owner, name=system_name).first()
    declared = declarations(upload.conditions, system, upload.system_details)
    check_track_rule(track, declared)
    if track and upload.from_form and upload.file:
        check_rule_is_declared(track, declared)
    parsed = _parse(upload.file, revision, upload) if upload.file and revision else None
    return CheckedUpload(
        upload=upload,
        benchmark=benchmark,
        owner=owner,
        system_name=system_name,
        declared_revision=revision,
        track=track,
        declared_fields=declared_fields,
        parsed=parsed,
    )


def _check_replaceable(
    claim: Submission, upload: Upload, benchmark: Benchmark, owner: User, system_name: str
) -> None:
    if not (upload.file and claim.is_claim and claim.benchmark == benchmark):
        raise Refusal(
            f"Only a file can replace submission {claim.pk}, and only if that is a claim on {benchmark.slug}."
        )
    if claim.system.owner != owner or claim.system.name != system_name:
        raise Refusal(f"Claim {claim.pk} is of the system {claim.system}, so the file must be too.")


def _fill_in_from_claim(upload: Upload, claim: Submission) -> Upload:
    """Return the upload with all that it leaves out taken from the claim that it replaces.

    That includes the claimed score, so that a board can show where it differs from the file's score.
    """
    if upload.claimed_score is None:
        upload = replace(upload, claimed_score=claim.claimed_score, metric=None)
    claim_revision = claim.revision.label if claim.revision else None
    claim_track = claim.track.name if claim.track else None
    system_details = pending_details(claim) | upload.system_details
    return replace(
        upload,
        private=claim.is_private if upload.private is None else upload.private,
        metric=upload.metric or claim.claimed_metric,
        revision=upload.revision or claim_revision,
        track=upload.track or claim_track,
        date=upload.date or claim.date,
        source_url=upload.source_url or claim.source_url,
        conditions={**claim.conditions, **upload.conditions},
        **system_details,
    )


def _declared_fields(upload: Upload, benchmark: Benchmark, revision: Revision | None) -> dict[str, Any]:
    metric = ""
    if upload.claimed_score is not None:
        metric = _resolve_metric(upload.metric, benchmark, revision)
        check_claimed_score(upload.claimed_score, claim_scale(benchmark, metric))
    return {
        "date": upload.date,
        "conditions": upload.conditions,
        "source_url": (upload.source_url or "").strip(),
        "claimed_score": upload.claimed_score,
        "claimed_metric": metric,
        "replaces_id": upload.replaces,
    }


def _resolve_metric(typed: str | None, benchmark: Benchmark, revision: Revision | None) -> str:
    """Return the name under which to store the metric of a claimed score. A blank means the ranking metric.

    Text that loosely matches the name or heading of one of the benchmark's metrics means that metric.
    Any other text is kept, as the name of a metric that the site does not score.
    """
    if not (typed and typed.strip()):
        revision = revision or find_revision(benchmark, None)
        return revision.protocol.rules.primary_metric
    typed = clean_line(typed, "The metric", 40)
    folded = normalize_name(typed).removesuffix("score")
    metrics = claimable_metrics(benchmark)
    if typed in metrics:
        return typed
    for name, metric in metrics.items():
        if folded in (normalize_name(name), normalize_name(metric.heading)):
            return name
    return typed


def _parse(file: UploadedFile, revision: Revision, upload: Upload) -> ParsedFile:
    with in_field("file"):
        parsed = parse_file(
            file, revision, upload.reading_options, revision_confirmed=upload.revision_confirmed
        )
        if upload.from_form:
            refuse_other_revision(parsed)
    return parsed
