"""Reads submissions from the database as `Entry` objects, which the ranking rules work on.

Rankings are cached, so every table that is read here must be among those that `cache_version` watches.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.utils import timezone

from apps.benchmarks.gold_access import GoldAccess
from apps.benchmarks.models import Pairing, Revision, StoredProtocol
from apps.benchmarks.queries import revalidation_interval
from apps.benchmarks.validity import in_force
from apps.boards.rules.entries import BoardContext, Entry, EntryScore
from apps.jobs.models import Job
from apps.submissions.corrections import former_values
from apps.submissions.models import (
    Evaluation,
    EvaluationInvalidation,
    Event,
    Exclusion,
    JudgeAffiliation,
    Submission,
)
from apps.submissions.queries import HAS_CHANGED_PROMPTS, shown_evaluations
from apps.submissions.removed_names import placeholder_name
from paribus.benchmark.conditions import COST, SECONDS, SYSTEM_DETAILS, TUNED
from paribus.metrics.item_statistics import ItemStatistics
from paribus.metrics.registry import metrics_of
from paribus.metrics.summary import Summary

_EVALUATIONS_AT_ONCE = 1000
# The fields of an entry that are read straight from its submission, with their columns.
_COLUMNS = {
    "system": "system__name",
    "owner": "system__owner__username",
    "made_for": "revision__label",
    "sent_for": "sent_for__label",
    "track": "track__name",
    "size_billions": "system__size_billions",
    "open_weights": "system__open_weights",
    "uploaded_at": "uploaded_at",
    "date": "date",
    "claimed_score": "claimed_score",
    "claimed_metric": "claimed_metric",
    "matches_gold": "matches_gold",
    "duplicate_of": "duplicate_of",
    "uncertain_order": "uncertain_order",
    "fitting_revisions": "fitting_revisions",
    "corrects": "corrects",
    "runs": "runs",
}

_Fields = dict[int, dict[str, Any]]
"""Some of the fields of entries, by the submission's id."""


def load_board_context(
    revision: Revision, protocol: StoredProtocol, at: datetime | None = None
) -> BoardContext:
    """Load what the ranking rules need to know about a revision and protocol, now or at a past time."""
    releases = Revision.objects.filter(benchmark=revision.benchmark_id).values_list("label", "released")
    now = min(at or timezone.now(), timezone.now())
    return BoardContext(
        revision=revision.label,
        n=revision.n,
        primary_metric=protocol.rules.primary_metric,
        metrics={metric.name: metric for metric in metrics_of(protocol.rules)},
        required_runs=protocol.rules.runs,
        extracts_answers=bool(protocol.rules.extract),
        gives_verdicts=protocol.kind.gives_verdicts(protocol.rules),
        releases=dict(releases),
        interval=revalidation_interval(revision.benchmark_id, now),
        now=now,
    )


def entries_of(
    submissions: QuerySet[Submission],
    revision: Revision,
    protocol: StoredProtocol,
    at: datetime | None,
    access: GoldAccess,
    known_scores: Mapping[int, EntryScore] | None = None,
) -> list[Entry]:
    """Return the entries of some submissions on a revision, now or at a past time.

    `known_scores` holds scores that have already been read, by evaluation id. They are not read again.
    """
    if at and revision.added_at > at:
        return []
    submissions = submissions.filter(_happened_by(at, "uploaded_at"))
    # Submissions are read first: what belongs to one was committed with it or after it.
    other_columns = ("id", "system", "revision", "file", "had_file", "removed_at", "conditions")
    rows = list(submissions.values(*other_columns, *_COLUMNS.values()))
    if at:
        _undo_later_corrections(rows, at)
    removed_rows = [row for row in rows if row["removed_at"]]
    _hide_systems_with_nothing_public(removed_rows)

    changed_prompts = dict(Pairing.objects.filter(target=revision).values_list("source", "changed_prompts"))
    visible_evaluations = Q(submission__in=submissions)
    if not access.sees_gold:
        visible_evaluations &= ~HAS_CHANGED_PROMPTS
    publication = _publication_fields(submissions, at)
    scoring = _scoring_fields(revision, protocol, visible_evaluations, at, known_scores or {})
    for row in removed_rows:
        # A score that was read before the removal still has what that erased.
        if scored := scoring[row["id"]].get("scored"):
            scoring[row["id"]]["scored"] = replace(scored, log_difference="", outcomes=b"", breakdown={})
    exclusions = {
        (exclusion.system_id, exclusion.submission_id): exclusion.reason
        for exclusion in Exclusion.objects.filter(in_force(at), benchmark=revision.benchmark_id)
    }
    affiliated_judges = _affiliated_judges(revision, protocol, at)
    return [
        Entry(
            submission=row["id"],
            declared=_declared_names(row),
            system_id=row["system"],
            is_claim=row["file"] is None and not row["had_file"],
            removed=row["removed_at"] is not None,
            tuned=row["conditions"].get(TUNED),
            cost_usd=row["conditions"].get(COST),
            seconds=row["conditions"].get(SECONDS),
            changed_prompts=changed_prompts.get(row["revision"], 0),
            affiliated_judge=affiliated_judges.get(row["system"], ""),
            exclusion=exclusions.get((row["system"], row["id"])) or exclusions.get((row["system"], None)),
            **{name: row[column] for name, column in _COLUMNS.items()},
            **publication[row["id"]],
            **scoring[row["id"]],
        )
        for row in rows
    ]


def scores_of(evaluations: QuerySet[Evaluation]) -> dict[int, EntryScore]:
    """Return the figures of some scored evaluations, by their ids."""
    copied_fields = ("absent", "unconfirmed_timeouts", "log_difference", "verdicts", "breakdown")
    rows = evaluations.annotate(stored_slices=Cast("slices", TextField())).values(
        "id",
        "summary",
        "unchanged",
        "scored_at",
        "statistics",
        "resampled",
        "outcomes",
        "stored_slices",
        *copied_fields,
    )
    return {
        row["id"]: EntryScore(
            evaluation=row["id"],
            summary=Summary(**row["summary"]),
            unchanged=Summary(**row["unchanged"]),
            scored_at=row["scored_at"],
            stored_slices=row["stored_slices"],
            statistics=ItemStatistics.from_bytes(bytes(row["statistics"])),
            resampled=bytes(row["resampled"]),
            outcomes=bytes(row["outcomes"]),
            **{name: row[name] for name in copied_fields},
        )
        for row in rows
    }


def _declared_names(row: Mapping[str, Any]) -> frozenset[str]:
    values = {name: row[f"system__{name}"] for name in SYSTEM_DETAILS}
    return frozenset(
        name for name, value in (*row["conditions"].items(), *values.items()) if value is not None
    )


def _happened_by(at: datetime | None, time_field: str) -> Q:
    """Return a filter for the rows whose `time_field` is no later than `at`. With no time, all match."""
    return Q(**{f"{time_field}__lte": at}) if at else Q()


def _undo_later_corrections(submissions: list[dict[str, Any]], at: datetime) -> None:
    """Change some submissions' rows, in place, back to what they declared at a past time."""
    former = former_values(at)
    for row in submissions:
        row |= former.get((row["system"], row["id"]), {})
        row |= {f"system__{name}": value for name, value in former.get((row["system"], None), {}).items()}


def _hide_systems_with_nothing_public(removed_rows: list[dict[str, Any]]) -> None:
    """Give a placeholder's name, in place, to each removed row whose system has no other public submission.

    A system that private work still uses keeps its name, which past boards must not go on showing.
    """
    if not removed_rows:
        return
    public = Submission.objects.filter(
        system__in={row["system"] for row in removed_rows}, events__action=Event.Action.PUBLISH
    )
    public_systems = set(public.values_list("system", flat=True))
    for row in removed_rows:
        if row["system"] not in public_systems:
            row["system__name"] = placeholder_name(row["system"])
            row |= {f"system__{name}": None for name in SYSTEM_DETAILS}


def _affiliated_judges(revision: Revision, protocol: StoredProtocol, at: datetime | None) -> dict[int, str]:
    """Return the judge's name for each system that a maintainer has declared to be of its family."""
    if protocol.rules.judge is None:
        return {}
    affiliations = JudgeAffiliation.objects.filter(
        in_force(at), benchmark=revision.benchmark_id, judge=protocol.rules.judge["name"]
    )
    return dict(affiliations.values_list("system", "judge"))


def _publication_fields(submissions: QuerySet[Submission], at: datetime | None) -> _Fields:
    """Return when each submission was last published, and whether it is withdrawn."""
    fields: _Fields = defaultdict(dict)
    events = Event.objects.filter(_happened_by(at, "at"), submission__in=submissions)
    for submission, action, time in events.values_list("submission", "action", "at"):
        fields[submission]["withdrawn"] = action == Event.Action.WITHDRAW
        if action == Event.Action.PUBLISH:
            fields[submission]["published_at"] = max(time, fields[submission].get("published_at", time))
    return fields


def _scoring_fields(
    revision: Revision,
    protocol: StoredProtocol,
    wanted: Q,
    at: datetime | None,
    known_scores: Mapping[int, EntryScore],
) -> _Fields:
    """Return each submission's score, and what is known of its other `wanted` evaluations."""
    fields: _Fields = defaultdict(dict)
    evaluations = revision.evaluations.filter(wanted, _happened_by(at, "job__created_at"), protocol=protocol)
    # These are read before the scores, so that an evaluation which ends in between is not missed by both.
    states = list(
        evaluations.order_by("id").values_list(
            "id", "submission", "scored_at", "job__state", "job__finished_at", "job__awaits_labels"
        )
    )
    board_evaluations = shown_evaluations(revision, protocol.hash, at, include_removed=True).filter(wanted)
    for submission, scored in _scores_by_submission(board_evaluations, known_scores).items():
        fields[submission]["scored"] = scored
    invalidations = EvaluationInvalidation.objects.filter(in_force(at), node__in=evaluations)
    reasons = {invalidation.node_id: str(invalidation) for invalidation in invalidations}

    def has_happened(time: datetime | None) -> bool:
        return time is not None and (at is None or time <= at)

    for evaluation, submission, scored_at, state, finished_at, awaits_labels in states:
        if has_happened(scored_at):
            fields[submission]["invalidation"] = reasons.get(evaluation, "")
        elif state in Job.ABANDONED and has_happened(finished_at):
            fields[submission]["abandoned_as"] = state
        elif "scored" in fields[submission]:
            fields[submission]["rescoring"] = True
        else:
            fields[submission]["pending"] = True
            if awaits_labels:
                fields[submission]["awaits_labels"] = True
    return fields


def _scores_by_submission(
    evaluations: QuerySet[Evaluation], known: Mapping[int, EntryScore]
) -> dict[int, EntryScore]:
    """Return the score of each evaluation by its submission's id, reading only those not yet known."""
    rows = list(evaluations.values_list("id", "submission", "scored_at"))
    # The time is compared because SQLite gives out the ids of a rolled-back transaction again.
    unread = [pk for pk, _, scored_at in rows if pk not in known or known[pk].scored_at != scored_at]
    scores = dict(known)
    for start in range(0, len(unread), _EVALUATIONS_AT_ONCE):
        scores |= scores_of(Evaluation.objects.filter(pk__in=unread[start : start + _EVALUATIONS_AT_ONCE]))
    return {submission: scores[pk] for pk, submission, _ in rows}
