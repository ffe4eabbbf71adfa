"""Asks a model behind an OpenAI-compatible endpoint to judge an answer, and retries what may pass."""

import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from msgspec.structs import replace

from paribus.benchmark.dataset import Item
from paribus.errors import quoted
from paribus.kinds.judged.connection import Connection
from paribus.kinds.judged.failures import NoJudgment
from paribus.kinds.judged.reply import parse_judgment, reply_text
from paribus.kinds.judged.request import request_body
from paribus.kinds.judged.truncation import check_prompt_was_whole, token_count
from paribus.runtime.retries import backoff_seconds
from paribus.scoring.judgments import FailureKind, Judgment

ATTEMPTS = 3
FIRST_PAUSE_SECONDS = 1.0
# A worker holds a lease while it sleeps, so it leaves a longer wait to the queue. A command has no queue.
_LONGEST_WORKER_PAUSE_SECONDS = 2
_LONGEST_COMMAND_PAUSE_SECONDS = 120
logger = logging.getLogger(__name__)


class Exchange(NamedTuple):
    """A request that gave a judgment."""

    judgment: Judgment
    prompt_tokens: int
    """The service's count, or 0 if it gave none."""
    dropped_temperature: bool


@dataclass
class _ModelState:
    """What this process has learnt about one model at one address."""

    rejects_temperature: bool = False
    busy_until: float = 0
    """The monotonic time before which the service asked for no more requests."""


@cache
def _state_of(connection: Connection, model: str) -> _ModelState:
    return _ModelState()


def ask(judge: Mapping[str, Any], item: Item, answer: Any, *, has_queue: bool) -> Judgment:
    """Return a model's judgment of one answer, or raise `NoJudgment`. `judge` is from the protocol."""
    longest_pause = _LONGEST_WORKER_PAUSE_SECONDS if has_queue else _LONGEST_COMMAND_PAUSE_SECONDS
    failures = 0
    while True:
        try:
            return ask_once(judge, item, answer, longest_pause).judgment
        except NoJudgment as error:
            backoff = backoff_seconds(FIRST_PAUSE_SECONDS, failures, longest_pause)
            pause = max(backoff, error.retry_after or 0)
            failures += 1
            if not error.may_pass or failures == ATTEMPTS or pause > longest_pause:
                raise
            time.sleep(pause)


def ask_once(
    judge: Mapping[str, Any], item: Item, answer: Any, longest_pause: float = _LONGEST_WORKER_PAUSE_SECONDS
) -> Exchange:
    """Ask for a judgment with no second attempt. The message of a `NoJudgment` holds no key."""
    connection = Connection.from_environment(judge["name"])
    state = _state_of(connection, judge["model"])
    _wait_for_rate_limit(state, longest_pause)
    try:
        body, completion = _post_with_accepted_temperature(
            connection, state, request_body(judge, item, answer)
        )
        text = reply_text(completion)
        check_prompt_was_whole(body, completion, connection.post)
        judgment = parse_judgment(text, judge)
    except NoJudgment as error:
        error.failure = replace(error.failure, message=connection.redact(error.failure.message))
        if error.retry_after:
            state.busy_until = max(state.busy_until, time.monotonic() + error.retry_after)
        raise
    dropped_temperature = "temperature" in judge["parameters"] and "temperature" not in body
    return Exchange(judgment, token_count(completion, "prompt_tokens"), dropped_temperature)


def _wait_for_rate_limit(state: _ModelState, longest_pause: float) -> None:
    """Hold back a request until the time that the service named in reply to another one."""
    seconds = state.busy_until - time.monotonic()
    if seconds > longest_pause:
        raise NoJudgment(FailureKind.UNAVAILABLE, "its service has asked for a pause", retry_after=seconds)
    if seconds > 0:
        time.sleep(seconds)


def _post_with_accepted_temperature(
    connection: Connection, state: _ModelState, body: dict[str, Any]
) -> tuple[dict[str, Any], Any]:
    """Send a request, and return the body that was accepted with its reply.

    Reasoning models reject the default temperature of 0. That default is part of protocols' hashes, so it
    stays there and is left out here. Any other temperature was somebody's choice, and is always sent.
    """
    if body.get("temperature") != 0:
        return body, connection.post(body)
    if not state.rejects_temperature:
        try:
            return body, connection.post(body)
        except NoJudgment as error:
            failure = error.failure
            if failure.kind is not FailureKind.REJECTED or "temperature" not in failure.message.lower():
                raise
    body = {name: value for name, value in body.items() if name != "temperature"}
    completion = connection.post(body)
    if not state.rejects_temperature:
        logger.warning("The model %s rejects temperature = 0, so it runs at its own.", quoted(body["model"]))
        state.rejects_temperature = True
    return body, completion
