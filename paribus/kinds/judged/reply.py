"""Reads a judgment from a chat completion, unless the reply was refused, was cut or holds no label."""

from collections.abc import Iterator, Mapping
from typing import Any

from paribus.kinds.judged.connection import error_code_and_message
from paribus.kinds.judged.failures import NoJudgment
from paribus.kinds.judged.table import label_of
from paribus.scoring.judgments import FailureKind, Judgment
from paribus.values import as_structure

_MAX_REASONING_LENGTH = 5000
_END_OF_THINKING = "</think>"
_MAX_QUOTED_TAGS = 20
_CUT_REASONS = ("length", "model_length", "max_tokens", "model_context_window_exceeded")
_REFUSAL_REASONS = ("content_filter", "refusal")
_BROKEN_OFF_REASONS = ("error", "abort")


def reply_text(completion: Any) -> str:
    """Return the text of a reply that the model finished."""
    try:
        choice = completion["choices"][0]
        finish_reason = choice.get("finish_reason")
        message = choice.get("message") or {}
        refusal = message.get("refusal")
        content = message.get("content") or ""
        if isinstance(content, list):
            # Mistral's reasoning models give their thinking and their text as separate chunks.
            refusal = refusal or "".join(chunk.get("refusal") or "" for chunk in content)
            content = "".join(chunk["text"] for chunk in content if chunk.get("type") == "text")
        text = str.strip(content)
    except (LookupError, TypeError, AttributeError):
        _, details = error_code_and_message(completion)
        cause = "its reply is not a chat completion"
        raise NoJudgment(FailureKind.REJECTED, cause, details, may_pass=True) from None
    details = f"finish_reason is {finish_reason}. {text}"
    if refusal or finish_reason in _REFUSAL_REASONS:
        raise NoJudgment(FailureKind.REFUSED, "it refused to judge the answer", str(refusal or details))
    if finish_reason in _CUT_REASONS:
        raise NoJudgment(FailureKind.UNUSABLE, "its reply was cut at a limit on tokens", details)
    if finish_reason in _BROKEN_OFF_REASONS:
        raise NoJudgment(FailureKind.UNUSABLE, "its service broke off the reply", details, may_pass=True)
    return text


def parse_judgment(reply: str, judge: Mapping[str, Any]) -> Judgment:
    """Parse a reply that is one JSON object or one bare label, after any thinking and inside any code fence.

    An object among prose is not accepted, since the judge may have quoted it from the answer.
    """
    aspects = judge["aspects"]
    for ending in _endings(reply):
        text = ending.strip().strip("`").removeprefix("json")
        parsed = as_structure(text)
        values = parsed if isinstance(parsed, dict) else {aspects[0]: text}
        labels = {
            aspect: label
            for aspect in aspects
            if aspect in values and (label := label_of(values[aspect], judge))
        }
        if len(labels) == len(aspects):
            return Judgment(labels, str(values.get("reasoning", ""))[:_MAX_REASONING_LENGTH])
    raise NoJudgment(FailureKind.UNUSABLE, "its reply is none of the labels", reply, may_pass=True)


def _endings(reply: str) -> Iterator[str]:
    """Yield the reply, and then what follows each tag that may end its thinking or may only be quoted."""
    yield reply
    for _ in range(_MAX_QUOTED_TAGS):
        _, tag, reply = reply.partition(_END_OF_THINKING)
        if not tag:
            return
        yield reply
