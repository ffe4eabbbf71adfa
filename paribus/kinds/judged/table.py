"""Reads and writes tables of judgments, in which people label the answers to a judged benchmark.

A row has an item's id, an answer, and a label for each aspect. Tables are edited in spreadsheets, which
rewrite dates and numbers, so each row also has a key that still identifies its answer afterwards.
"""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from paribus.benchmark.dataset import Item
from paribus.benchmark.hashing import digest
from paribus.errors import Refusal, quoted, quoted_list
from paribus.formats import tables
from paribus.formats.cells import as_key
from paribus.formats.names import normalize_name
from paribus.formats.tables.rows import TableHints
from paribus.scoring.judgments import Judgment, judged_text, judgment_key
from paribus.text import escape_formula, unescape_formula
from paribus.values import as_structure, fold, is_blank, to_text

KEY_COLUMN = "row_key"
_ROW_KEY = re.compile("k[0-9a-f]{20}")


class JudgmentRow(NamedTuple):
    """A row of a table of judgments: where it is, such as "row 7", and its item's id and its answer."""

    place: str
    id: str
    answer: str


class UnmatchedRow(NamedTuple):
    """A labelled row that matches no answer, with a sentence that says why."""

    row: JudgmentRow
    cause: str


class MatchedTable(Struct, frozen=True):
    """The result of matching a table's rows with the answers that they label."""

    judgments: dict[str, Judgment]
    """The table's judgments, by `judgment_key`."""
    rows: dict[str, JudgmentRow]
    """The first row of each judgment, with the id and the answer that it was matched to."""
    unmatched: list[UnmatchedRow]
    """The rows whose labels belong to no item."""
    unlabelled_places: list[str]
    """Where the rows are that have no label yet."""


def row_key(item: Item, answer: Any) -> str:
    """Return a key for an answer that a spreadsheet will not rewrite, as it does dates and numbers.

    The leading letter keeps the key from being read as a number. The key does not depend on the judge, so one
    judge's table can be labelled again for another.
    """
    return "k" + digest("judgment row", [item.prompt_hash, item.gold_hash, judged_text(answer)])[:20]


def read_judgments(data: bytes, judge: Mapping[str, Any], items: Sequence[Item]) -> dict[str, Judgment]:
    """Return a table's judgments by key. Rows with no label, or for another revision, are skipped."""
    return match_table(data, judge, items).judgments


def match_table(
    data: bytes, judge: Mapping[str, Any], items: Sequence[Item], answers: Iterable[tuple[Item, Any]] = ()
) -> MatchedTable:
    """Match each row of a table with the answer that it labels.

    `answers` are the known answers, each with its item. A row's key finds its answer among them, even if the
    row's other cells have been rewritten.
    """
    matcher = _RowMatcher(items, answers)
    rows = _read_rows(data, judge)
    judgments: dict[str, Judgment] = {}
    matched_rows: dict[str, JudgmentRow] = {}
    unmatched = []
    unlabelled_places = []
    for cells, place in rows:
        judgment = _read_judgment(cells, place, judge)
        if judgment is None:
            unlabelled_places.append(place)
            continue
        matches = matcher.match(cells)
        if not matches:
            row = JudgmentRow(place, as_key(cells["id"]) or "", judged_text(cells["answer"] or ""))
            unmatched.append(UnmatchedRow(row, matcher.cause_of_no_match(cells)))
        for item, answer in matches:
            key = judgment_key(judge, item, answer)
            if judgments.setdefault(key, judgment).labels != judgment.labels:
                raise Refusal(
                    f"{place}: the answer {quoted(answer)} to item {item.id} has other labels above."
                )
            matched_rows.setdefault(key, JudgmentRow(place, item.id, judged_text(answer)))
    if rows and not any(matcher.items_named(cells) or matcher.match(cells) for cells, _ in rows):
        ids = list(dict.fromkeys(item.id for item in items))
        raise Refusal(f"no row's id is that of an item. The items have {quoted_list(ids)}.")
    return MatchedTable(judgments, matched_rows, unmatched, unlabelled_places)


class _RowMatcher:
    """Finds the item and the answer that a row labels, by the row's key or else by its id and answer."""

    def __init__(self, items: Sequence[Item], answers: Iterable[tuple[Item, Any]]) -> None:
        self._answers = {row_key(item, answer): (item, answer) for item, answer in answers}
        self._items: dict[str, list[Item]] = defaultdict(list)
        for item in items:
            self._items[item.id].append(item)

    def items_named(self, cells: Mapping[str, Any]) -> list[Item]:
        """Return the items that have the row's id."""
        return self._items.get(as_key(cells["id"]) or "", [])

    def match(self, cells: Mapping[str, Any]) -> list[tuple[Item, Any]]:
        """Return each item and answer that a row labels. There are several if items share an id."""
        key = _read_row_key(cells)
        written = [(item, cells["answer"]) for item in self.items_named(cells)]
        if key is None:
            return [(item, answer) for item, answer in written if _describes_item(cells, item)]
        if intact := [pair for pair in written if row_key(*pair) == key]:
            return intact
        if key in self._answers and not self._has_key_of_other_item(cells):
            return [self._answers[key]]
        return []

    def cause_of_no_match(self, cells: Mapping[str, Any]) -> str:
        if self._has_key_of_other_item(cells):
            return f"Its {KEY_COLUMN} belongs to another item. Was the table sorted without that column?"
        if _read_row_key(cells):
            return f"Its {KEY_COLUMN} is that of no answer on this revision."
        if self.items_named(cells):
            return "Its question or gold is not the item's. A spreadsheet may have rewritten it."
        return "No item has this id."

    def _has_key_of_other_item(self, cells: Mapping[str, Any]) -> bool:
        """Return whether a row's key belongs to another item than the one that its id and question name."""
        keyed = self._answers.get(_read_row_key(cells) or "")
        named = self.items_named(cells)
        if keyed is None or any(item.prompt_hash == keyed[0].prompt_hash for item in named):
            return False
        # An id that a spreadsheet rewrote may be another item's, but then the question is not.
        return any(_describes_item({**cells, "gold": None}, item) for item in named)


def _read_row_key(cells: Mapping[str, Any]) -> str | None:
    text = to_text(cells[KEY_COLUMN]).strip().lower()
    return text if _ROW_KEY.fullmatch(text) else None


def _read_rows(data: bytes, judge: Mapping[str, Any]) -> list[tuple[dict[str, Any], str]]:
    """Return each row's cells under our names for the columns, and its place in the file."""
    needed = ["id", "answer", *judge["aspects"]]
    table = tables.read_table(data, TableHints({*map(normalize_name, needed)}))
    columns = {normalize_name(column): column for column in table.columns}
    if table.filled_rows and (absent := [name for name in needed if normalize_name(name) not in columns]):
        raise Refusal(
            f"a table of judgments needs the columns {quoted_list(needed, 12)}, "
            f"and this lacks {quoted_list(absent)}."
        )
    names = (*needed, "reasoning", "question", "gold", KEY_COLUMN)
    return [
        (
            {name: _unescaped(row.cells.get(columns.get(normalize_name(name), ""))) for name in names},
            row.place,
        )
        for row in table.filled_rows
    ]


def _unescaped(cell: Any) -> Any:
    return unescape_formula(cell) if isinstance(cell, str) else cell


def _read_judgment(cells: Mapping[str, Any], place: str, judge: Mapping[str, Any]) -> Judgment | None:
    """Return a row's judgment, or None if it has no labels. An unknown label is refused."""
    if all(is_blank(cells[aspect]) for aspect in judge["aspects"]):
        return None
    labels = {}
    for aspect in judge["aspects"]:
        label = label_of(cells[aspect], judge)
        if label is None:
            raise Refusal(
                f"{place}: {aspect} is {quoted(cells[aspect])}, "
                f"not one of {quoted_list(list(judge['labels']), 12)}."
            )
        labels[aspect] = label
    return Judgment(labels, str(cells["reasoning"] or ""))


def _describes_item(cells: Mapping[str, Any], item: Item) -> bool:
    """Return whether a row's question and gold are the item's, as far as the row gives them.

    A label that was given for another question, or against other gold, says nothing about this item.
    """
    comparisons = ((cells["question"], item.prompt["question"]), (as_structure(cells["gold"]), item.gold))
    return all(
        is_blank(row_value) or fold(to_text(row_value)) == fold(to_text(item_value))
        for row_value, item_value in comparisons
    )


def label_of(value: Any, judge: Mapping[str, Any]) -> str | None:
    """Return the judge's label that a value names, ignoring case and a closing full stop, or None."""
    text = (as_key(to_text(value)) or "").casefold().removesuffix(".")
    return next((label for label in judge["labels"] if label.casefold().removesuffix(".") == text), None)


def write_table(judge: Mapping[str, Any], rows: Iterable[tuple[Item, Any, Judgment | None]]) -> str:
    """Return a CSV table that `read_judgments` reads, with the question and gold for whoever labels it."""
    text = io.StringIO()
    writer = csv.writer(text)
    # An aspect that has the key's name keeps its column.
    has_keys = normalize_name(KEY_COLUMN) not in map(normalize_name, judge["aspects"])
    headings = ["id", "question", "gold", "answer", *judge["aspects"], "reasoning"]
    writer.writerow([*headings, KEY_COLUMN] if has_keys else headings)
    for item, answer, judgment in rows:
        labels = [judgment.labels[aspect] if judgment else "" for aspect in judge["aspects"]]
        cells = [item.id, item.prompt["question"], to_text(item.gold), judged_text(answer), *labels]
        cells.append(judgment.reasoning if judgment else "")
        if has_keys:
            cells.append(row_key(item, answer))
        writer.writerow(map(escape_formula, cells))
    # The byte order mark tells spreadsheets that the text is UTF-8, which cannot hold a lone surrogate.
    return "\ufeff" + text.getvalue().encode(errors="replace").decode()
