"""Which column of a predictions file is the answer, and which say what it is the answer to."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from paribus.errors import Ambiguous, Refusal, quoted, some
from paribus.kinds import KINDS
from paribus.layouts.names import says_gold, says_predicted, words
from paribus.layouts.rows import KEY, LOGGED, POSITION, RUN, VALUE, Rows, as_label, folded
from paribus.plain.values import is_blank
from paribus.protocols import Protocol
from paribus.revisions import Revision

# Folded, from the surest name of an item to the least sure. A layout's own (key) folds to key.
_KEYS = ["questionid", "qid", "itemid", "instanceid", "exampleid", "sampleid", "id", "key", "index", "idx"]
_KEYS += ["position", "sqlidx", "row", "no", "number", "unnamed0"]
_QUESTIONS = ["question", "questiontext", "nl", "nlq", "utterance"]
_DATABASES = ["dbid", "database", "db", "dbname", "databasename", "databaseid"]
_ANSWERS = ["sql", "query", "answer", "prediction", "predictions", "pred", "predsql", "predictedsql"]
_ANSWERS += ["predictsql", "generatedsql", "predictedquery", "output", "response", "completion"]
KNOWN_NAMES = frozenset((*_KEYS, *_QUESTIONS, *_DATABASES, *_ANSWERS, "gold", "goldsql"))

_CONTEXT = {
    "prompt",
    "input",
    "instruction",
    "schema",
    "evidence",
    "error",
    "reasoning",
    "explanation",
    "hint",
    "options",
    "choices",
}
_ANSWER_WORDS = {
    "sql",
    "query",
    "answer",
    "output",
    "response",
    "completion",
    "choice",
    "letter",
    "option",
    "logprobs",
}
_PREDICTED_FIELD = re.compile("^(predicted|prediction|pred)|(predicted|prediction|pred)$")
FIELDS = "(fields)"
"""Stands for the columns that are named like the fields of an answer."""
Cells = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Columns:
    answer: str
    keys: Sequence[str]
    question: str | None
    database: str | None
    warnings: Sequence[str] = ()
    fields: Mapping[str, str] = field(default_factory=dict)
    """The column of each field, for the answer `FIELDS`."""
    rivals: Sequence[str] = ()
    """Other columns that could be the answer, should the chosen one turn out to be gold."""

    logged: bool = False

    @property
    def named_answer(self) -> str:
        return (
            ""
            if self.answer in (VALUE, f"{LOGGED}none", f"{LOGGED}completion")
            else self.answer.removeprefix(LOGGED)
        )


def choose_columns(
    rows: Rows, revision: Revision, protocol: Protocol, answer: str | None, *, logged: bool
) -> Columns:
    kind = KINDS[protocol.scorer]
    cells: dict[str, list[Any]] = defaultdict(list)
    for row in rows:
        for column, cell in row.items():
            cells[column].append(cell)

    def named(names: Sequence[str]) -> list[str]:
        own = {column: name for column in cells if (name := folded(column.rpartition(".")[2])) in names}
        return sorted(own, key=lambda column: (names.index(own[column]), "." in column))

    question, database = (next(iter(named(names)), None) for names in (_QUESTIONS, _DATABASES))
    names = kind.answer_fields(protocol)
    predicted = {
        name: it
        for name in names
        for it in cells
        if _PREDICTED_FIELD.sub("", folded(it)) == folded(name) != folded(it)
    }
    fields = predicted or {name: it for name in names for it in cells if folded(it) == folded(name)}
    database = database if revision.database_hashes or kind.text_only else None
    keys = [it for it in named(_KEYS) if it not in fields.values()]
    unnamed = [it for it in cells if it not in (*keys, *fields.values(), VALUE, RUN) and not says_answer(it)]
    keys += [it for it in unnamed if _names_items(cells[it], len(rows), revision)]
    if logged:
        filters = [it.removeprefix(LOGGED) for it in cells if it.startswith(LOGGED)]
        return Columns(
            LOGGED + _the_filter(filters, answer), sorted(keys, key=POSITION.__eq__), None, None, logged=True
        )
    # So that ids of some other kind lead to a refusal, and not to the order of the file.
    keys = keys or [
        it
        for it in cells
        if it != database and {"id", "ids", "ref"} & {*words(it)[-1:]} and _all_differ(cells[it])
    ]
    others = {column: own for column, own in cells.items() if column not in (*keys, question, database, KEY)}
    if fields:
        others = {it: own for it, own in others.items() if it not in fields.values()} | {FIELDS: []}
    if answer:
        return Columns(_the_one_named(answer, list(others)), keys, question, database, fields=fields)
    if predicted:
        return Columns(FIELDS, keys, question, database, fields=fields)
    if 2 * len(cells.get(VALUE, ())) >= len(rows):
        return Columns(VALUE, keys, question, database)
    chosen = _the_only_answer(rows, others, revision, protocol, has_questions=bool(question))
    if says_predicted(chosen):
        return Columns(chosen, keys, question, database)
    if not kind.text_only:
        rivals = [it for it in _possible(others) if it != chosen and not it.startswith(f"{chosen}.")]
        return Columns(chosen, keys, question, database, fields=fields, rivals=rivals)
    doubtful = len(revision.items) >= 20 and _holds_gold(cells[chosen], revision)
    return Columns(
        chosen, keys, question, database, [f"Most of {quoted(chosen)} is gold, word for word."] * doubtful
    )


def says_answer(column: str) -> bool:
    return says_predicted(column) or bool(_ANSWER_WORDS & {*words(column)[-1:]}) or column.startswith(LOGGED)


def _the_filter(filters: Sequence[str], named: str | None) -> str:
    """A harness logs an answer for each of its filters, and reports a score for each."""
    if named and named not in filters:
        raise Refusal(f"the log has no filter {quoted(named)}. It has {some(filters, 12)}.")
    if not named and len(filters) > 1:
        raise Ambiguous(
            f"the log has the answers of {len(filters)} filters: {some(filters, 12)}.",
            "answer_column",
            filters,
        )
    return named or filters[0]


def _possible(cells: Cells) -> list[str]:
    return [it for it in cells if it != VALUE and not says_gold(it) and not _CONTEXT & {*words(it)[-1:]}]


def _names_items(cells: Sequence[Any], rows: int, revision: Revision) -> bool:
    """A column of ids or positions, whatever its name, is not passed over for the order of the file."""
    labels = {as_label(cell) for cell in cells if isinstance(cell, str | int | float)}
    names = {listing.id for listing in revision.listings} | set(map(str, range(len(revision.listings) + 1)))
    return rows > 2 and 10 * len(labels & names - {None}) >= 9 * rows


def _all_differ(cells: Sequence[Any]) -> bool:
    return 10 * len(set(map(str, cells))) >= 9 * len(cells)


def _the_one_named(name: str, columns: Sequence[str]) -> str:
    found = [each for each in columns if each == name] or [
        each for each in columns if folded(each) == folded(name)
    ]
    if not found:
        raise Refusal(
            f"there is no answer column {quoted(name)}. The candidates are {some(columns, 12) or 'none'}."
        )
    if says_gold(found[0]):
        raise Refusal(
            f"{quoted(name)} names gold, which is never taken for the answer. Rename it if it is not."
        )
    return found[0]


def _the_only_answer(
    rows: Rows, cells: Cells, revision: Revision, protocol: Protocol, *, has_questions: bool
) -> str:
    kind, possible = KINDS[protocol.scorer], _possible(cells)
    types = (str, list) if kind.text_only else (str, list, dict, int, float)
    if not kind.text_only:
        # The members of an answer that is an object are no rivals of it.
        whole = [it for it in possible if says_answer(it)]
        possible = [
            it for it in possible if it.rpartition(".")[0] not in whole or says_answer(it.rpartition(".")[2])
        ]
    filled = {
        it: [cell for cell in cells[it] if isinstance(cell, str | dict) and not is_blank(cell)][:200]
        for it in possible
    }
    alike = [
        it
        for it in possible
        if it == FIELDS
        or 4 * sum(kind.resembles_an_answer(c, protocol) for c in filled[it]) > len(filled[it])
    ]
    predicted = [
        it for it in possible if says_predicted(it) and any(isinstance(cell, types) for cell in cells[it])
    ]
    # An items file calls its gold SQL or query, and people add their predictions beside it.
    copied = [
        it for it in alike if kind.text_only and it not in predicted and _holds_gold(cells[it], revision)
    ]
    if has_questions or predicted or len(alike) > len(copied):
        possible, alike = ([each for each in own if each not in copied] for own in (possible, alike))
    # Beside a column that says it is predicted, a bare "sql" is the gold of some revision.
    rivals = [it for it in alike if it in predicted or folded(it) not in ("sql", "query")]
    by_name = [it for it in possible if _ANSWER_WORDS & {*words(it)}]
    candidates = rivals if set(predicted) & set(alike) else predicted + alike
    candidates = candidates or by_name or (possible if len(cells) == 1 else [])
    if not candidates:
        gold = [it for it in cells if it in copied or says_gold(it)]
        raise Refusal(
            "no column holds predictions"
            + (f": {some(gold)} holds gold, which is never taken for the answer" if gold else "")
            + f". The columns are {some(list(rows[0]), 12)}. Name the right one with --answer-column."
        )
    if FIELDS in candidates and set(predicted) & set(alike):
        candidates.remove(FIELDS)
    if any(row.get(other) != row.get(candidates[0]) for other in candidates[1:] for row in rows):
        raise Ambiguous(f"{some(candidates, 12)} could each be the answer.", "answer_column", candidates)
    return candidates[0]


def _holds_gold(cells: Sequence[Any], revision: Revision) -> bool:
    own = {" ".join(cell.split()) for cell in cells if isinstance(cell, str)}
    found = sum(" ".join(str(item.gold).split()) in own for item in revision.items if item.gold is not None)
    return 5 * found >= 4 * min(len(revision.items), len(cells))
