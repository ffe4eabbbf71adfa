"""Starts a revalidation: works out which submissions to score again, and stores that plan.

`apps.revalidation.progress` then queues the work and carries it to its end.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import OuterRef, Q, QuerySet, Subquery

from apps.accounts.access import Actor
from apps.audit.services import Visibility, record_action, required_reason
from apps.benchmarks.access import ANONYMOUS
from apps.benchmarks.gold import current_gold_run, queue_gold_run
from apps.benchmarks.items.datasets import dataset_of
from apps.benchmarks.models import Benchmark, Environment, GoldRun, Revision, StoredProtocol
from apps.benchmarks.queries import find_revision, find_track
from apps.benchmarks.services import lock_benchmark, stored_protocol
from apps.benchmarks.validity import invalidation_of, only_valid
from apps.revalidation.models import Rescoring, Revalidation
from apps.revalidation.progress import advance
from apps.submissions.evaluating.queueing import submissions_to_score
from apps.submissions.models import Evaluation, Submission
from apps.submissions.queries import shown_evaluations, submissions_visible_to, with_required_runs
from apps.web.errors import NotFound
from paribus.errors import Refusal, ServiceUnavailable, quoted, quoted_list
from paribus.loading.protocol import changed_protocol, check_can_score, protocol_table


@dataclass(frozen=True)
class Scope:
    """What to revalidate: a whole revision, one track of it, one submission, or one host's work."""

    revision: str | None = None
    track: str | None = None
    submission: int | None = None
    host: str | None = None


@dataclass(frozen=True)
class PlanPart:
    """The submissions to score again on one revision, and whether its gold is run again first."""

    revision: Revision
    submissions: QuerySet[Submission]
    rerun_gold: bool


@dataclass(frozen=True)
class RevalidationPlan:
    """Everything that is needed to start a revalidation."""

    key: str
    """Equal for two requests for the same work, so that it runs once. It is stored, so keep its format."""
    description: str
    parts: list[PlanPart]
    protocol: StoredProtocol | None = None
    """The protocol to score under, or None for each revision's current one."""
    switch: bool = False
    """Whether the revision switches to that protocol when everything is scored."""
    visibility: Visibility = Visibility.PUBLIC


@transaction.atomic
def revalidate(actor: Actor, benchmark: Benchmark, scope: Scope, reason: str) -> Revalidation:
    """Start a revalidation of this scope and return it, or return an equal one that is running already.

    If a whole revision is named and it needs another protocol, as after an upgrade, it is moved to that.
    """
    reason = required_reason(reason)
    benchmark = lock_benchmark(benchmark)
    filters = [value for value in (scope.track, scope.submission, scope.host) if value]
    if len(filters) > 1:
        raise Refusal("Name only one of a track, a submission and a host.")
    if not (scope.revision or scope.submission or scope.host):
        raise Refusal("Name the revision, the submission or the host to revalidate.")
    revision = _require_valid(find_revision(benchmark, scope.revision)) if scope.revision else None
    if revision and not filters:
        new_protocol = revision.next_protocol or upgraded_protocol(revision)
        if new_protocol:
            return start_protocol_move(actor, revision, new_protocol, reason)
    plan = _plan_for_scope(benchmark, revision, scope)
    for part in plan.parts:
        if upgraded_protocol(part.revision):
            raise Refusal(
                f"{part.revision} needs {part.revision.protocol.rules.runtime}, which has been upgraded. "
                "Revalidate all of it."
            )
    return start_revalidation(actor, benchmark, plan, reason)


def upgraded_protocol(revision: Revision) -> StoredProtocol | None:
    """Return the protocol that the revision's settings give on this host, if it is not the current one."""
    try:
        protocol = protocol_from(revision, protocol_table(revision.protocol.rules))
    except ServiceUnavailable:
        return None
    return None if protocol == revision.protocol else protocol


def protocol_from(revision: Revision, settings: Mapping[str, Any]) -> StoredProtocol:
    """Store and return the protocol that these settings give for the revision's kind."""
    rules = changed_protocol(revision.protocol.rules, settings)
    if rules.judge and "judgments" in settings["judge"]:
        raise Refusal(
            "judgments names a file, which only a manifest can bring with it. Leave that line out. "
            "The judge's page on the desk takes the table as soon as the protocol is there."
        )
    return stored_protocol(rules)


def protocol_with_judge(revision: Revision, judge: Mapping[str, Any]) -> StoredProtocol:
    """Return the revision's protocol, with another judge."""
    settings = protocol_table(revision.protocol.rules)
    return protocol_from(revision, settings | {"judge": judge})


@transaction.atomic
def start_protocol_move(
    actor: Actor, revision: Revision, protocol: StoredProtocol, reason: str, *, switch: bool = True
) -> Revalidation:
    """Start to score a whole revision under another protocol.

    With `switch`, its boards change to that protocol once everything is scored. Without it, the new scores
    are only kept for comparison.
    """
    reason = required_reason(reason)
    benchmark = lock_benchmark(revision.benchmark)
    _advance_running(benchmark)
    revision.refresh_from_db()
    if protocol == _require_valid(revision).protocol:
        raise Refusal(f"That is the protocol that {revision} has now.")
    is_same_move = switch and revision.next_protocol == protocol
    if revision.next_protocol and not is_same_move:
        raise Refusal(f"{revision} is moving to another protocol. Wait for that revalidation, or cancel it.")
    check_can_score(protocol.rules, dataset_of(revision).items)
    if switch:
        Revision.objects.filter(pk=revision.pk).update(next_protocol=protocol)
    # Since a release date was corrected, a submission may have a score here that it would not get now.
    wanted = Q(pk__in=submissions_to_score(revision)) | Q(
        pk__in=shown_evaluations(revision).values("submission")
    )
    adjective = "new" if switch else "second"
    plan = RevalidationPlan(
        key=move_key(revision, protocol.hash, switch=switch),
        description=f"all of {revision}, under the {adjective} protocol {protocol.hash[:12]}",
        parts=[PlanPart(revision, Submission.objects.filter(wanted).order_by("id"), rerun_gold=True)],
        protocol=protocol,
        switch=switch,
    )
    return start_revalidation(actor, benchmark, plan, reason)


def move_key(revision: Revision, protocol_hash: str, *, switch: bool = True) -> str:
    """Return the `RevalidationPlan.key` of every attempt to move this revision to that protocol."""
    return f"{'move' if switch else 'beside'} {revision.pk} {protocol_hash}"


def start_revalidation(
    actor: Actor, benchmark: Benchmark, plan: RevalidationPlan, reason: str
) -> Revalidation:
    """Store a revalidation for this plan and queue its first jobs, unless an equal one is running.

    Return the new or the running revalidation. The caller must hold the benchmark's lock.
    """
    _advance_running(benchmark)
    if running := benchmark.revalidations.filter(key=plan.key, state=Revalidation.State.RUNNING).first():
        return running
    revalidation = benchmark.revalidations.create(
        actor=actor,
        key=plan.key,
        scope=plan.description,
        reason=reason,
        visibility=plan.visibility,
        protocol=plan.protocol,
    )
    for part in plan.parts:
        protocol = plan.protocol or part.revision.protocol
        if part.rerun_gold:
            gold_run = queue_gold_run(part.revision, protocol, revalidation.created_at)
            revalidation.gold_runs.add(gold_run)
        else:
            gold_run = current_gold_run(part.revision, protocol, revalidation.created_at)
        if plan.switch:
            revalidation.move = gold_run
            revalidation.save()
        _create_rescorings(revalidation, part, gold_run)
    record_action(
        actor,
        benchmark.slug,
        "revalidate",
        f"Began to revalidate {plan.description}.",
        reason=reason,
        visibility=plan.visibility,
    )
    advance(revalidation)
    return revalidation


def _advance_running(benchmark: Benchmark) -> None:
    """Advance the running revalidations now, so that one which can no longer succeed is not reused."""
    for revalidation in benchmark.revalidations.filter(state=Revalidation.State.RUNNING):
        advance(revalidation)


def _plan_for_scope(benchmark: Benchmark, revision: Revision | None, scope: Scope) -> RevalidationPlan:
    """Return the plan for a scope. With no revision, a host or a submission is looked for on every one."""
    revisions = [revision] if revision else list(only_valid(benchmark.revisions.all()))
    revision_key = revision.pk if revision else "all"
    on_revision = f" on {revision}" if revision else ""
    if scope.host:
        return RevalidationPlan(
            key=f"host {revision_key} {scope.host}",
            description=f"all that {scope.host} scored{on_revision}",
            parts=_parts_scored_by_host(benchmark, scope.host, revisions),
        )
    if scope.submission:
        parts = _parts_with_submission(scope.submission, revisions)
        if not parts:
            raise NotFound(
                f"{benchmark.slug} has no submission {scope.submission} with a file to score{on_revision}."
            )
        is_public = submissions_visible_to(ANONYMOUS).filter(pk=scope.submission).exists()
        return RevalidationPlan(
            key=f"submission {revision_key} {scope.submission}",
            description=f"submission {scope.submission}{on_revision}",
            parts=parts,
            visibility=Visibility.PUBLIC if is_public else Visibility.PRIVATE,
        )
    assert revision
    if scope.track:
        track = find_track(benchmark, scope.track)
        return RevalidationPlan(
            key=f"board {revision_key} {track.pk}",
            description=f"the {track} board of {revision}",
            parts=[PlanPart(revision, submissions_to_score(revision).filter(track=track), rerun_gold=True)],
        )
    return RevalidationPlan(
        key=f"revision {revision_key}",
        description=f"all of {revision}",
        parts=[PlanPart(revision, submissions_to_score(revision), rerun_gold=True)],
    )


def _parts_with_submission(submission_id: int, revisions: list[Revision]) -> list[PlanPart]:
    """Return a part for each of these revisions on which the submission can be scored."""
    parts = []
    for revision in revisions:
        submissions = submissions_to_score(revision).filter(pk=submission_id)
        if submissions.exists():
            parts.append(PlanPart(revision, submissions, rerun_gold=False))
    return parts


def hosts_of(benchmark: Benchmark) -> list[str]:
    """Return the names of the hosts that have run a benchmark's gold or scored its submissions."""
    used = Q(pk__in=GoldRun.objects.filter(revision__benchmark=benchmark).values("environments"))
    used |= Q(pk__in=Evaluation.objects.filter(revision__benchmark=benchmark).values("hosts__environment"))
    return sorted(set(Environment.objects.filter(used).values_list("host", flat=True)))


def _require_valid(revision: Revision) -> Revision:
    if invalidation_of(revision):
        raise Refusal(f"The revision {quoted(revision)} is invalid. Restore it first.")
    return revision


def _parts_scored_by_host(benchmark: Benchmark, host: str, revisions: list[Revision]) -> list[PlanPart]:
    """Return the submissions that a host scored, or that were compared with gold which it ran."""
    if host not in (hosts := hosts_of(benchmark)):
        raise NotFound(
            f"No host named {quoted(host)} has scored {benchmark.slug}. These have: "
            f"{quoted_list(hosts, 10) or 'none'}."
        )
    parts = []
    for revision in revisions:
        gold_runs = revision.gold_runs.filter(protocol=revision.protocol_id, environments__host=host)
        evaluations = revision.evaluations.filter(protocol=revision.protocol_id)
        affected = evaluations.filter(Q(hosts__environment__host=host) | Q(gold_run__in=gold_runs)).values(
            "submission"
        )
        if gold_runs.exists() or affected.exists():
            parts.append(
                PlanPart(
                    revision,
                    submissions_to_score(revision).filter(pk__in=affected),
                    rerun_gold=gold_runs.exists(),
                )
            )
    return parts


def _create_rescorings(revalidation: Revalidation, part: PlanPart, gold_run: GoldRun) -> None:
    """Store a rescoring for each of the part's submissions, in batches so that memory stays bounded."""
    shown_evaluation = shown_evaluations(part.revision).filter(submission=OuterRef("pk")).values("pk")
    submissions = with_required_runs(part.submissions, gold_run.protocol)
    rows = submissions.annotate(before=Subquery(shown_evaluation)).values_list("pk", "before")
    last_id = 0
    while batch := list(rows.filter(pk__gt=last_id)[:500]):
        Rescoring.objects.bulk_create(
            Rescoring(
                revalidation=revalidation, submission_id=submission_id, before_id=before_id, gold_run=gold_run
            )
            for submission_id, before_id in batch
        )
        last_id = batch[-1][0]
