"""Reads SQL answers from predictions files, including comments, database names and BIRD's suffix."""

import re
from collections.abc import Mapping, Sequence
from itertools import dropwhile
from typing import Any

from msgspec.structs import replace

from paribus.benchmark.dataset import Item
from paribus.formats.records import Record
from paribus.formats.tables import delimited, lines
from paribus.formats.tables.rows import DATABASE, VALUE, DataTable, TableRow
from paribus.kinds.answer_reader import AnswerReader
from paribus.kinds.sql.reading import commented_queries
from paribus.kinds.sql.reading.wrong_benchmark_check import wrong_benchmark_evidence

# BIRD ends an answer with this and its database, between tabs that editors and scripts turn into spaces.
_BIRD_SEPARATOR = "----- bird -----"
_QUERY = re.compile(r"\bselect\b|^\W*values\b", re.IGNORECASE)
_QUERY_START = re.compile(r"\s*(?:select|with)\s+\S", re.IGNORECASE)
_QUOTED_QUERY = re.compile(r'^"(?:select|with)\s', re.IGNORECASE | re.MULTILINE)
# Statements that are not queries are still SQL, so they are read, and the engine gives their verdict.
_OTHER_STATEMENT = re.compile(
    r"\W*(?:with|table|insert|replace|update|delete|create|alter|drop|truncate|pragma|attach|vacuum|explain"
    r"|begin|commit|set|do|call|copy|show)\b",
    re.IGNORECASE,
)
_ENDS_IN_DATABASE = re.compile(r"\t[\w.-]+ *$")
_SEARCHED_CHARACTERS = 200_000


class SqlReader(AnswerReader):
    """Recognises the layouts of SQL predictions, and tells SQL from a file's other columns."""

    gold_match_implies_copy = True
    gold_column_names = ("sql", "query")
    usual_headings = (
        *gold_column_names,
        "goldsql",
        "predsql",
        "predictedsql",
        "predictsql",
        "generatedsql",
        "predictedquery",
    )

    def read_kind_layout(self, text: str) -> DataTable | None:
        return commented_queries.read(text)

    def read_lines(self, text: str) -> DataTable:
        """Read one query a line, optionally followed by a tab and its database, as Spider writes them."""
        if _QUOTED_QUERY.search(text, 0, _SEARCHED_CHARACTERS):
            return delimited.read_one_column(text)
        # Comments above the first query are a title. Further down, one may stand for a missing answer.
        located_lines = list(dropwhile(lambda pair: _is_comment(pair[1]), lines.lines_with_places(text)))
        queries = {place: line for place, line in located_lines if line.strip() and not _is_comment(line)}
        names_databases = all(map(_ENDS_IN_DATABASE.search, queries.values()))
        rows = [
            TableRow(_split_line(line, names_databases) if place in queries else {}, place)
            for place, line in located_lines
        ]
        return DataTable(lines.LAYOUT, rows)

    def prepare(self, record: Record) -> Record:
        """Move BIRD's suffix, which names the database, out of the answer and into the record."""
        if not isinstance(record.answer, str):
            return record
        sql, separator, suffix = record.answer.rpartition(_BIRD_SEPARATOR)
        database = suffix.strip()
        # A quote or a line break after the separator shows that it is part of the SQL.
        if not separator or {"'", '"', "\n"} & set(database):
            return record
        return replace(record, answer=sql.strip(" \t\r\n"), database=database or record.database)

    def starts_answer(self, cell: str) -> bool:
        return bool(_QUERY_START.match(cell))

    def is_distinctive(self, value: Any) -> bool:
        return isinstance(value, str) and bool(_QUERY.search(value, 0, 2000))

    def is_readable(self, value: Any) -> bool:
        return isinstance(value, str) and bool(_QUERY.search(value) or _OTHER_STATEMENT.match(value))

    def gold_mismatches(self, pairs: Sequence[tuple[Item, Record]]) -> list[Item]:
        return [
            item for item, record in pairs if str(self.prepare(record).answer).split() != item.gold.split()
        ]

    def wrong_benchmark_evidence(self, answers: Mapping[int, Any]) -> str:
        return wrong_benchmark_evidence(self.dataset.items, answers)

    def example(self) -> Any:
        return "SELECT name FROM customers"


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("--", "#"))


def _split_line(line: str, names_databases: bool) -> dict[str, str]:
    """Return the cells of one line: its SQL, and its database if the file names them."""
    sql, _, database = line.rpartition("\t")
    # A line that ends in BIRD's suffix is left whole, for `prepare` to split.
    if names_databases and not sql.endswith("-----"):
        return {VALUE: sql, DATABASE: database}
    return {VALUE: line}
