"""Keeps the long texts of a large file on disk, so that gigabytes of outputs can be read in little memory.

In memory, a long text is replaced by a *stand-in*: its two ends, around a marker that names its middle.
Equal texts have equal stand-ins. Whatever reads a text, and does not only pass it on, must `restore` it.
"""

import hashlib
import os
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar

import apsw
from msgspec import Struct
from msgspec.structs import astuple

from paribus.errors import Refusal, ServiceUnavailable
from paribus.files import MAX_BYTES, MAX_VALUES
from paribus.values import as_structure

ValueT = TypeVar("ValueT")
_Container = list[Any] | dict[str, Any]

_MIN_LENGTH = 400
_END_LENGTH = 16
# Rows share the names of their columns, so a key up to this length is not counted for each row.
_NAME_LENGTH = 40
# The line break keeps a stand-in from being valid JSON where its text is not.
_MARKER = re.compile(r"<\n([0-9a-f]{32})>")


class LongTexts:
    """The texts that one file has set aside. Unless it is `enabled`, it leaves every value as it is."""

    def __init__(self, *, enabled: bool) -> None:
        self.enabled = enabled
        # A file cannot hold a marker of its own, since it cannot know this.
        self._secret = os.urandom(16)
        self.reset_counts()

    def keep(self, value: ValueT) -> ValueT:
        """Shorten a value that stays in memory, and refuse the file once too much of it has stayed."""
        if not self.enabled:
            return value
        kept: ValueT = _map_texts(value, self._keep_text, self._count_members)
        if self._kept_characters > MAX_BYTES:
            raise Refusal(
                f"apart from its long texts, the file holds more than {MAX_BYTES // 2**20} MB. "
                "Leave out the columns that scoring does not need."
            )
        return kept

    def reset_counts(self) -> None:
        """Count from nothing again, so that a second reading of the file has the same limits."""
        self._kept_values = 0
        self._kept_characters = 0

    def shorten(self, value: ValueT) -> ValueT:
        """Return a value with a stand-in for each long text in it, at any depth."""
        return _map_texts(value, self._shorten_text) if self.enabled else value

    def restore(self, value: ValueT) -> ValueT:
        """Return a value with the whole text in place of each stand-in in it."""
        return _map_texts(value, self._restore_text) if self.enabled else value

    def _count_members(self, members: _Container) -> None:
        self._kept_values += len(members)
        if isinstance(members, dict):
            self._kept_characters += sum(len(key) for key in members if len(key) > _NAME_LENGTH)
        if self._kept_values > 2 * MAX_VALUES:
            raise Refusal(
                "the file holds too many values. "
                "Leave out the columns that scoring does not need, such as those with a value for each token."
            )

    def _keep_text(self, text: str) -> str:
        kept = self._shorten_text(text)
        self._kept_characters += len(kept)
        return kept

    def _shorten_text(self, text: str) -> str:
        if len(text) < _MIN_LENGTH:
            return text
        # Space at the ends does not count, so that stripping a stand-in gives that of the stripped text.
        start = len(text) - len(text.lstrip()) + _END_LENGTH
        end = len(text.rstrip()) - _END_LENGTH
        if end - start < _MIN_LENGTH or as_structure(text) is not text:
            return text
        middle = text[start:end].encode(errors="surrogatepass")
        digest = hashlib.sha256(self._secret + middle).digest()[:16]
        self._execute("INSERT OR IGNORE INTO texts VALUES (?, ?)", digest, middle)
        return f"{text[:start]}<\n{digest.hex()}>{text[end:]}"

    def _restore_text(self, text: str) -> str:
        return _MARKER.sub(self._middle_of, text) if "<\n" in text else text

    def _middle_of(self, marker: re.Match[str]) -> str:
        middle = self._execute("SELECT middle FROM texts WHERE digest = ?", bytes.fromhex(marker[1]))
        return marker[0] if middle is None else str(middle, "utf-8", "surrogatepass")

    def _execute(self, statement: str, *parameters: bytes) -> Any:
        try:
            return self._database.execute(statement, parameters).get
        except (apsw.FullError, apsw.IOError, apsw.CantOpenError) as error:
            raise ServiceUnavailable(
                f"The file's long texts cannot be kept in the temporary folder, TMPDIR ({error})."
            ) from None

    @cached_property
    def _database(self) -> apsw.Connection:
        """A database with no name is a temporary file, which SQLite deletes with the connection."""
        database = apsw.Connection("")
        database.execute(
            "PRAGMA journal_mode = OFF; CREATE TABLE texts (digest BLOB PRIMARY KEY, middle BLOB); BEGIN"
        ).fetchall()
        return database


class RestoredValues(Mapping[int, Any]):
    """Values by position, each of which is restored as it is read. `work_out` gives them, on first use."""

    def __init__(self, work_out: Callable[[], Mapping[int, Any]], long_texts: LongTexts) -> None:
        self._work_out = work_out
        self._long_texts = long_texts

    @cached_property
    def _shortened(self) -> Mapping[int, Any]:
        values = self._work_out()
        # The function may hold all of a file's records.
        del self._work_out
        return values

    def __len__(self) -> int:
        return len(self._shortened)

    def __iter__(self) -> Iterator[int]:
        return iter(self._shortened)

    def __getitem__(self, position: int) -> Any:
        return self._long_texts.restore(self._shortened[position])


def _map_texts(
    value: Any, change: Callable[[str], str], count: Callable[[_Container], None] | None = None
) -> Any:
    """Change each text in a JSON value, a struct or a tuple. `count` is given each list and object."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, Struct):
        return type(value)(*_map_texts(astuple(value), change, count))
    if not (value and isinstance(value, list | dict | tuple)):
        return value
    if count and not isinstance(value, tuple):
        count(value)
    if isinstance(value, list):
        return [_map_texts(member, change, count) for member in value]
    if isinstance(value, tuple):
        members = [member and _map_texts(member, change, count) for member in value]
        return value._make(members) if hasattr(value, "_make") else tuple(members)
    return {key: _map_texts(member, change, count) for key, member in value.items()}
