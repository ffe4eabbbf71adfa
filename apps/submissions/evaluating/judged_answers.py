"""Collecting the distinct answers that a protocol's judge must decide on, with the stored judgments."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from apps.benchmarks.items.datasets import dataset_of
from apps.benchmarks.judgments import stored_judgments
from apps.benchmarks.models import Revision, StoredProtocol
from apps.submissions.answers import answers_at
from apps.submissions.models import Submission
from paribus.benchmark.dataset import Item
from paribus.kinds.judged.scorer import needs_judgment
from paribus.scoring.judgments import Judgment, judgment_key
from paribus.scoring.runs import each_run


class JudgedAnswer(NamedTuple):
    """An answer to an item, with the judge's decision on it, or None if there is none yet."""

    item: Item
    answer: Any
    judgment: Judgment | None


def judged_answers(
    revision: Revision,
    protocol: StoredProtocol,
    submissions: Iterable[Submission],
    at: datetime | None = None,
) -> dict[str, JudgedAnswer]:
    """Return the submissions' distinct answers that need a judgment, by judgment key and in item order.

    A protocol with no judge has none.
    With `at`, later corrections are left out, which gives the labels that an evaluation of that time used.
    """
    items = _judged_items(revision, protocol)
    if not items:
        return {}
    answers: dict[str, JudgedAnswer] = {}
    for submission in submissions:
        answers |= _answers_to_judge(revision, protocol, submission, items)
    judgments = stored_judgments(revision.benchmark, answers, at)
    ordered_keys = sorted(answers, key=lambda key: (answers[key].item.position, key))
    return {key: answers[key]._replace(judgment=judgments.get(key)) for key in ordered_keys}


def submissions_giving(
    revision: Revision, protocol: StoredProtocol, submissions: Iterable[Submission], keys: Collection[str]
) -> list[int]:
    """Return the ids of the submissions that give an answer with one of these judgment keys."""
    items = _judged_items(revision, protocol)
    return [
        submission.pk
        for submission in submissions
        if not _answers_to_judge(revision, protocol, submission, items).keys().isdisjoint(keys)
    ]


def _judged_items(revision: Revision, protocol: StoredProtocol) -> dict[int, Item]:
    """Return a revision's items by position, or none if the protocol has no judge."""
    if not protocol.rules.judge:
        return {}
    return {item.position: item for item in dataset_of(revision).items}


def _answers_to_judge(
    revision: Revision, protocol: StoredProtocol, submission: Submission, items: Mapping[int, Item]
) -> dict[str, JudgedAnswer]:
    """Return a submission's answers that need a judgment, by judgment key, without their judgments."""
    rules = protocol.rules
    answers = {}
    for position, runs in answers_at(submission, revision, protocol, items).items():
        item = items[position]
        for answer in each_run(runs):
            if needs_judgment(rules, answer):
                key = judgment_key(rules.judge or {}, item, answer)
                answers[key] = JudgedAnswer(item, answer, judgment=None)
    return answers
