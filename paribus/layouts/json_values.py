"""JSON and JSON Lines: a list, an object keyed by item, or columns, bare or inside a wrapper."""

import re
from collections.abc import Collection
from typing import Any

from paribus.errors import Refusal, some
from paribus.files import parse_json_values
from paribus.layouts.names import says_gold, says_predicted
from paribus.layouts.rows import KEY, VALUE, Rows, as_label, folded

# A quoted first line is JSON only if it is the whole line, and then a sheet may still claim it as a heading.
_START = re.compile(r'\s*(?:[{\[]|null\s*$|"((?:[^"\\\r\n]|\\.)*+)"[ \t\r]*$)', re.MULTILINE)
_TITLE = re.compile(
    r"(?:\s*+(?:(?://|#)[^\r\n]*+|`{3,}+ *+\w*+ *+(?=[\r\n])))++"
    r'(?=\s*+(?:[{\[]\s*+["{\[]|"(?:[^"\\\r\n]|\\.)*+" *+[\r\n]))'
)
_NAMES_AN_ITEM = re.compile(r"[\d ]")


class _Repeating(dict[str, Any]):
    """Remembers repeated keys, which a dict would drop in silence."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return plain if len(plain := dict(pairs)) == len(pairs) else _Repeating(pairs)


def bare(text: str) -> str:
    """JSON without the comments above it or the Markdown fence around it. Line numbers stay as they were."""
    if not (title := _TITLE.match(text)):
        return text
    rest = text[title.end() :]
    if "```" in title[0]:
        rest = rest.rstrip().rstrip("`")
    return re.sub(r"[^\r\n]+", "", title[0]) + rest


def read(text: str, names: Collection[str]) -> Rows | None:
    start = _START.match(text)
    if not start or folded(start[1] or "-") in names:
        return None
    values = parse_json_values(text, objects=_object)
    if len(values) == 1:
        return _rows(values[0], names)
    if all(isinstance(each, dict) and len(each) == 1 and _is_keyed(each) for each in values):
        return [row for each in values for row in _rows(each, names)]
    return _rows(values, names)


def _rows(value: Any, names: Collection[str]) -> Rows:
    if isinstance(value, list):
        return [_row(_numbered(each)) for each in value]
    if not isinstance(value, dict):
        return [_row(value)]
    if isinstance(headings := value.get("columns"), list) and isinstance(lines := value.get("data"), list):
        return [dict(zip(map(str, headings), line, strict=False)) for line in lines if isinstance(line, list)]
    parts = {name: each for name, each in value.items() if isinstance(each, list | dict) and each}
    known = [name for name in value if folded(name) in names]
    records = bool(parts) and all(
        isinstance(it, dict) and any(folded(key) in names for key in it) for it in value.values()
    )
    if _is_keyed(value) or (records and not known) or not (parts or known):
        return [_row(each) | {KEY: key} for key, each in getattr(value, "pairs", value.items())]
    # Gold is often saved beside the predictions, and may be the longer of the two.
    parts = {name: each for name, each in parts.items() if not says_gold(name)} or parts
    leading = [each for name, each in parts.items() if says_predicted(name)] or list(parts.values())
    longest = max(map(len, leading), default=0)
    largest = {name: each for name, each in parts.items() if len(each) == longest}
    if len(known) > 1 and not set(known) & set(largest) and not any(map(_holds_records, largest.values())):
        return [_row(value)]
    if not parts:
        return [_row(value)]
    return _unwrapped(largest, names)


def _unwrapped(parts: dict[str, Any], names: Collection[str]) -> Rows:
    """The longest parts of an object: one list of records, or else columns of equal length."""
    tables = [name for name, each in parts.items() if _holds_records(each)]
    if any(map(says_predicted, parts)):
        tables = list(filter(says_predicted, tables))
        parts = {name: each for name, each in parts.items() if name in tables or not _holds_records(each)}
    if len(tables) > 1:
        raise Refusal(
            f"{some(tables)} each hold as many records. Save the one to be read as a file of its own."
        )
    if tables and says_gold(tables[0]):
        return [
            {f"{tables[0]}.{name}": cell for name, cell in row.items()}
            for row in _rows(parts[tables[0]], names)
        ]
    if tables:
        return _rows(parts[tables[0]], names)
    rows: dict[object, dict[str, Any]] = {}
    for name, column in parts.items():
        for key, cell in column.items() if isinstance(column, dict) else enumerate(column):
            rows.setdefault(key, {KEY: key} if isinstance(key, str) else {})[name] = cell
    return list(rows.values())


def _is_keyed(value: dict[str, Any]) -> bool:
    """Ids, positions and questions hold a digit or a space, and the names in a wrapper seldom do."""
    if value and all(key.strip().isdecimal() for key in value):
        return True
    keyed = sum(
        bool(_NAMES_AN_ITEM.search(key)) and not isinstance(each, list) for key, each in value.items()
    )
    return 2 * keyed > len(value)


def _holds_records(part: Any) -> bool:
    members = part.values() if isinstance(part, dict) else part
    return 2 * sum(isinstance(each, dict | list) for each in members) > len(part)


def _numbered(value: Any) -> Any:
    """A row that was saved as a list, with its key first."""
    if isinstance(value, list) and len(value) > 1 and (as_label(value[0]) or "").isdecimal():
        return {KEY: value[0]} | {f"column {at}": cell for at, cell in enumerate(value[1:], start=2)}
    return value


def _row(value: Any) -> dict[str, Any]:
    """The fields of an inner object are columns too, as `output.sql`."""
    if not isinstance(value, dict):
        return {VALUE: value}
    inner = {
        f"{name}.{key}": cell
        for name, each in value.items()
        if isinstance(each, dict)
        for key, cell in each.items()
    }
    return {**value, **inner}
