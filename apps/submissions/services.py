"""Accepting an upload."""

import hashlib
import io
from collections.abc import Mapping
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from apps.accounts.models import User
from apps.benchmarks.models import Benchmark, Revision
from apps.benchmarks.queries import content_of, find_revision, find_track
from apps.benchmarks.services import lock
from apps.benchmarks.storage import store
from apps.submissions.evaluating import queue_submission
from apps.submissions.models import Answer, Event, Submission, System
from apps.submissions.quota import quota_exceeded
from apps.submissions.uploads import Upload, check_declarations, one_line
from paribus.errors import Refusal, naming
from paribus.kinds import KINDS
from paribus.predictions import line_up
from paribus.text import made_plain


class Accepted(NamedTuple):
    submission: Submission
    existing: bool
    """The same thing was sent before, and that submission stands as it was declared."""
    notes: list[str]
    """For the sender alone."""


def submit(user: User, benchmark: Benchmark, upload: Upload) -> Accepted:
    """Once this returns, the upload will be scored."""
    name = one_line(upload.system, "The system's name", 120)
    check_declarations(upload)
    revision = find_revision(benchmark, upload.revision) if upload.revision else None
    declared = {
        "date": upload.date,
        "conditions": upload.conditions,
        "source_url": (upload.source_url or "").strip(),
        "claimed_score": upload.claimed_score,
        "claimed_metric": "" if upload.claimed_score is None else _metric(upload.metric, benchmark, revision),
    }
    identity: dict[str, Any] = {
        "revision": revision,
        "track": find_track(benchmark, upload.track) if upload.track else None,
    }
    own = benchmark.submissions.filter(system__owner=user, system__name=name)
    found: dict[str, Any] = {}
    answers: Mapping[int, Any] = {}
    if upload.file and revision:
        file_name = made_plain(upload.file.name)[-255:]
        with naming(file_name):
            alignment = line_up(
                upload.file.data, content_of(revision), KINDS[benchmark.kind], pair_by=upload.pair_by
            )
        identity |= {"file_id": hashlib.sha256(upload.file.data).hexdigest(), "way": alignment.way}
        found = {
            "file_name": file_name,
            "warnings": alignment.warnings,
            "uncertain_order": alignment.uncertain,
        }
        answers = alignment.answers
        # So that a file past the quota is not kept. Only the check under the lock is exact.
        _admit(user, benchmark, own.filter(**identity), upload)
        store(io.BytesIO(upload.file.data))
    else:
        identity |= {"file_id": None} | declared

    with transaction.atomic():
        benchmark = lock(benchmark)
        submission = _admit(user, benchmark, own.filter(**identity), upload)
        existing = submission is not None
        if submission is None:
            system, _ = System.objects.get_or_create(owner=user, name=name)
            submission = benchmark.submissions.create(
                system=system, uploaded_by=user, **identity | declared | found
            )
            rows = (Answer(submission=submission, position=at, value=value) for at, value in answers.items())
            Answer.objects.bulk_create(rows, batch_size=1000)
        details = {"size_billions": upload.size_billions, "open_weights": upload.open_weights}
        given = {name: value for name, value in details.items() if value is not None}
        # A private upload must not show through on the public rows of its system.
        if not (upload.private and Event.objects.filter(submission__system=submission.system_id).exists()):
            System.objects.filter(pk=submission.system_id).update(**given)
        if not upload.private:
            _publish(submission, user)
        queue_submission(submission)
    return Accepted(submission, existing, _notes(submission, declared))


def _admit(user: User, benchmark: Benchmark, same: QuerySet[Submission], upload: Upload) -> Submission | None:
    """The earlier submission that this repeats, if there is one."""
    exceeded = quota_exceeded(user, benchmark) if upload.file else None
    # Read after the quota, so that a twin that has just taken the last of it is seen.
    earlier = same.first()
    if earlier is None and exceeded:
        raise exceeded
    if earlier and upload.private and earlier.events.filter(action=Event.Action.PUBLISH).exists():
        raise Refusal(f"This is public already, as submission {earlier.pk}, so it cannot be made private.")
    return earlier


def _publish(submission: Submission, user: User) -> None:
    """Sending an older file again makes it the system's newest, and so its row."""
    events = Event.objects.filter(
        submission__system=submission.system_id, submission__benchmark=submission.benchmark
    )
    last = events.exclude(action=Event.Action.EXCLUDE).last()
    if not (last and last.submission_id == submission.pk and last.action == Event.Action.PUBLISH):
        Event.objects.create(submission=submission, action=Event.Action.PUBLISH, actor=user)


def _notes(submission: Submission, declared: Mapping[str, Any]) -> list[str]:
    notes = []
    if ignored := [
        name for name, value in declared.items() if value not in (None, "", {}, getattr(submission, name))
    ]:
        notes.append(
            f"This file was sent before, and keeps what was declared then. Ignored: {', '.join(ignored)}."
        )
    if 0 < (declared["claimed_score"] or 0) <= 1:
        notes.append(
            f"Scores are percentages, so the claimed score is read as {declared['claimed_score']:g}%."
        )
    return notes


def _metric(named: str | None, benchmark: Benchmark, revision: Revision | None) -> str:
    """One of ours by its name or its heading, in any case, or else a metric that we do not score."""
    if not (named and named.strip()):
        return (revision or find_revision(benchmark, None)).protocol.rules.primary_metric
    named = one_line(named, "The metric", 40)
    ours = KINDS[benchmark.kind].metrics.items()
    return next((name for name, heading in ours if named.casefold() in (name, heading.casefold())), named)
