"""A maintainer's work with a judge: its table, an audit of a sample, and systems of its own family."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.utils import timezone

from apps.accounts.access import Actor
from apps.accounts.models import User
from apps.audit.services import record
from apps.benchmarks.access import ANYONE
from apps.benchmarks.judgments import add_table
from apps.benchmarks.models import Benchmark, Protocol, Revision
from apps.benchmarks.queries import Unknown, content_of, find_revision
from apps.benchmarks.services import lock
from apps.boards.snapshots import find_protocol
from apps.jobs.services import wake_on_commit
from apps.submissions.evaluating import submissions_for
from apps.submissions.judged_answers import JudgedAnswer, judged_answers
from apps.submissions.queries import visible_to
from apps.submissions.uploads import File
from paribus.errors import Refusal, counted, naming, quoted
from paribus.judging.table import read_table

SAMPLE = 20


def find_judge(benchmark: Benchmark, label: str | None, protocol: str | None) -> tuple[Revision, Protocol]:
    """By default the one that the revision is moving to, since that is the one that scoring waits for."""
    revision = find_revision(benchmark, label)
    found = find_protocol(revision, protocol) if protocol else revision.next_protocol or revision.protocol
    if not found.rules.judge:
        raise Unknown(f"{benchmark.slug} has no judge.")
    return revision, found


def answers_for(revision: Revision, protocol: Protocol) -> dict[str, JudgedAnswer]:
    return judged_answers(revision, protocol, submissions_for(revision).defer("digests").iterator())


@transaction.atomic
def add_judgments(actor: Actor, revision: Revision, protocol: Protocol, file: File) -> str:
    benchmark, judge = lock(revision.benchmark), _judge(protocol)
    with naming(file.plain_name):
        table = read_table(file.data, judge, content_of(revision).items)
        count = add_table(benchmark, table)
    if count:
        record(
            actor, benchmark.slug, "judgments", f"Added judgments of {quoted(judge['name'])} on {revision}."
        )
    wake_on_commit()
    return f"Added {counted(count, 'judgment')}. {len(table) - count:,} were there already."


def audit_sample(revision: Revision, protocol: Protocol, answers: Mapping[str, JudgedAnswer]) -> list[str]:
    """The next by their keys, which are hashes: nobody picks them."""
    audited = set(revision.judgment_audits.filter(protocol=protocol).values_list("judgment__key", flat=True))
    return sorted(key for key, each in answers.items() if each.judgment and key not in audited)[:SAMPLE]


@transaction.atomic
def audit(user: User, revision: Revision, protocol: Protocol, labels: Mapping[str, Mapping[str, str]]) -> int:
    """`labels` are by key, and then by aspect."""
    benchmark, judge, count = lock(revision.benchmark), _judge(protocol), 0
    for judgment in benchmark.judgments.filter(key__in=labels):
        given = labels[judgment.key]
        if given.keys() != set(judge["aspects"]) or not set(given.values()) <= judge["labels"].keys():
            raise Refusal("Give an answer one of the judge's labels for every aspect, or for none.")
        fields = {"auditor": user, "labels": given}
        count += revision.judgment_audits.get_or_create(
            judgment=judgment, protocol=protocol, defaults=fields
        )[1]
    if count:
        summary = f"Audited {counted(count, 'judgment')} of {quoted(judge['name'])} on {revision}."
        record(user, benchmark.slug, "audit", summary)
    return count


@transaction.atomic
def declare_family(
    actor: Actor, benchmark: Benchmark, protocol: Protocol, number: int, *, related: bool
) -> str:
    """Of a submission's system, under every protocol whose judge has this name."""
    lock(benchmark)
    submission = visible_to(ANYONE).filter(benchmark=benchmark, pk=number).first()
    if submission is None:
        raise Unknown(f"{benchmark.slug} has no public submission {number}.")
    target = {"system": submission.system, "judge": _judge(protocol)["name"]}
    standing = benchmark.kinships.filter(until=None, **target)
    summary = (
        f"{submission.system} is {'' if related else 'not '}of the family of the judge "
        f"{quoted(target['judge'])}."
    )
    if standing.exists() != related:
        standing.update(until=timezone.now())
        if related:
            benchmark.kinships.create(**target)
        record(actor, benchmark.slug, "family", summary, link=submission.get_absolute_url())
    return summary


def _judge(protocol: Protocol) -> Mapping[str, Any]:
    assert protocol.rules.judge
    return protocol.rules.judge
