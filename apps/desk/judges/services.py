"""Queries and services for a judge's page: the answers that lack labels, audits, and the judge's family.

In an audit, a maintainer labels a sample of answers again to measure how often the judge agrees.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone

from apps.accounts.access import Actor
from apps.accounts.models import User
from apps.audit.services import record_action
from apps.benchmarks.access import ANONYMOUS
from apps.benchmarks.models import Benchmark, Revision, StoredProtocol
from apps.benchmarks.queries import find_revision
from apps.benchmarks.services import lock_benchmark
from apps.boards.compare.protocols import protocols_of
from apps.boards.queries.snapshots import find_protocol
from apps.boards.rules.item_search import search
from apps.desk.judges.failures import failed_answers
from apps.jobs.models import Job
from apps.submissions.evaluating.judged_answers import JudgedAnswer, judged_answers
from apps.submissions.evaluating.queueing import submissions_to_score
from apps.submissions.models import Evaluation, Submission, System
from apps.submissions.queries import submissions_visible_to
from apps.submissions.systems import PLACEHOLDER_OWNER_NAME
from apps.web.errors import NotFound
from paribus.errors import Refusal, counted, quoted
from paribus.values import to_text

SAMPLE_SIZE = 20
"""How many answers a page offers at a time, for labelling or for an audit."""


class WaitingLabels(NamedTuple):
    """A judge that scoring is waiting for, with the number of answers that it has yet to label."""

    revision: Revision
    protocol: StoredProtocol
    answers: int


def find_judge(
    benchmark: Benchmark, label: str | None, protocol_hash: str | None
) -> tuple[Revision, StoredProtocol]:
    """Return a revision and a protocol of it that has a judge.

    With no hash, a protocol that the revision is moving to comes first, since scoring waits for its judge.
    """
    revision = find_revision(benchmark, label)
    if protocol_hash:
        protocol = find_protocol(revision, protocol_hash)
    else:
        protocol = revision.next_protocol or revision.protocol
    if not protocol.rules.judge:
        raise NotFound(f"{benchmark.slug} has no judge.")
    return revision, protocol


def answers_for(revision: Revision, protocol: StoredProtocol) -> dict[str, JudgedAnswer]:
    """Return every distinct answer that was submitted for the revision, by the key of its judgment."""
    return judged_answers(revision, protocol, submissions_to_score(revision).defer("digests").iterator())


def waiting_labels(benchmark: Benchmark) -> list[WaitingLabels]:
    """Return each judge that lacks labels which an evaluation is waiting for, and no model will give."""
    unfinished = Evaluation.objects.filter(revision__benchmark=benchmark, job__state__in=Job.UNFINISHED)
    waiting = []
    for revision in benchmark.revisions.filter(pk__in=unfinished.values("revision")).reverse():
        for protocol in protocols_of(revision):
            if not protocol.rules.judge:
                continue
            evaluations = unfinished.filter(revision=revision, protocol=protocol)
            is_model = "model" in protocol.rules.judge
            if is_model:
                evaluations = evaluations.filter(job__awaits_labels=True)
            submissions = Submission.objects.filter(pk__in=evaluations.values("submission")).defer("digests")
            answers = judged_answers(revision, protocol, submissions.iterator())
            if is_model:
                count = sum(answer.needs_label for answer in failed_answers(benchmark, answers))
            else:
                count = sum(answer.judgment is None for answer in answers.values())
            if count:
                waiting.append(WaitingLabels(revision, protocol, count))
    return waiting


def search_labelled(answers: Mapping[str, JudgedAnswer], query: str) -> list[tuple[str, JudgedAnswer]]:
    """Return the labelled answers of the item with this id, or else those that hold all of these words."""
    labelled = [(key, answer) for key, answer in answers.items() if answer.judgment]
    return search(labelled, query, lambda pair: pair[1].item.id, lambda pair: _searched_text(pair[1]))


def _searched_text(answer: JudgedAnswer) -> str:
    return f"{answer.item.prompt['question']} {to_text(answer.answer)}"


def family_choices(benchmark: Benchmark) -> list[tuple[int, str]]:
    """Return each public system as the number of one of its submissions, with its name and owner."""
    submissions = (
        submissions_visible_to(ANONYMOUS).filter(benchmark=benchmark).select_related("system__owner")
    )
    first_submission_ids: dict[System, int] = {}
    for submission in submissions.defer("digests").order_by("id"):
        first_submission_ids.setdefault(submission.system, submission.pk)
    choices = []
    for system, number in first_submission_ids.items():
        origin = (
            "an imported claim" if system.owner.username == PLACEHOLDER_OWNER_NAME else f"by {system.owner}"
        )
        choices.append((number, f"{system.name}, {origin}"))
    return sorted(choices, key=lambda choice: choice[1].casefold())


def audit_sample(
    revision: Revision, protocol: StoredProtocol, answers: Mapping[str, JudgedAnswer]
) -> list[str]:
    """Return the keys of the next labelled answers to audit. Keys are hashes, so nobody picks the sample."""
    audited = set(revision.judgment_audits.filter(protocol=protocol).values_list("judgment__key", flat=True))
    unaudited = [key for key, answer in answers.items() if answer.judgment and key not in audited]
    return sorted(unaudited)[:SAMPLE_SIZE]


@transaction.atomic
def store_audit(
    user: User, revision: Revision, protocol: StoredProtocol, labels: Mapping[str, Mapping[str, str]]
) -> int:
    """Store an auditor's labels, given by key and then by aspect, and return how many answers were new."""
    benchmark = lock_benchmark(revision.benchmark)
    judge = judge_of(protocol)
    count = 0
    for judgment in benchmark.judgments.filter(key__in=labels):
        auditor_labels = labels[judgment.key]
        covers_every_aspect = auditor_labels.keys() == set(judge["aspects"])
        uses_known_labels = set(auditor_labels.values()) <= judge["labels"].keys()
        if not (covers_every_aspect and uses_known_labels):
            raise Refusal("Give an answer one of the judge's labels for every aspect, or for none.")
        _, created = revision.judgment_audits.get_or_create(
            judgment=judgment, protocol=protocol, defaults={"auditor": user, "labels": auditor_labels}
        )
        if created:
            count += 1
    if count:
        summary = f"Audited {counted(count, 'judgment')} of {quoted(judge['name'])} on {revision}."
        record_action(user, benchmark.slug, "audit", summary)
    return count


@transaction.atomic
def declare_family(
    actor: Actor, benchmark: Benchmark, protocol: StoredProtocol, number: int, *, related: bool
) -> str:
    """Record whether a submission's system is of the judge's own model family, and return a summary.

    The declaration holds under every protocol whose judge has the same name.
    """
    lock_benchmark(benchmark)
    submission = submissions_visible_to(ANONYMOUS).filter(benchmark=benchmark, pk=number).first()
    if submission is None:
        raise NotFound(f"{benchmark.slug} has no public submission {number}.")
    target = {"system": submission.system, "judge": judge_of(protocol)["name"]}
    in_force = benchmark.judge_affiliations.filter(until=None, **target)
    verb = "is" if related else "is not"
    summary = f"{submission.system} {verb} of the family of the judge {quoted(target['judge'])}."
    if in_force.exists() != related:
        in_force.update(until=timezone.now())
        if related:
            benchmark.judge_affiliations.create(**target)
        record_action(actor, benchmark.slug, "family", summary, link=submission.get_absolute_url())
    return summary


def judge_of(protocol: StoredProtocol) -> Mapping[str, Any]:
    """Return the judge's settings, from a protocol that is known to have a judge."""
    assert protocol.rules.judge
    return protocol.rules.judge
