"""Reads the facts that standing and ranking need, in a fixed number of queries."""

import struct
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone

from apps.benchmarks.models import Pairing, Protocol, Revision
from apps.boards.entries import Entry, Scored, Setting
from apps.jobs.models import Job
from apps.submissions.conditions import TUNED
from apps.submissions.models import Evaluation, Event, Submission
from paribus.summaries import Summary


def setting_of(revision: Revision, protocol: Protocol) -> Setting:
    releases = Revision.objects.filter(benchmark=revision.benchmark_id).values_list("label", "released")
    return Setting(
        revision.label, revision.n, protocol.rules.primary_metric, protocol.kind.metrics, dict(releases)
    )


def entries_of(
    submissions: QuerySet[Submission], revision: Revision, protocol: Protocol, at: datetime | None
) -> list[Entry]:
    at = at or timezone.now()
    submissions = submissions.filter(uploaded_at__lte=at) if revision.added_at <= at else submissions.none()
    # Submissions are read first: what belongs to one was committed with it or after it.
    listed = list(
        submissions.select_related("system__owner", "revision", "track").defer(
            "warnings", "digests", "revision__slices"
        )
    )
    changed = dict(Pairing.objects.filter(target=revision).values_list("source", "changed_prompts"))
    events, evaluations = defaultdict(list), defaultdict(list)
    for event in Event.objects.filter(submission__in=submissions, at__lte=at):
        events[event.submission_id].append(event)
    here = Evaluation.objects.filter(submission__in=submissions, revision=revision, protocol=protocol)
    for evaluation in here.filter(job__created_at__lte=at).select_related("job").order_by("id"):
        evaluations[evaluation.submission_id].append(evaluation)
    return [
        _entry(each, changed.get(each.revision_id or 0, 0), events[each.pk], evaluations[each.pk], at)
        for each in listed
    ]


def _entry(
    submission: Submission,
    changed: int,
    events: Sequence[Event],
    evaluations: Sequence[Evaluation],
    at: datetime,
) -> Entry:
    scored = [each for each in evaluations if each.scored_at and each.scored_at <= at]
    jobs = [each.job for each in evaluations if each not in scored]
    failed = [job for job in jobs if job.state in Job.ABANDONED and job.finished_at and job.finished_at <= at]
    shown = [event.action for event in events if event.action != Event.Action.EXCLUDE]
    exclusions = [event.reason for event in events if event.action == Event.Action.EXCLUDE]
    return Entry(
        submission=submission.pk,
        system=submission.system.name,
        owner=submission.system.owner.username,
        uploaded_at=submission.uploaded_at,
        made_for=submission.revision.label if submission.revision else None,
        track=submission.track.name if submission.track else None,
        date=submission.date,
        size_billions=submission.system.size_billions,
        open_weights=submission.system.open_weights,
        tuned=submission.conditions.get(TUNED),
        is_claim=submission.is_claim,
        claimed_score=submission.claimed_score,
        claimed_metric=submission.claimed_metric,
        matches_gold=submission.matches_gold,
        twin=submission.twin_id,
        uncertain_order=submission.uncertain_order,
        changed_prompts=changed,
        scored=scored_of(scored[-1]) if scored else None,
        pending=len(jobs) > len(failed),
        failed=bool(failed),
        published_at=max(
            (event.at for event in events if event.action == Event.Action.PUBLISH), default=None
        ),
        withdrawn=shown[-1:] == [Event.Action.WITHDRAW],
        exclusion=exclusions[-1] if exclusions else None,
    )


def scored_of(evaluation: Evaluation) -> Scored:
    return Scored(
        evaluation=evaluation.pk,
        summary=Summary(**evaluation.summary),
        unchanged=Summary(**evaluation.unchanged),
        absent=evaluation.absent,
        unconfirmed_timeouts=evaluation.unconfirmed_timeouts,
        verdicts=evaluation.verdicts,
        slices={(each["tag"], each["value"]): Summary(**each["summary"]) for each in evaluation.slices},
        shares=struct.unpack(f"<{len(evaluation.shares) // 8}d", evaluation.shares),
    )
