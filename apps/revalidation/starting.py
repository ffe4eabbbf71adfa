"""Starting a revalidation: choosing what to score again. `tending` does the rest."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import OuterRef, Q, QuerySet, Subquery

from apps.accounts.access import Actor
from apps.audit.services import Matter, record, required_reason
from apps.benchmarks.access import ANYONE
from apps.benchmarks.gold import current_gold_run, queue_gold_run
from apps.benchmarks.models import Benchmark, Environment, GoldRun, Protocol, Revision
from apps.benchmarks.queries import Unknown, find_revision, find_track
from apps.benchmarks.services import lock, stored_protocol
from apps.benchmarks.validity import lapse_of, valid
from apps.revalidation.models import Rescoring, Revalidation
from apps.revalidation.tending import advance
from apps.submissions.evaluating import submissions_for
from apps.submissions.models import Evaluation, Submission
from apps.submissions.queries import shown_evaluations, visible_to
from paribus.errors import Refusal, quoted, some
from paribus.tables import Table


@dataclass(frozen=True)
class Scope:
    """One submission, or all that one host scored, or else one board or all of a revision."""

    revision: str | None = None
    track: str | None = None
    submission: int | None = None
    host: str | None = None


@dataclass(frozen=True)
class Part:
    revision: Revision
    submissions: QuerySet[Submission]
    new_gold: bool


@transaction.atomic
def revalidate(actor: Actor, benchmark: Benchmark, scope: Scope, reason: str) -> Revalidation:
    """Where the same one is running already, that one."""
    reason, benchmark = required_reason(reason), lock(benchmark)
    if sum(map(bool, (scope.track, scope.submission, scope.host))) > 1:
        raise Refusal("Name only one of a track, a submission and a host.")
    if not (scope.revision or scope.submission or scope.host):
        raise Refusal("Name the revision, the submission or the host to revalidate.")
    named = [_usable(find_revision(benchmark, scope.revision))] if scope.revision else []
    revisions, where = named or list(valid(benchmark.revisions.all())), f" on {named[0]}" if named else ""
    if scope.host:
        return begin(
            actor,
            benchmark,
            f"all that {scope.host} scored{where}",
            reason,
            _of_host(benchmark, scope.host, revisions),
        )
    if scope.submission:
        parts = [
            Part(it, submissions_for(it).filter(pk=scope.submission), new_gold=False) for it in revisions
        ]
        if not (parts := [part for part in parts if part.submissions.exists()]):
            raise Unknown(
                f"{benchmark.slug} has no submission {scope.submission} with a file to score{where}."
            )
        matter = Matter.PUBLIC if visible_to(ANYONE).filter(pk=scope.submission).exists() else Matter.PRIVATE
        return begin(actor, benchmark, f"submission {scope.submission}{where}", reason, parts, matter=matter)
    (revision,) = named
    if scope.track:
        track = find_track(benchmark, scope.track)
        part = Part(revision, submissions_for(revision).filter(track=track), new_gold=True)
        return begin(actor, benchmark, f"the {track} board of {revision}", reason, [part])
    # After an upgrade, the same settings give another protocol.
    target = revision.next_protocol or protocol_from(
        revision, revision.protocol.kind.settings(revision.protocol.rules)
    )
    if target != revision.protocol:
        return move(actor, revision, target, reason)
    return begin(
        actor,
        benchmark,
        f"all of {revision}",
        reason,
        [Part(revision, submissions_for(revision), new_gold=True)],
    )


def protocol_from(revision: Revision, settings: Mapping[str, Any]) -> Protocol:
    table = Table(settings, "protocol")
    rules = revision.protocol.kind.protocol(table)
    table.finish()
    return stored_protocol(rules)


@transaction.atomic
def move(actor: Actor, revision: Revision, protocol: Protocol, reason: str) -> Revalidation:
    """Score everything under another protocol. The boards switch only when that is done."""
    reason, benchmark = required_reason(reason), lock(revision.benchmark)
    revision.refresh_from_db()
    if protocol == _usable(revision).protocol:
        raise Refusal(f"That is the protocol that {revision} has now.")
    if revision.next_protocol not in (None, protocol):
        raise Refusal(f"{revision} is moving to another protocol. Wait for that revalidation, or cancel it.")
    Revision.objects.filter(pk=revision.pk).update(next_protocol=protocol)
    scope = f"all of {revision}, under the new protocol {protocol.hash[:12]}"
    return begin(
        actor,
        benchmark,
        scope,
        reason,
        [Part(revision, submissions_for(revision), new_gold=True)],
        to=protocol,
    )


def begin(
    actor: Actor,
    benchmark: Benchmark,
    scope: str,
    reason: str,
    parts: list[Part],
    *,
    to: Protocol | None = None,
    matter: Matter = Matter.PUBLIC,
) -> Revalidation:
    """The benchmark must be locked."""
    if running := benchmark.revalidations.filter(scope=scope, state=Revalidation.State.RUNNING).first():
        return running
    revalidation = benchmark.revalidations.create(actor=actor, scope=scope, reason=reason, matter=matter)
    for part in parts:
        revision = part.revision
        gold_run = (queue_gold_run if part.new_gold else current_gold_run)(
            revision, to or revision.protocol, revalidation.created_at
        )
        if part.new_gold:
            revalidation.gold_runs.add(gold_run)
        if to:
            revalidation.move = gold_run
            revalidation.save()
        _plan(revalidation, part, gold_run)
    record(actor, benchmark.slug, "revalidate", f"Began to revalidate {scope}.", reason=reason, matter=matter)
    advance(revalidation)
    return revalidation


def hosts_of(benchmark: Benchmark) -> list[str]:
    used = Q(pk__in=GoldRun.objects.filter(revision__benchmark=benchmark).values("environments"))
    used |= Q(pk__in=Evaluation.objects.filter(revision__benchmark=benchmark).values("hosts__environment"))
    return sorted(set(Environment.objects.filter(used).values_list("host", flat=True)))


def _usable(revision: Revision) -> Revision:
    if lapse_of(revision):
        raise Refusal(f"The revision {quoted(revision)} is invalid. Restore it first.")
    return revision


def _of_host(benchmark: Benchmark, host: str, revisions: list[Revision]) -> list[Part]:
    """An evaluation is the host's work too if it was compared with the host's gold."""
    if host not in (hosts := hosts_of(benchmark)):
        raise Unknown(
            f"No host named {quoted(host)} has scored {benchmark.slug}. These have: "
            f"{some(hosts, 10) or 'none'}."
        )
    parts = []
    for revision in revisions:
        runs = revision.gold_runs.filter(protocol=revision.protocol_id, environments__host=host)
        here = revision.evaluations.filter(protocol=revision.protocol_id)
        touched = here.filter(Q(hosts__environment__host=host) | Q(gold_run__in=runs)).values("submission")
        if runs.exists() or touched.exists():
            parts.append(
                Part(revision, submissions_for(revision).filter(pk__in=touched), new_gold=runs.exists())
            )
    return parts


def _plan(revalidation: Revalidation, part: Part, gold_run: GoldRun) -> None:
    shown = shown_evaluations(part.revision).filter(submission=OuterRef("pk")).values("pk")
    pairs, last = part.submissions.annotate(before=Subquery(shown)).values_list("pk", "before"), 0
    while batch := list(pairs.filter(pk__gt=last)[:500]):
        Rescoring.objects.bulk_create(
            Rescoring(
                revalidation=revalidation, submission_id=submission, before_id=before, gold_run=gold_run
            )
            for submission, before in batch
        )
        last = batch[-1][0]
