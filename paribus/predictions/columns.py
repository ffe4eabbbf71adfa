"""Which column of a predictions file is the answer, and which say what it is the answer to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from paribus.errors import Ambiguous, Refusal, quoted, some
from paribus.kinds.base import Kind
from paribus.layouts.rows import DATABASE, KEY, VALUE, Rows, columns_of, folded
from paribus.revisions import Revision

# From the surest name of an item to the least sure.
_KEYS = ["questionid", "qid", "itemid", "instanceid", "exampleid", "sampleid", "id", "key", "index", "idx"]
_KEYS += ["position", "sqlidx", "row", "no", "number", "unnamed0"]
_QUESTIONS = ["question", "questiontext", "nl", "nlq", "utterance"]
_DATABASES = ["dbid", "database", "db", "dbname", "databasename", "databaseid"]
_ANSWERS = ["sql", "query", "answer", "prediction", "predictions", "pred", "predsql", "predictedsql"]
_ANSWERS += ["predictsql", "generatedsql", "predictedquery", "output", "response", "completion"]
KNOWN_NAMES = frozenset((*_KEYS, *_QUESTIONS, *_DATABASES, *_ANSWERS, "gold", "goldsql"))

_GOLD = re.compile(r"gold|truth|^gt|gt$|^ref(erence|sql)|target|expected|^true|^correct|label|solution")
_CONTEXT = re.compile(r"prompt|input|schema|evidence|error|reason|thought|explan|difficulty|hint")
_PREDICTED = re.compile(r"pred|generat|output|response|completion|model|final")
_ANY_ANSWER = re.compile(f"{_PREDICTED.pattern}|sql|query|answer")


@dataclass(frozen=True)
class Columns:
    answer: str
    keys: Sequence[str]
    question: str | None
    database: str | None

    @property
    def named_answer(self) -> str:
        return "" if self.answer == VALUE else self.answer


def choose_columns(rows: Rows, revision: Revision, kind: Kind, answer: str | None) -> Columns:
    columns = columns_of(rows)

    def named(names: Sequence[str]) -> list[str]:
        return sorted(
            (each for each in columns if folded(each) in names), key=lambda it: names.index(folded(it))
        )

    # pandas leaves its index without a heading.
    keys = named(_KEYS) + [""] * (columns[0] == "")
    question, database = (next(iter(named(names)), None) for names in (_QUESTIONS, _DATABASES))
    others = [each for each in columns if each not in (*keys, question, database, KEY, DATABASE)]
    if answer:
        chosen = _the_one_named(answer, others)
    elif 2 * sum(VALUE in row for row in rows) >= len(rows):
        chosen = VALUE
    else:
        chosen = _the_only_answer(
            rows, [each for each in others if each != VALUE], revision, kind, bool(question)
        )
    return Columns(chosen, keys, question, database)


def _the_one_named(name: str, columns: Sequence[str]) -> str:
    found = [each for each in columns if each == name] or [
        each for each in columns if folded(each) == folded(name)
    ]
    if not found:
        raise Refusal(
            f"there is no answer column {quoted(name)}. The candidates are {some(columns, 12) or 'none'}."
        )
    if _is_named_gold(found[0]):
        raise Refusal(
            f"{quoted(name)} names gold, which is never taken for the answer. Rename the column if it is not."
        )
    return found[0]


def _the_only_answer(
    rows: Rows, columns: Sequence[str], revision: Revision, kind: Kind, has_questions: bool
) -> str:
    possible = [it for it in columns if not _is_named_gold(it) and not _CONTEXT.search(folded(it))]
    texts = {
        it: [cell for row in rows if isinstance(cell := row.get(it), str) and cell.strip()] for it in possible
    }
    alike = [
        it
        for it in possible
        if 4 * sum(map(kind.resembles_an_answer, texts[it][:200])) > len(texts[it][:200])
    ]
    # An items file calls its gold SQL or query, and people add their predictions beside it.
    copied = [it for it in alike if not _PREDICTED.search(folded(it)) and _holds_gold(texts[it], revision)]
    if copied and (has_questions or len(alike) > len(copied)):
        possible, alike = ([each for each in own if each not in copied] for own in (possible, alike))
    by_name = [it for it in possible if _ANY_ANSWER.search(folded(it))]
    predicted = [it for it in alike if _PREDICTED.search(folded(it))]
    candidates = predicted or alike or by_name or (possible if len(columns) == 1 else [])
    if not candidates:
        gold = [it for it in columns if it in copied or _is_named_gold(it)]
        raise Refusal(
            "no column holds predictions"
            + (f": {some(gold)} holds gold, which is never taken for the answer" if gold else "")
            + f". The columns are {some(columns_of(rows), 12)}. Name the right one with --answer-column."
        )
    if any(row.get(other) != row.get(candidates[0]) for other in candidates[1:] for row in rows):
        raise Ambiguous(f"{some(candidates, 12)} could each be the answer.", "answer_column", candidates)
    return candidates[0]


def _is_named_gold(column: str) -> bool:
    return bool(_GOLD.search(folded(column))) and not folded(column).startswith("pred")


def _holds_gold(cells: Sequence[str], revision: Revision) -> bool:
    own = {" ".join(cell.split()) for cell in cells}
    found = sum(" ".join(str(item.gold).split()) in own for item in revision.items)
    return 5 * found >= 4 * min(len(revision.items), len(cells))
