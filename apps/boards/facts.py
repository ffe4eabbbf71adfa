"""Reads the facts that standing and ranking need, in a fixed number of queries."""

import struct
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from apps.benchmarks.models import Pairing, Protocol, Revision
from apps.benchmarks.queries import interval_of
from apps.benchmarks.validity import in_force
from apps.boards.entries import Entry, Scored, Setting
from apps.jobs.models import Job
from apps.submissions.conditions import TUNED
from apps.submissions.models import Evaluation, EvaluationLapse, Event, Exclusion, Kinship, Submission
from paribus.summaries import Summary


def setting_of(revision: Revision, protocol: Protocol, at: datetime | None = None) -> Setting:
    releases = Revision.objects.filter(benchmark=revision.benchmark_id).values_list("label", "released")
    now = min(at or timezone.now(), timezone.now())
    return Setting(
        revision.label,
        revision.n,
        protocol.rules.primary_metric,
        protocol.kind.metrics,
        dict(releases),
        interval_of(revision.benchmark_id, now),
        now,
    )


def entries_of(
    submissions: QuerySet[Submission],
    revision: Revision,
    protocol: Protocol,
    at: datetime | None,
    *,
    detailed: bool,
) -> list[Entry]:
    """Unless `detailed`, there is no score on the unchanged items, which would give away the rest."""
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
    if not detailed:
        here = here.exclude(submission__revision__in=[source for source, count in changed.items() if count])
    for evaluation in here.filter(job__created_at__lte=at).select_related("job").order_by("id"):
        evaluations[evaluation.submission_id].append(evaluation)
    lapses = {each.node_id: str(each) for each in EvaluationLapse.objects.filter(in_force(at), node__in=here)}
    exclusions = {
        (each.system_id, each.submission_id): each.reason
        for each in Exclusion.objects.filter(in_force(at), benchmark=revision.benchmark_id)
    }
    judge = (protocol.rules.judge or {}).get("name")
    kinships = Kinship.objects.filter(in_force(at), benchmark=revision.benchmark_id, judge=judge)
    kin = dict(kinships.values_list("system", "judge")) if judge else {}
    return [
        replace(
            _entry(each, events[each.pk]),
            changed_prompts=changed.get(each.revision_id or 0, 0),
            judges_kin=kin.get(each.system_id, ""),
            exclusion=exclusions.get((each.system_id, each.pk)) or exclusions.get((each.system_id, None)),
            **_scoring(evaluations[each.pk], lapses, at),
        )
        for each in listed
    ]


def _scoring(evaluations: Sequence[Evaluation], lapses: Mapping[int, str], at: datetime) -> dict[str, Any]:
    scored = [each for each in evaluations if each.scored_at and each.scored_at <= at]
    valid = [each for each in scored if each.pk not in lapses]
    jobs = [each.job for each in evaluations if each not in scored]
    failed = [job for job in jobs if job.state in Job.ABANDONED and job.finished_at and job.finished_at <= at]
    return {
        "scored": scored_of(valid[-1]) if valid else None,
        "rescoring" if valid else "pending": len(jobs) > len(failed),
        "invalidation": lapses.get(scored[-1].pk, "") if scored else "",
        "failed": bool(failed),
    }


def _entry(submission: Submission, events: Sequence[Event]) -> Entry:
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
        published_at=max(
            (event.at for event in events if event.action == Event.Action.PUBLISH), default=None
        ),
        withdrawn=bool(events) and events[-1].action == Event.Action.WITHDRAW,
    )


def scored_of(evaluation: Evaluation) -> Scored:
    return Scored(
        evaluation=evaluation.pk,
        summary=Summary(**evaluation.summary),
        unchanged=Summary(**evaluation.unchanged),
        tallies=evaluation.tallies,
        at=evaluation.scored_at,
        absent=evaluation.absent,
        unconfirmed_timeouts=evaluation.unconfirmed_timeouts,
        verdicts=evaluation.verdicts,
        slices={(each["tag"], each["value"]): Summary(**each["summary"]) for each in evaluation.slices},
        shares=struct.unpack(f"<{len(evaluation.shares) // 8}d", evaluation.shares),
    )
