"""Finds out whether a server cut a prompt to fit the model's context, which Ollama does without a word.

Only the server can count tokens. So the prompt is sent again with padding as long as the reply was. If the
server's count grows by that much, then the prompt and the reply both fitted.
"""

from collections.abc import Callable, Mapping
from typing import Any

from paribus.kinds.judged.connection import TOO_LONG
from paribus.kinds.judged.failures import NoJudgment
from paribus.scoring.judgments import FailureKind

_SPARE_WORDS = 8
# English has four or five characters to a token, and other text has fewer.
_MAX_CHARACTERS_PER_TOKEN = 6
_USUAL_CONTEXT_STEPS = (1000, 1024)
_CONTEXT_MARGIN = 5


def token_count(completion: Any, name: str) -> int:
    """Return a count from a reply's `usage`, or 0 if the reply does not give it."""
    usage = completion.get("usage") if isinstance(completion, dict) else None
    count = usage.get(name) if isinstance(usage, dict) else None
    return count if isinstance(count, int) and count > 0 else 0


def check_prompt_was_whole(
    body: Mapping[str, Any], completion: Mapping[str, Any], post: Callable[[Mapping[str, Any]], Any]
) -> None:
    """Raise `NoJudgment` if the model did not have the whole prompt. `post` sends another request."""
    is_ollama = completion.get("system_fingerprint") == "fp_ollama"
    prompt_tokens = token_count(completion, "prompt_tokens")
    if not (is_ollama or "truncate_prompt_tokens" in body or _looks_cut(body, prompt_tokens)):
        return
    reply_tokens = max(1, token_count(completion, "completion_tokens"))
    *earlier, last = body["messages"]
    padding = " a" * (reply_tokens + _SPARE_WORDS)
    padded = {**body, "messages": [*earlier, {**last, "content": last["content"] + padding}]}
    if is_ollama:
        # Only the count is needed. Some hosted models reject this parameter.
        padded["max_tokens"] = 1
    try:
        padded_tokens = token_count(post(padded), "prompt_tokens")
    except NoJudgment as error:
        if error.failure.cause == TOO_LONG:
            # A server that rejects a prompt for its length has not cut the shorter one.
            return
        raise
    if not prompt_tokens or padded_tokens < prompt_tokens + reply_tokens:
        details = (
            f"The server counted {prompt_tokens:,} tokens in the prompt, and {padded_tokens:,} with "
            f"{reply_tokens + _SPARE_WORDS:,} more words. Give the model a longer context, "
            "on Ollama with OLLAMA_CONTEXT_LENGTH."
        )
        raise NoJudgment(FailureKind.UNUSABLE, "its server cut the prompt to fit the context", details)


def _looks_cut(body: Mapping[str, Any], prompt_tokens: int) -> bool:
    """Return whether a count is too low for the prompt, or is about the usual size of a context."""
    if not prompt_tokens:
        return False
    characters = sum(len(message["content"]) for message in body["messages"])
    if characters > _MAX_CHARACTERS_PER_TOKEN * prompt_tokens:
        return True
    return any(
        (prompt_tokens + _CONTEXT_MARGIN) % step <= 2 * _CONTEXT_MARGIN for step in _USUAL_CONTEXT_STEPS
    )
