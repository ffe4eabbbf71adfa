"""Accepting an upload."""

import io
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone

from apps.accounts.models import User
from apps.benchmarks.models import Benchmark, Revision
from apps.benchmarks.queries import content_of, find_revision, find_track
from apps.benchmarks.services import lock
from apps.benchmarks.storage import store
from apps.submissions.evaluating import queue_submission
from apps.submissions.models import Answer, Event, Submission, System
from apps.submissions.quota import check_quota
from apps.submissions.uploads import File, Upload, check_declarations, one_line
from paribus.errors import naming
from paribus.kinds import KINDS
from paribus.predictions import read_records
from paribus.predictions.alignment import Alignment, align
from paribus.text import made_plain


class Accepted(NamedTuple):
    submission: Submission
    existing: bool
    """The same thing was sent before, and that submission stands as it was declared."""


def submit(user: User, benchmark: Benchmark, upload: Upload) -> Accepted:
    """Once this returns, the upload will be scored."""
    name = one_line(upload.system, "The system's name", 120)
    check_declarations(upload)
    revision = find_revision(benchmark, upload.revision) if upload.revision else None
    identity: dict[str, Any] = {
        "revision": revision,
        "track": find_track(benchmark, upload.track) if upload.track else None,
        "file": None,
    }
    declared = {
        "date": upload.date,
        "conditions": upload.conditions,
        "source_url": (upload.source_url or "").strip(),
        "claimed_score": upload.claimed_score,
        "claimed_metric": "" if upload.claimed_score is None else _metric(upload.metric, benchmark, revision),
    }
    alignment = None
    if upload.file and revision:
        with naming(_file_name(upload.file)):
            alignment = align(read_records(upload.file.data), content_of(revision), upload.pair_by)
        identity["file"] = store(io.BytesIO(upload.file.data))
        declared |= _file_facts(upload, revision, alignment)
    else:
        identity |= {
            key: declared.pop(key) for key in ("claimed_score", "claimed_metric", "date", "source_url")
        }

    with transaction.atomic():
        benchmark = lock(benchmark)
        system, _ = System.objects.get_or_create(owner=user, name=name)
        submission = benchmark.submissions.filter(system=system, **identity).first()
        existing = submission is not None
        if submission is None:
            if alignment:
                check_quota(user, benchmark)
            submission = benchmark.submissions.create(system=system, uploaded_by=user, **identity, **declared)
            answers = alignment.answers.items() if alignment else ()
            Answer.objects.bulk_create(
                (Answer(submission=submission, position=at, value=value) for at, value in answers),
                batch_size=1000,
            )
        if not upload.private and not submission.events.exists():
            Event.objects.create(submission=submission, action=Event.Action.PUBLISH, actor=user)
        queue_submission(submission)
    return Accepted(submission, existing)


def _file_facts(upload: Upload, revision: Revision, alignment: Alignment) -> dict[str, Any]:
    assert upload.file
    return {
        "date": upload.date or timezone.now().date(),
        "file_name": _file_name(upload.file),
        "lined_up": alignment.lined_up,
        "warnings": alignment.warnings,
        "absent": revision.n - len(alignment.answers),
    }


def _file_name(file: File) -> str:
    return made_plain(file.name)[-255:]


def _metric(named: str | None, benchmark: Benchmark, revision: Revision | None) -> str:
    """One of ours by its name or its heading, in any case, or else a metric that we do not score."""
    if not (named and named.strip()):
        return (revision or find_revision(benchmark, None)).protocol.rules.primary_metric
    named = one_line(named, "The metric", 40)
    ours = KINDS[benchmark.kind].metrics.items()
    return next((name for name, heading in ours if named.casefold() in (name, heading.casefold())), named)
