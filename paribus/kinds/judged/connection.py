"""Sends one request to a judge's service, and says what an HTTP error means."""

import json
import math
import os
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from paribus.errors import capped_retry_after
from paribus.kinds.judged.failures import NoJudgment
from paribus.runtime.environment import positive_int_setting
from paribus.scoring.judgments import FailureKind
from paribus.text import sanitize

TOO_LONG = "the prompt is too long for the model"
_MAX_MESSAGE_LENGTH = 1000
_MIN_QUERY_SECRET_LENGTH = 8
# OpenAI and vLLM, llama.cpp and Ollama, Anthropic, and Mistral each have their own words for this.
_TOO_LONG_WORDS = re.compile(
    "context.(length|size|window)|maximum model length|prompt is too long|too large for model", re.IGNORECASE
)
_FILTER_CODES = ("content_filter", "content_policy_violation", "invalid_prompt")
_REJECTION_CAUSES = {
    401: "its service did not accept the key",
    402: "its account has no credit left",
    403: "its service does not allow this key to make the request",
    404: "its service has no such model or address",
}


@dataclass(frozen=True)
class Connection:
    """The address of a service's chat completions, and the API key for it. Both are secret."""

    url: str = field(repr=False)
    key: str = field(repr=False)

    @classmethod
    def from_environment(cls, judge_name: str) -> "Connection":
        """Read a judge's settings. One with an address of its own never gets the shared key."""
        judge_prefix = f"PARIBUS_JUDGE_{re.sub('[^A-Z0-9]', '_', judge_name.upper())}"
        prefix = judge_prefix if os.environ.get(f"{judge_prefix}_URL") else "PARIBUS_JUDGE"
        url = _chat_completions_url(os.environ.get(f"{prefix}_URL", "").strip())
        if url is None:
            # Another worker may have the setting, so the work waits.
            cause = f"{prefix}_URL must be its address, such as http://127.0.0.1:8080/v1"
            raise NoJudgment(FailureKind.UNAVAILABLE, cause)
        return cls(url, os.environ.get(f"{prefix}_KEY", "").strip())

    def post(self, body: Mapping[str, Any]) -> Any:
        """Send a request and return the reply's JSON, or its text if it is not JSON."""
        import requests

        timeout_seconds = positive_int_setting("PARIBUS_JUDGE_TIMEOUT", 120)
        try:
            response = requests.post(
                self.url, json=body, headers=self._headers(), timeout=timeout_seconds, allow_redirects=False
            )
        except requests.Timeout:
            cause = f"it did not reply in {timeout_seconds} s"
            raise NoJudgment(FailureKind.UNAVAILABLE, cause, may_pass=True) from None
        except (requests.RequestException, UnicodeError) as error:
            cause = f"it cannot be reached ({type(error).__name__})"
            raise NoJudgment(FailureKind.UNAVAILABLE, cause, may_pass=True) from None
        try:
            reply = json.loads(response.content)
        except (ValueError, RecursionError):
            reply = response.content.decode(errors="replace")
        if response.status_code != 200:
            raise _http_failure(response.status_code, response.headers, reply)
        return reply

    def redact(self, message: str) -> str:
        """Return a service's message as one short line, without the key or the secrets in the address."""
        address = urlsplit(self.url)
        secrets = [self.key, address.password or "", unquote(address.password or "")]
        for name, value in parse_qsl(address.query):
            if name != "api-version" and len(value) >= _MIN_QUERY_SECRET_LENGTH:
                secrets += [address.query, value]
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            message = message.replace(secret, "[hidden]")
        # OpenAI quotes both ends of a wrong key, with stars between them.
        words = ["[hidden]" if "****" in word else word for word in message.split()]
        line = sanitize(" ".join(words))
        return line if len(line) <= _MAX_MESSAGE_LENGTH else line[:_MAX_MESSAGE_LENGTH] + "…"

    def _headers(self) -> dict[str, str]:
        if not self.key:
            return {}
        # Azure's versioned addresses take a key in a header of its own, and only a JSON Web Token as bearer.
        is_azure = "api-version" in dict(parse_qsl(urlsplit(self.url).query))
        is_web_token = self.key.startswith("eyJ") and "." in self.key
        if is_azure and not is_web_token:
            return {"api-key": self.key}
        return {"Authorization": f"Bearer {self.key}"}


def _chat_completions_url(setting: str) -> str | None:
    """Return the address with its path completed and its query kept, or None if it is no HTTP address."""
    try:
        address = urlsplit(setting)
    except ValueError:
        return None
    if address.scheme not in ("http", "https") or not address.hostname:
        return None
    base_path = address.path.rstrip("/").removesuffix("/chat/completions")
    return address._replace(path=f"{base_path}/chat/completions").geturl()


def _http_failure(status: int, headers: Mapping[str, str], reply: Any) -> NoJudgment:
    code, message = error_code_and_message(reply)
    if code == "insufficient_quota":
        return NoJudgment(FailureKind.REJECTED, f"{_REJECTION_CAUSES[402]} (status {status})", message)
    if status >= 500 or status in (408, 409, 429):
        cause = "it is rate-limited (429)" if status == 429 else f"it replied with the status {status}"
        retry_after = retry_after_seconds(headers)
        return NoJudgment(FailureKind.UNAVAILABLE, cause, message, may_pass=True, retry_after=retry_after)
    if code in _FILTER_CODES:
        return NoJudgment(FailureKind.REFUSED, "its service's content filter blocked the prompt", message)
    if status == 413 or _TOO_LONG_WORDS.search(f"{code} {message}"):
        return NoJudgment(FailureKind.UNUSABLE, TOO_LONG, message)
    if 300 <= status < 400:
        cause = "its address redirects to another, which is not followed"
    else:
        cause = _REJECTION_CAUSES.get(status, "its service rejected the request")
    return NoJudgment(FailureKind.REJECTED, f"{cause} (status {status})", message)


def error_code_and_message(reply: Any) -> tuple[str, str]:
    """Read an error that is text or an object, either of which may be nested under the key `error`."""
    error = reply.get("error") or reply if isinstance(reply, dict) else reply
    code = ""
    if isinstance(error, dict):
        code = str(error.get("code") or "")
        error = error.get("message") or error.get("detail") or error
    return code, error if isinstance(error, str) else json.dumps(error, ensure_ascii=False)


def retry_after_seconds(headers: Mapping[str, str]) -> float | None:
    """Return the wait that a reply asks for in milliseconds, in seconds or as a date, or None."""
    seconds = _number(headers.get("retry-after-ms", "")) / 1000
    if math.isnan(seconds):
        seconds = _number(headers.get("Retry-After", ""))
    if math.isnan(seconds):
        # The service's own clock counts, since ours may differ from it.
        sent_at = _timestamp(headers.get("Date", ""))
        now = time.time() if math.isnan(sent_at) else sent_at
        seconds = _timestamp(headers.get("Retry-After", "")) - now
    return capped_retry_after(seconds)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _timestamp(http_date: str) -> float:
    try:
        moment = parsedate_to_datetime(http_date)
    except (ValueError, OverflowError):
        return math.nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
