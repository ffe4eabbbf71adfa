"""Which column of a predictions file is the answer, and which say what it is the answer to."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from paribus.errors import Ambiguous, Refusal, quoted, some
from paribus.kinds.base import Kind
from paribus.layouts.names import says_gold, says_predicted, words
from paribus.layouts.rows import KEY, VALUE, Rows, as_label, folded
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
}
_ANSWER_WORDS = {"sql", "query", "answer", "output", "response", "completion"}
Cells = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Columns:
    answer: str
    keys: Sequence[str]
    question: str | None
    database: str | None
    warnings: Sequence[str] = ()

    @property
    def named_answer(self) -> str:
        return "" if self.answer == VALUE else self.answer


def choose_columns(rows: Rows, revision: Revision, kind: Kind, answer: str | None) -> Columns:
    cells: dict[str, list[Any]] = defaultdict(list)
    for row in rows:
        for column, cell in row.items():
            cells[column].append(cell)

    def named(names: Sequence[str]) -> list[str]:
        own = {column: name for column in cells if (name := folded(column.rpartition(".")[2])) in names}
        return sorted(own, key=lambda column: (names.index(own[column]), "." in column))

    question, database = (next(iter(named(names)), None) for names in (_QUESTIONS, _DATABASES))
    keys = named(_KEYS)
    keys += [it for it in cells if it not in (*keys, VALUE) and _names_items(cells[it], len(rows), revision)]
    # So that ids of some other kind lead to a refusal, and not to the order of the file.
    keys = keys or [
        it
        for it in cells
        if it != database and {"id", "ids", "ref"} & {*words(it)[-1:]} and _all_differ(cells[it])
    ]
    others = {column: own for column, own in cells.items() if column not in (*keys, question, database, KEY)}
    if answer:
        chosen = _the_one_named(answer, list(others))
    elif 2 * len(cells.get(VALUE, ())) >= len(rows):
        chosen = VALUE
    else:
        chosen = _the_only_answer(rows, others, revision, kind, has_questions=bool(question))
    doubtful = chosen != VALUE and not says_predicted(chosen) and len(revision.items) >= 20
    warnings = [f"Most of {quoted(chosen)} is gold, word for word."] * (
        doubtful and _holds_gold(cells[chosen], revision)
    )
    return Columns(chosen, keys, question, database, warnings)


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


def _the_only_answer(rows: Rows, cells: Cells, revision: Revision, kind: Kind, *, has_questions: bool) -> str:
    possible = [it for it in cells if it != VALUE and not says_gold(it) and not _CONTEXT & {*words(it)[-1:]}]
    texts = {
        it: [cell for cell in cells[it] if isinstance(cell, str) and cell.strip()][:200] for it in possible
    }
    alike = [it for it in possible if 4 * sum(map(kind.resembles_an_answer, texts[it])) > len(texts[it])]
    predicted = [
        it for it in possible if says_predicted(it) and any(isinstance(c, str | list) for c in cells[it])
    ]
    # An items file calls its gold SQL or query, and people add their predictions beside it.
    copied = [it for it in alike if it not in predicted and _holds_gold(cells[it], revision)]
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
    if any(row.get(other) != row.get(candidates[0]) for other in candidates[1:] for row in rows):
        raise Ambiguous(f"{some(candidates, 12)} could each be the answer.", "answer_column", candidates)
    return candidates[0]


def _holds_gold(cells: Sequence[Any], revision: Revision) -> bool:
    own = {" ".join(cell.split()) for cell in cells if isinstance(cell, str)}
    found = sum(" ".join(str(item.gold).split()) in own for item in revision.items if item.gold is not None)
    return 5 * found >= 4 * min(len(revision.items), len(cells))
