"""Detects a predictions file that was written for another benchmark, from the tables that it reads.

This tells such a file from one that merely scores badly, and it runs no SQL.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

from paribus.benchmark.dataset import Item
from paribus.errors import quoted_list
from paribus.kinds.sql.tokens import tokens

_MIN_ANSWERS = 10
_MIN_UNKNOWN_TABLES = 3
# Only the start of a very long answer is examined.
_MAX_CHARACTERS = 5000
_QUOTES = "\"`[]'"
_CLAUSE_KEYWORDS = {"with", "select", "where", "group", "having", "window", "order", "limit", "values"}


def wrong_benchmark_evidence(items: Sequence[Item], answers: Mapping[int, Any]) -> str:
    """Return a phrase that says why the answers seem to be for another benchmark, or "" if they do not.

    They do when over nine in ten of the answers that read tables mention no table that any gold query
    reads in the same database.
    """
    gold_by_database: dict[str, set[str]] = defaultdict(set)
    for item in items:
        gold_by_database[item.prompt["database"]].add(item.gold or "")

    @cache
    def gold_tables(database: str) -> set[str]:
        return {table for gold in gold_by_database[database] for table in _tables_of_gold(gold)}

    checked_count = 0
    matching_count = 0
    unknown_tables: set[str] = set()
    for item in items:
        answer = answers.get(item.position)
        if not isinstance(answer, str):
            continue
        answer_tokens = tokens(answer[:_MAX_CHARACTERS])
        answer_tables = table_names(answer_tokens)
        known_tables = gold_tables(item.prompt["database"])
        if not answer_tables or not known_tables:
            continue
        checked_count += 1
        unknown_tables |= answer_tables - known_tables
        if not known_tables.isdisjoint(map(_normalise_name, answer_tokens)):
            matching_count += 1
        # Once a tenth of all items match, the remaining answers cannot change the outcome.
        if 10 * matching_count >= len(items):
            return ""

    if checked_count < _MIN_ANSWERS or len(unknown_tables) < _MIN_UNKNOWN_TABLES:
        return ""
    if 10 * matching_count >= checked_count:
        return ""
    share = f"{checked_count - matching_count:,} of its {checked_count:,} queries"
    return f"{share} read only tables of other databases ({quoted_list(sorted(unknown_tables), 3)})"


@lru_cache(4096)
def _tables_of_gold(sql: str) -> frozenset[str]:
    """Return the tables that a gold query reads, which every file's check asks for again."""
    return frozenset(table_names(tokens(sql)))


def table_names(sql_tokens: Sequence[str]) -> set[str]:
    """Return the lower-case names of the tables that a query reads, apart from those that WITH defines."""
    tables = set()
    defined_by_with = set()
    # This stack has the current clause of the whole query, and of each open bracket. A bracket that
    # holds no subquery has None, so that the FROM of EXTRACT(YEAR FROM born) starts no clause.
    clauses: list[str | None] = ["select"]
    previous = ""
    for token in map(str.casefold, sql_tokens):
        if token == "(":
            clauses.append(None)
        elif token == ")" and len(clauses) > 1:
            clauses.pop()
        elif previous == "join" or (clauses[-1] == "from" and previous in ("from", ",")):
            tables.add(_normalise_name(token))
        elif clauses[-1] == "with" and previous in ("with", "recursive", ","):
            defined_by_with.add(_normalise_name(token))
        elif token in _CLAUSE_KEYWORDS:
            clauses[-1] = token
        elif token == "from" and clauses[-1] is not None and previous != "distinct":
            clauses[-1] = "from"
        previous = token
    return tables - defined_by_with


def _normalise_name(token: str) -> str:
    return token.strip(_QUOTES).casefold()
