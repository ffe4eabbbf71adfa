"""Reads the facts that standing and ranking need, in a fixed number of queries."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone

from apps.benchmarks.models import Benchmark, Pairing, Protocol, Revision, Track
from apps.benchmarks.queries import Unknown, find_revision, find_track
from apps.boards.entries import Entry, Scored, Setting
from apps.boards.ranking import Ranking, Row, describe, rank
from apps.jobs.models import Job
from apps.submissions.models import Evaluation, Event, Submission
from paribus.errors import quoted
from paribus.summaries import Summary


@dataclass(frozen=True)
class Board:
    """A revision, a protocol and a track: the only place where ranks exist."""

    revision: Revision
    protocol: Protocol
    track: Track
    at: datetime | None
    setting: Setting
    ranking: Ranking
    pending: int


def find_board(
    benchmark: Benchmark, revision: str | None, track: str | None, protocol: str | None, at: datetime | None
) -> Board:
    # A link to a past time must not move on to a revision that was added since.
    then = benchmark.revisions.filter(added_at__lte=at).last() if at and not revision else None
    found = then or find_revision(benchmark, revision)
    return board(found, _find_protocol(found, protocol), find_track(benchmark, track), at)


def board(revision: Revision, protocol: Protocol, track: Track, at: datetime | None = None) -> Board:
    setting = _setting(revision, protocol)
    entries = _entries(Submission.objects.filter(benchmark=revision.benchmark_id), revision, protocol, at)
    pending = sum(entry.pending and entry.published and entry.track == track.name for entry in entries)
    return Board(revision, protocol, track, at, setting, rank(entries, setting, track.name), pending)


def row_on(submission: Submission, revision: Revision) -> Row:
    """How one submission stands on a revision, whether or not it has a row on a board."""
    (entry,) = _entries(Submission.objects.filter(pk=submission.pk), revision, revision.protocol, None)
    return describe(entry, _setting(revision, revision.protocol))


def _find_protocol(revision: Revision, name: str | None) -> Protocol:
    if not name:
        return revision.protocol
    runs = revision.gold_runs.filter(protocol__hash__startswith=name).select_related("protocol")
    matches = {run.protocol for run in runs}
    if len(matches) != 1:
        raise Unknown(
            f"{revision} has no protocol {quoted(name, 70)}. Its current one is {revision.protocol_id}."
        )
    return matches.pop()


def _setting(revision: Revision, protocol: Protocol) -> Setting:
    return Setting(
        revision=revision.label,
        released=revision.released,
        n=revision.n,
        primary_metric=protocol.rules.primary_metric,
        accuracy_metric=protocol.kind.accuracy_metric,
        headings=protocol.kind.metrics,
    )


def _entries(
    submissions: QuerySet[Submission], revision: Revision, protocol: Protocol, at: datetime | None
) -> list[Entry]:
    at = at or timezone.now()
    submissions = submissions.filter(uploaded_at__lte=at) if revision.added_at <= at else submissions.none()
    # Submissions are read first: what belongs to one was committed with it or after it.
    listed = list(
        submissions.select_related("system__owner", "revision", "track").defer("conditions", "warnings")
    )
    changed = dict(Pairing.objects.filter(target=revision).values_list("source", "changed_prompts"))
    events, evaluations = defaultdict(list), defaultdict(list)
    for event in Event.objects.filter(submission__in=submissions, at__lte=at):
        events[event.submission_id].append(event)
    here = Evaluation.objects.filter(submission__in=submissions, revision=revision, protocol=protocol)
    for evaluation in (
        here.filter(job__created_at__lte=at).select_related("job").defer("slices").order_by("id")
    ):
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
    failed = [
        job for job in jobs if job.state == Job.State.FAILED and job.finished_at and job.finished_at <= at
    ]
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
        is_claim=submission.is_claim,
        claimed_score=submission.claimed_score,
        claimed_metric=submission.claimed_metric,
        uncertain_order=submission.uncertain_order,
        changed_prompts=changed,
        scored=_scored(scored[-1]) if scored else None,
        pending=len(jobs) > len(failed),
        failed=bool(failed),
        published_at=max(
            (event.at for event in events if event.action == Event.Action.PUBLISH), default=None
        ),
        withdrawn=shown[-1:] == [Event.Action.WITHDRAW],
        exclusion=exclusions[-1] if exclusions else None,
    )


def _scored(evaluation: Evaluation) -> Scored:
    summaries = Summary(**evaluation.summary), Summary(**evaluation.unchanged)
    return Scored(evaluation.pk, *summaries, evaluation.absent, evaluation.unconfirmed_timeouts)
