"""A first manifest, from what an items file looks like. Every guess is written out, for a person to check."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from paribus.errors import Refusal, some
from paribus.items_file import ItemsFile
from paribus.plain.values import as_number, as_structure, is_blank, spelt

_IDS = ("id", "question_id", "item_id", "qid", "uid", "ind", "idx")
_PROMPTS = ("prompt", "question", "query", "input", "text", "sentence")
_GOLD = ("gold", "answer", "answers", "target", "label", "answerKey", "reference", "expected")
_OPTIONS = ("options", "choices", "endings")
_TAGS = ("difficulty", "subject", "topic", "category")
_MOST_OPTIONS = 10
_JUDGE = "Say whether the answer gives the same fact as gold. Wording and extra correct detail do not matter."


def sketch(items: Path, kind: str | None, given: Mapping[str, Any]) -> dict[str, Any]:
    """`given` may name the columns id, prompt and gold. Several gold columns are fields."""
    file = ItemsFile(
        items, [*_IDS, *_PROMPTS, *_GOLD, *filter(None, [given["id"], given["prompt"]]), *given["gold"]]
    )
    slug = (
        "".join(each if each.isascii() and each.isalnum() else "-" for each in items.stem)
        .strip("-")
        .lower()[:64]
    )
    kind = kind or ("sql" if file.find(["db_id"]) and file.find(["SQL", "query"]) else None)
    columns = {"id": file.optional("id", given["id"], _IDS)}
    if kind == "sql":
        columns |= {"prompt": given["prompt"], "gold": next(iter(given["gold"]), None)}
        own: dict[str, Any] = {"databases": "databases", "protocol": {"time_limit": 30}}
    else:
        columns["prompt"] = _column(file, "prompt", given["prompt"], _PROMPTS)
        gold = [file.require("gold", [name]) for name in given["gold"]] or [
            _column(file, "gold", None, _GOLD)
        ]
        kind, more, protocol = _plain(file, kind, gold)
        more["tags"] = [found for name in _TAGS if (found := file.find([name]))]
        columns, own = columns | more, {"protocol": protocol}
    today = datetime.now(UTC).date()
    manifest = {
        "benchmark": slug or "benchmark",
        "title": items.stem,
        "kind": kind,
        "revision": f"{today:%Y-%m}",
    }
    return (
        manifest
        | {"released": today, "items": "", "columns": {key: it for key, it in columns.items() if it}}
        | own
    )


def _column(file: ItemsFile, role: str, named: str | None, usual: Sequence[str]) -> str:
    if found := file.optional(role, named, usual):
        return found
    raise Refusal(f"no column looks like the {role}. Name one of {some(file.columns, 20)} with --{role}.")


def _plain(file: ItemsFile, kind: str | None, gold: list[str]) -> tuple[str, dict[str, Any], dict[str, Any]]:
    values = [as_structure(row.values.get(gold[0])) for row in file.rows]
    lettered = [
        each for each in file.columns if re.fullmatch(r"[A-J]|(?i:(option|choice|ending)[ _]?[a-j0-9])", each)
    ]
    options = file.find(_OPTIONS) or (lettered if len(lettered) > 1 else None)
    distinct = list(dict.fromkeys(map(spelt, values)))
    few = 1 < len(distinct) <= min(_MOST_OPTIONS, len(values) / 2) and not any(
        isinstance(it, list | dict) for it in values
    )
    objects = all(isinstance(each, dict) for each in values)
    guessing = kind is None
    kind = kind or ("fields" if len(gold) > 1 or objects else "choice" if options or few else "judged")
    if kind == "judged" and guessing and _match(values) == "number":
        kind = "fields"
    if kind == "choice":
        return kind, {"gold": gold[0], "options": options}, {} if options else {"options": distinct}
    if kind == "judged":
        judge = {
            "name": "my-judge",
            "labels": {"yes": 1, "no": 0},
            "model": "NAME-OF-A-MODEL",
            "prompt": _JUDGE,
        }
        return kind, {"gold": gold[0]}, {"judge": judge}
    if objects and len(gold) == 1:
        return (
            kind,
            {"gold": gold[0]},
            {"fields": {name: _match([it.get(name) for it in values]) for name in values[0]}},
        )
    return kind, {}, {"fields": {name: _match([row.values.get(name) for row in file.rows]) for name in gold}}


def _match(cells: Sequence[Any]) -> str:
    values = [as_structure(each) for each in cells if not is_blank(each)]
    if any(isinstance(each, list) for each in values):
        return "set"
    if all(spelt(each).casefold() in ("true", "false") for each in values):
        return "bool"
    # A code such as 01230 is no number.
    return (
        "number"
        if all(as_number(it) is not None and not re.match(r"0\d", spelt(it)) for it in values)
        else "folded"
    )
