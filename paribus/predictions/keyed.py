"""BIRD's layout: one JSON object, whose values may end in the name of their database."""

from typing import Any

from paribus.errors import Refusal, quoted
from paribus.files import parse_json
from paribus.predictions.records import Record

# BIRD puts a tab on each side. Editors and scripts turn those into spaces.
_MARK = "----- bird -----"


class _Object(dict[str, Any]):
    """Remembers repeated keys, which a dict would drop in silence."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


def read(text: str) -> list[Record] | None:
    if not text.lstrip().startswith("{"):
        return None
    pairs = parse_json(text, objects=_Object).pairs
    nested = [key for key, value in pairs if isinstance(value, list | dict)]
    wrapped = [key for key, value in pairs if isinstance(value, list) and len(value) > len(pairs)]
    if wrapped or 2 * len(nested) > len(pairs):
        first = quoted((wrapped or nested)[0])
        raise Refusal(f"each value must be the answer itself, but {first} holds a list or an object.")
    return [_record(key.strip(), value) for key, value in pairs]


def _record(key: str, value: Any) -> Record:
    if isinstance(value, str):
        sql, mark, rest = value.rpartition(_MARK)
        if mark and not {"'", '"', "\n"} & set(rest.strip()):
            return Record(key, sql.strip(" \t\r\n"), rest.strip() or None)
        return Record(key, value.strip())
    return Record(key, value)
