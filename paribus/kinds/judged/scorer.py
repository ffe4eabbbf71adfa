"""Scores a free-text answer by the labels that a judge gives it.

A stored judgment is used if there is one. Otherwise the judge's model is asked, and its judgment is stored.
"""

import threading
from collections.abc import Mapping
from typing import Any

from paribus.benchmark.dataset import Item
from paribus.benchmark.hashing import short_digest
from paribus.benchmark.protocol import Protocol
from paribus.errors import MissingJudgment, quoted
from paribus.kinds.judged import endpoint
from paribus.kinds.judged.failures import NoJudgment, scoring_error
from paribus.scoring.extraction import NOT_FOUND
from paribus.scoring.judgments import Judgment, JudgmentStore, judged_text, judgment_key
from paribus.scoring.results import NO_ANSWER, Result, Verdict
from paribus.scoring.scorer import Scorer
from paribus.text import sanitize_lines
from paribus.values import is_blank, to_text

# A judgment's key picks one of these locks, so that two threads with the same answer ask the judge once.
_LOCKS = [threading.Lock() for _ in range(256)]


class JudgedScorer(Scorer):
    """Scores an answer as the mean credit of its labels. It is correct if every label has full credit."""

    def __init__(self, protocol: Protocol, judgments: JudgmentStore | None) -> None:
        self._protocol = protocol
        self._judge: Mapping[str, Any] = protocol.judge or {}
        self._judgments = judgments

    def score(self, item: Item, answer: Any) -> Result:
        if result := _result_without_judge(self._protocol, answer):
            return result
        judgment = self._get_or_request_judgment(item, answer)
        credits = [self._judge["labels"][label] for label in judgment.labels.values()]
        is_correct = min(credits) == 1
        answer_digest = short_digest(judged_text(answer))
        return Result(
            Verdict.CORRECT if is_correct else Verdict.WRONG,
            score=sum(credits) / len(credits),
            detail=sanitize_lines(judgment.reasoning),
            signature="" if is_correct else answer_digest,
            parts=judgment.labels,
            answer_digest=answer_digest,
        )

    def _get_or_request_judgment(self, item: Item, answer: Any) -> Judgment:
        assert self._judgments, "Scoring an answer needs a store of judgments."
        key = judgment_key(self._judge, item, answer)
        with _LOCKS[int(key[:2], 16)]:
            if stored := self._judgments.get(key):
                return stored
            if "model" not in self._judge:
                raise MissingJudgment(
                    f"The judge {quoted(self._judge['name'])} has not labelled the answer to item {item.id}. "
                    "A maintainer adds that to its table."
                )
            return self._request_judgment(self._judgments, key, item, answer)

    def _request_judgment(self, store: JudgmentStore, key: str, item: Item, answer: Any) -> Judgment:
        """Ask the model and store the outcome, unless it is known to give no judgment of this answer."""
        failure = store.get_failure(key)
        retry_after = None
        if failure is None or not failure.needs_label:
            try:
                return store.put(key, endpoint.ask(self._judge, item, answer, has_queue=store.has_queue))
            except NoJudgment as error:
                failure = error.failure
                retry_after = error.retry_after
            store.put_failure(key, failure)
        raise scoring_error(self._judge["name"], item, failure, retry_after, has_queue=store.has_queue)


def needs_judgment(protocol: Protocol, answer: Any) -> bool:
    """Return whether scoring one run's answer needs the protocol's judge."""
    return (
        protocol.judge is not None and answer != NOT_FOUND and _result_without_judge(protocol, answer) is None
    )


def _result_without_judge(protocol: Protocol, answer: Any) -> Result | None:
    """Return the result of an answer that is blank, a list or too long, or None if it must be judged."""
    max_length = protocol.limits["longest_answer"]
    if is_blank(answer):
        return NO_ANSWER
    if isinstance(answer, list):
        return Result(Verdict.FORMAT_ERROR, detail="An answer must be text or an object, not a list.")
    if len(to_text(answer)) > max_length:
        return Result(Verdict.TOO_LARGE, detail=f"The answer has more than {max_length:,} characters.")
    return None
