"""Guessing a first manifest from an items file, for `paribus init` and for the site's New benchmark page.

Every guess is written into the manifest for a person to check. The guesses are separate from a manifest's
defaults, which cannot change because fingerprints depend on them.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from paribus.benchmark.items_file import ItemsFile
from paribus.errors import Refusal, Remedy, quoted_list
from paribus.formats.cells import as_key, parse_cell
from paribus.formats.names import normalize_name, words_of
from paribus.formats.tables.rows import KEY
from paribus.kinds.choice import scaffold as choice
from paribus.kinds.choice.answer_rules import CHOICE_ANSWER_RULES
from paribus.kinds.choice.scaffold import GoldReading, gold_readings, nearest_gold_form
from paribus.kinds.text.scaffold import ANSWER_RULES, GOLD_RULES, bleu_protocol, guess_text, is_reference_name
from paribus.text import is_safe_text
from paribus.values import as_number, is_blank, to_text

# Some of these come from single kinds, which the site may reach only through this module.
__all__ = [
    "ANSWER_RULES",
    "CHOICE_ANSWER_RULES",
    "GOLD_RULES",
    "JUDGE_LABELS",
    "JUDGE_PROMPT",
    "ColumnGuess",
    "ColumnOverrides",
    "GoldReading",
    "Scaffold",
    "bleu_protocol",
    "gold_readings",
    "guess_columns",
    "guess_scaffold",
    "looks_like_sql",
    "nearest_gold_form",
    "numbering_column",
    "open_items",
    "scaffold_from_gold",
    "slug_from",
]

_ID_NAMES = ("id", "question_id", "item_id", "qid", "uid", "ind", "idx", KEY)
# Folded names that mean "the item's id", such as `pid`, `uuid`, `index` or `problem_id`. What may come before
# the ending is listed, since words such as `valid` and `grid` end in "id" too.
_ITEM_ID_NAME = re.compile(
    r"(?:[a-z]|uu|gu|unique|item|question|problem|example|sample|instance|task|query|doc|record|row)?"
    r"(?:id|idx|index)"
)
_PROMPT_NAMES = ("prompt", "question", "query", "input", "text", "sentence", "problem", "source", "src")
_GOLD_NAMES = (
    "gold",
    "answer",
    "answers",
    "target",
    "label",
    "answerKey",
    "reference",
    "expected",
    "correct_answer",
    "ground_truth",
    "gold_answer",
    "references",
    "solution",
    "translation",
    "tgt",
)
_CONTEXT_NAMES = ("context", "passage")
_TAG_NAMES = ("difficulty", "subject", "topic", "category", "level")
JUDGE_LABELS = {"yes": 1, "no": 0}
JUDGE_PROMPT = (
    "Say whether the answer gives the same fact as gold. Wording and extra correct detail do not matter."
)
_EXAMPLE_JUDGE = {
    "name": "my-judge",
    "labels": JUDGE_LABELS,
    "model": "NAME-OF-A-MODEL",
    "prompt": JUDGE_PROMPT,
}


@dataclass(frozen=True)
class ColumnOverrides:
    """The columns that the user named, which are not guessed. Several gold columns are each a field."""

    id: str | None = None
    prompt: Sequence[str] = ()
    gold: Sequence[str] = ()

    @property
    def names(self) -> list[str]:
        return [name for name in (self.id, *self.prompt, *self.gold) if name]


@dataclass
class Scaffold:
    """The guessed parts of a manifest: its kind, and its `[columns]` and `[protocol]` tables."""

    kind: str
    columns: dict[str, Any]
    protocol: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """Messages about the guesses that most need checking."""

    def manifest(self, items: Path, relative_path: str) -> dict[str, Any]:
        """Return the whole manifest. `relative_path` leads from the manifest's folder to the items file."""
        today = datetime.now(UTC).date()
        manifest: dict[str, Any] = {
            "benchmark": slug_from(items.stem) or "benchmark",
            "title": items.stem,
            "kind": self.kind,
            "revision": f"{today:%Y-%m}",
            "released": today,
            "items": relative_path,
        }
        if self.kind == "sql":
            manifest["databases"] = "databases"
        columns = {role: column for role, column in self.columns.items() if column}
        return manifest | {"columns": columns, "protocol": self.protocol}


@dataclass(frozen=True)
class ColumnGuess:
    """The columns that seem to have each role. A role for which none was found is None or empty."""

    id: str | None = None
    question: str | None = None
    context: Sequence[str] = ()
    options: Sequence[str] = ()
    gold: Sequence[str] = ()
    tags: Sequence[str] = ()
    gold_candidates: Sequence[str] = ()
    """The columns that could each be gold, if there are several and so none was chosen."""


def guess_scaffold(items: Path, kind: str | None, overrides: ColumnOverrides) -> Scaffold:
    """Guess the columns and protocol for an items file, and also its kind if that is None."""
    file = open_items(items, overrides.names)
    if kind == "sql" or (kind is None and looks_like_sql(file)):
        columns = {
            "id": _id_column(file, overrides),
            "prompt": next(iter(overrides.prompt), None),
            "gold": next(iter(overrides.gold), None),
        }
        return Scaffold("sql", columns, protocol={"time_limit": 30})

    guess = guess_columns(file, overrides)
    if candidates := guess.gold_candidates:
        raise Refusal(f"{quoted_list(candidates)} could each be the gold.", Remedy("gold", candidates))
    if not guess.question and (guess.gold or not guess.options):
        raise _no_column_refusal("prompt", file)
    if not guess.gold:
        raise _no_column_refusal("gold", file)
    scaffold = scaffold_from_gold(file, kind, guess.gold, guess.options, has_context=bool(guess.context))
    scaffold.columns = {
        "id": guess.id,
        "prompt": [guess.question, *guess.context] if guess.context else guess.question,
        **scaffold.columns,
        "tags": list(guess.tags),
    }
    return scaffold


def slug_from(name: str) -> str:
    """Return a short name for a benchmark, which is empty if `name` has no ASCII letter or digit."""
    return re.sub(r"[^a-z0-9]", "-", name.lower()).strip("-")[:64]


def open_items(path: Path, named: Sequence[str] = ()) -> ItemsFile:
    """Read an items file that has no manifest yet. `named` are headings that it is known to have."""
    return ItemsFile(path, [*_ID_NAMES, *_PROMPT_NAMES, *_GOLD_NAMES, *named])


def looks_like_sql(file: ItemsFile) -> bool:
    return bool(file.find(["db_id"]) and file.find(["SQL", "query"]))


def guess_columns(file: ItemsFile, overrides: ColumnOverrides) -> ColumnGuess:
    """Guess the role of as many columns as can be told, for any kind but SQL."""
    id_column = _id_column(file, overrides)
    prompt = file.optional("prompt", next(iter(overrides.prompt), None), _PROMPT_NAMES)
    gold = [file.require("gold", [name]) for name in overrides.gold] or _usual_gold_column(file)
    options = choice.find_options(file, taken=[id_column, prompt, *gold], gold=gold[0] if gold else None)
    candidates: list[str] = []
    # Where the names say nothing, the options tell which column is gold, and the rest go by their values.
    if options and not (prompt and gold):
        if not id_column:
            id_column = numbering_column(file, _unused_columns(file, options, [prompt, *gold]))
        if not gold:
            unused = _unused_columns(file, options, [id_column, prompt])
            candidates = choice.columns_naming_options(file, options, unused)
            gold = candidates if len(candidates) == 1 else []
        if not prompt:
            unused = _unused_columns(file, options, [id_column, *gold, *candidates])
            prompt = _longest_text_column(file, unused, options)

    context = [file.require("prompt", [name]) for name in overrides.prompt[1:]] or [
        column for column in _find_each(file, _CONTEXT_NAMES) if column not in (prompt, *gold)
    ]
    return ColumnGuess(
        id=id_column,
        question=prompt,
        context=context,
        options=options,
        gold=gold,
        tags=_find_each(file, _TAG_NAMES),
        gold_candidates=[] if gold else candidates,
    )


def _id_column(file: ItemsFile, overrides: ColumnOverrides) -> str | None:
    return file.optional("id", overrides.id, _ID_NAMES) or _other_id_column(file, taken=overrides.names)


def _find_each(file: ItemsFile, names: Sequence[str]) -> list[str]:
    """Return the column for each of the names that the file has."""
    return [column for name in names if (column := file.find([name]))]


def _unused_columns(file: ItemsFile, options: Sequence[str], taken: Sequence[str | None]) -> list[str]:
    """Return the columns that are not taken, and are neither options nor nested inside them."""
    return [
        column
        for column in file.columns
        if column not in (*taken, *options) and column.partition(".")[0] not in options
    ]


def _no_column_refusal(role: str, file: ItemsFile) -> Refusal:
    return Refusal(
        f"no column looks like the {role}. Name one of {quoted_list(file.columns, 20)} with --{role}."
    )


def _usual_gold_column(file: ItemsFile) -> list[str]:
    """Return a list of the first column that has a usual name for gold and is not empty, if there is one."""
    for column in _find_each(file, _GOLD_NAMES):
        if not all(is_blank(row.values.get(column)) for row in file.rows):
            return [column]
    return []


def _other_id_column(file: ItemsFile, taken: Sequence[str]) -> str | None:
    """Return a column that is named like an id and has a different value in every row, if there is one.

    A name for the item's own id, such as `pid`, is preferred to any other, such as `image_id`.
    """
    excluded = {normalize_name(name) for name in ("db_id", *taken)}
    columns = [column for column in file.columns if normalize_name(column) not in excluded]
    item_ids = [column for column in columns if _ITEM_ID_NAME.fullmatch(normalize_name(column))]
    other_ids = [column for column in columns if words_of(column)[-1:] == ["id"]]
    return next((column for column in item_ids + other_ids if _identifies_rows(file, column)), None)


def _identifies_rows(file: ItemsFile, column: str) -> bool:
    """Return whether there are several rows, and each has its own plain name or number in this column."""
    values = file.cells(column)
    if any(isinstance(value, list | dict) for value in values):
        return False
    keys = {key for key in map(as_key, values) if key and is_safe_text(key)}
    return len(keys) == len(values) > 1


def numbering_column(file: ItemsFile, columns: Sequence[str]) -> str | None:
    """Return the file's first column if it is among `columns` and counts upwards, as question numbers do."""
    column = file.columns[0]
    keys = [as_key(row.values.get(column)) or "" for row in file.rows]
    numbers = [int(key) for key in keys if key.isdecimal() and len(key) < 10]
    counts_up = len(numbers) == len(keys) > 1 and numbers == sorted(set(numbers))
    return column if counts_up and column in columns else None


def _longest_text_column(file: ItemsFile, columns: Sequence[str], options: Sequence[str]) -> str | None:
    """Return the one of `columns` that has the most distinct text, which is likely to be the question.

    Columns before the options are preferred, since an explanation after them is often longer.
    """

    def distinct_text_length(column: str) -> int:
        return sum(map(len, {to_text(row.values.get(column) or "") for row in file.rows}))

    leading = [column for column in file.columns[: file.columns.index(options[0])] if column in columns]
    return max(leading or columns, key=distinct_text_length, default=None)


def scaffold_from_gold(
    file: ItemsFile, kind: str | None, gold: Sequence[str], options: Sequence[str], *, has_context: bool
) -> Scaffold:
    """Guess the gold's columns and the protocol for any kind but SQL, and the kind itself if it is None."""
    cells = file.cells(gold[0])
    values = [*map(parse_cell, cells)]
    are_objects = all(isinstance(value, dict) for value in values)
    is_classifier = not options and choice.are_classes(gold[0], values)
    text = guess_text(gold[0], cells, has_context=has_context)
    if kind is None:
        are_references = bool(text) and all(map(is_reference_name, gold))
        if (len(gold) > 1 and not are_references) or (are_objects and not text):
            kind = "fields"
        elif options or is_classifier or choice.are_class_labels(values):
            kind = "choice"
        else:
            kind = "text" if text else "judged"

    columns: dict[str, Any] = {"gold": gold[0]}
    if kind == "choice":
        guess = choice.guess_from_options(file, gold[0], options) if options else choice.guess_classes(values)
        metrics = {"metrics": ["accuracy", "macro_f1"]} if is_classifier else {}
        return Scaffold(kind, columns | guess.columns, protocol=guess.protocol | metrics, notes=guess.notes)
    if kind == "text":
        columns["gold"] = list(gold) if len(gold) > 1 else gold[0]
        return Scaffold(kind, columns, text.protocol, [text.note]) if text else Scaffold(kind, columns)
    if kind == "custom":
        note = "Write scorer.py beside it, with a function score(prompt, gold, answer)."
        return Scaffold(kind, columns, protocol={"scorer": "scorer.py"}, notes=[note])
    if kind == "judged":
        note = (
            "Name the judge's model in it and set PARIBUS_JUDGE_URL, or give it a table of judgments instead."
        )
        return Scaffold(kind, columns, protocol={"judge": _EXAMPLE_JUDGE}, notes=[note])
    if are_objects and len(gold) == 1:
        fields = {name: _guess_match([value.get(name) for value in values]) for name in values[0]}
        return Scaffold(kind, columns, protocol={"fields": fields})
    fields = {name: _guess_match(file.cells(name)) for name in gold}
    return Scaffold(kind, columns={}, protocol={"fields": fields})


def _guess_match(cells: Sequence[Any]) -> str:
    """Return the name of the rule by which a field with these gold values should be matched."""
    values = [parse_cell(cell) for cell in cells if not is_blank(cell)]
    if any(isinstance(value, list) for value in values):
        return "set"
    if all(to_text(value).casefold() in ("true", "false") for value in values):
        return "bool"
    # A code such as 01230 is not a number.
    if all(as_number(value) is not None and not re.match(r"0\d", to_text(value)) for value in values):
        return "number"
    return "folded"
