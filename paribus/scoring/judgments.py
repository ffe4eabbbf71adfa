"""A judge's labels for one answer, the key under which they are stored, and the stores that keep them."""

import json
import threading
import typing
import unicodedata
from collections.abc import Mapping
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import Any

import apsw
from msgspec import Struct
from msgspec.structs import asdict

from paribus.benchmark.dataset import Item
from paribus.benchmark.hashing import digest
from paribus.errors import HostFailure
from paribus.values import normalize_newlines, to_text

# The version of what is sent to an endpoint around the protocol's prompt.
REQUEST_VERSION = 1


class Judgment(Struct, frozen=True):
    labels: Mapping[str, str]
    """The label for each aspect."""
    reasoning: str = ""


class FailureKind(StrEnum):
    """The ways in which a request to a judge's model can end without a judgment."""

    UNAVAILABLE = "unavailable"
    """The service is down or busy, which will pass."""
    REJECTED = "rejected"
    """The service would reject any such request, for its key, its model or its parameters."""
    REFUSED = "refused"
    """The model, or the service's content filter, refused this answer."""
    UNUSABLE = "unusable"
    """The prompt or the reply for this answer was cut, or the reply holds no label."""


class JudgeFailure(Struct, frozen=True):
    """Why a judge's model gave no judgment of an answer."""

    kind: FailureKind
    cause: str
    """Our own words, such as "it refused to judge the answer". Anyone may read them."""
    message: str = ""
    """The service's words, without the key. They may quote gold, so they are for maintainers only."""

    @property
    def needs_label(self) -> bool:
        """Whether the failure is particular to the answer, so that asking again would only cost money."""
        return self.kind in (FailureKind.REFUSED, FailureKind.UNUSABLE)


class JudgmentStore(typing.Protocol):
    """A store in which each judgment is saved once, under its `judgment_key`, and never changed."""

    has_queue: bool
    """Whether work can go back to a queue, and so need not sleep through a long rate limit."""

    def get(self, key: str) -> Judgment | None: ...

    def put(self, key: str, judgment: Judgment) -> Judgment:
        """Store a judgment and return it, or return the earlier one if its key is taken."""

    def get_failure(self, key: str) -> JudgeFailure | None:
        """Return the failure that is remembered for the last request with this key."""

    def put_failure(self, key: str, failure: JudgeFailure) -> None: ...


def judged_text(answer: Any) -> str:
    """Return an answer as a judge sees it, normalising what can change when a table is saved.

    Line ends and Unicode form do change then, and must not make it another answer.
    """
    return unicodedata.normalize("NFC", normalize_newlines(to_text(answer))).strip()


def judgment_key(judge: Mapping[str, Any], item: Item, answer: Any) -> str:
    """Return the key under which a judgment is stored. It includes gold, so new gold is judged again."""
    request_version = REQUEST_VERSION if "model" in judge else None
    return digest("judgment", [judge, request_version, item.prompt_hash, item.gold_hash, judged_text(answer)])


class LocalJudgmentStore:
    """Holds the judgments of a manifest's table, and saves those from endpoints in a SQLite file."""

    has_queue = False

    def __init__(self, table: Mapping[str, Judgment], path: Path) -> None:
        self._table = table
        self._path = path
        self._lock = threading.Lock()

    def get(self, key: str) -> Judgment | None:
        if key in self._table or not self._path.exists():
            return self._table.get(key)
        stored_json = self._execute("SELECT judgment FROM judgments WHERE key = ?", key)
        return Judgment(**json.loads(stored_json)) if stored_json else None

    def put(self, key: str, judgment: Judgment) -> Judgment:
        self._execute("INSERT OR IGNORE INTO judgments VALUES (?, ?)", key, json.dumps(asdict(judgment)))
        return self.get(key) or judgment

    def get_failure(self, key: str) -> JudgeFailure | None:
        if not self._path.exists():
            return None
        stored = self._execute("SELECT cause, message FROM refusals WHERE key = ?", key)
        return JudgeFailure(FailureKind.REFUSED, *stored) if stored else None

    def put_failure(self, key: str, failure: JudgeFailure) -> None:
        """Remember a refusal. After any other failure, the user may mend the server and run again."""
        if failure.kind is FailureKind.REFUSED:
            values = (key, failure.cause, failure.message)
            self._execute("INSERT OR IGNORE INTO refusals VALUES (?, ?, ?)", *values)

    def _execute(self, sql: str, *values: str) -> Any:
        try:
            with self._lock, closing(apsw.Connection(str(self._path))) as db:
                db.set_busy_timeout(10_000)
                db.execute(
                    "CREATE TABLE IF NOT EXISTS judgments (key TEXT PRIMARY KEY, judgment TEXT NOT NULL)"
                )
                db.execute(
                    "CREATE TABLE IF NOT EXISTS refusals (key TEXT PRIMARY KEY, cause TEXT, message TEXT)"
                )
                return db.execute(sql, values).get
        except apsw.Error as error:
            raise HostFailure(f"The stored judgments in {self._path} cannot be used: {error}") from None
