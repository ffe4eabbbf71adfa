"""Spider's execution match: how its official script rewrites queries, and how it compares their results.

Rows are compared as a multiset, or in order if gold has an ORDER BY. Columns may come in any order.
"""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable
from itertools import chain
from typing import Any

from paribus.kinds.sql.running.rows import Row
from paribus.kinds.sql.tokens import first_statement, tokens_with_offsets

_CURRENT_YEAR = re.compile(r"YEAR\s*\(\s*CURDATE\s*\(\s*\)\s*\)\s*", re.IGNORECASE)
# Bytes that are not valid UTF-8 are decoded as these surrogates.
_INVALID_UTF8 = re.compile("[\udc80-\udcff]")

# A result's rows, in which an integer id stands for each distinct cell value.
_IdTable = list[tuple[int, ...]]
# A label for each row or column of a table. Only those with the same colour can correspond.
_Colours = list[int]


def rewrite_query(sql: str, dialect: str = "sqlite", *, keep_distinct: bool) -> str:
    """Rewrite gold or an answer as Spider's script does before it runs them.

    As in that script, operators and the current year are replaced inside string literals too.
    """
    sql = sql.replace("> =", ">=").replace("< =", "<=").replace("! =", "!=")
    if not keep_distinct:
        sql = _remove_distinct(first_statement(sql, dialect), dialect)
    if "curdate" in sql.casefold():
        sql = _CURRENT_YEAR.sub("2020", sql)
    return sql


def _remove_distinct(sql: str, dialect: str) -> str:
    if "distinct" not in sql.casefold():
        return sql
    for start, token in reversed(tokens_with_offsets(sql, dialect)):
        if token.casefold() == "distinct":
            sql = sql[:start] + sql[start + len(token) :]
    return sql


def same_denotation(predicted: Collection[Row], gold: Collection[Row], gold_sql: str) -> bool:
    """Return whether the predicted rows equal gold's, for some order of the predicted columns."""
    if len(predicted) != len(gold):
        return False
    if not gold:
        return True
    if len(next(iter(predicted))) != len(next(iter(gold))):
        return False
    id_of_cell = _assign_ids(set(chain(*predicted, *gold)))
    predicted_ids = [tuple(map(id_of_cell.__getitem__, row)) for row in predicted]
    gold_ids = [tuple(map(id_of_cell.__getitem__, row)) for row in gold]
    if "order by" in gold_sql.lower():
        # With the order of rows fixed, the two must simply have the same columns.
        return Counter(_transpose(predicted_ids)) == Counter(_transpose(gold_ids))
    return _equal_in_any_order(predicted_ids, gold_ids)


def _assign_ids(cells: set[Any]) -> dict[Any, int]:
    """Give each cell an integer id, so that cells of any type can be sorted together."""
    ids: dict[Hashable, int] = {}
    return {cell: ids.setdefault(_drop_invalid_utf8(cell), len(ids)) for cell in cells}


def _drop_invalid_utf8(cell: Any) -> Any:
    return _INVALID_UTF8.sub("", cell) if isinstance(cell, str) and not cell.isascii() else cell


def _transpose(table: Iterable[tuple[int, ...]]) -> _IdTable:
    return list(zip(*table, strict=True))


def _equal_in_any_order(predicted: _IdTable, gold: _IdTable) -> bool:
    """Return whether two tables are equal apart from the order of their rows and of their columns."""
    if Counter(predicted) == Counter(gold):
        return True

    # Most columns can be identified by the values that they hold, so sorting by those pairs them up.
    predicted_columns = sorted(_transpose(predicted), key=sorted)
    gold_columns = sorted(_transpose(gold), key=sorted)
    if list(map(sorted, predicted_columns)) != list(map(sorted, gold_columns)):
        return False
    if Counter(_transpose(predicted_columns)) == Counter(_transpose(gold_columns)):
        return True

    # Identical columns are interchangeable, so one copy is kept, with the number of copies as its colour.
    predicted_copies = Counter(predicted_columns)
    gold_copies = Counter(gold_columns)
    return _can_pair_columns(
        predicted=_transpose(predicted_copies.keys()),
        gold=_transpose(gold_copies.keys()),
        predicted_colours=list(predicted_copies.values()),
        gold_colours=list(gold_copies.values()),
    )


def _can_pair_columns(
    predicted: _IdTable, gold: _IdTable, predicted_colours: _Colours, gold_colours: _Colours
) -> bool:
    """Return whether some order of the predicted columns gives gold's rows.

    Trying every order takes years at 26 columns, so this uses colour refinement, as tests of graph
    isomorphism do. Only where columns still share a colour does it guess a pair, give that pair a new
    colour, and recurse.
    """
    refined = _refine_colours(predicted, gold, predicted_colours, gold_colours)
    if refined is None:
        return False
    predicted_colours, gold_colours = refined
    shared_colours = [colour for colour, count in Counter(gold_colours).items() if count > 1]
    if not shared_colours:
        return True

    shared_colour = shared_colours[0]
    new_colour = max(gold_colours) + 1
    gold_guess = gold_colours.copy()
    gold_guess[gold_colours.index(shared_colour)] = new_colour
    for index, colour in enumerate(predicted_colours):
        if colour == shared_colour:
            predicted_guess = predicted_colours.copy()
            predicted_guess[index] = new_colour
            if _can_pair_columns(predicted, gold, predicted_guess, gold_guess):
                return True
    return False


def _refine_colours(
    predicted: _IdTable, gold: _IdTable, predicted_colours: _Colours, gold_colours: _Colours
) -> tuple[_Colours, _Colours] | None:
    """Colour rows by their columns and columns by their rows, until that separates no more columns.

    Return the column colours of both tables, or None as soon as the tables differ in how many rows or
    columns have some colour.
    """
    while True:
        palette: dict[Hashable, int] = {}
        predicted_row_colours = _colour_rows(predicted, predicted_colours, palette)
        gold_row_colours = _colour_rows(gold, gold_colours, palette)
        if Counter(predicted_row_colours) != Counter(gold_row_colours):
            return None

        colour_count = len(set(predicted_colours))
        predicted_colours = _colour_columns(predicted, predicted_colours, predicted_row_colours, palette)
        gold_colours = _colour_columns(gold, gold_colours, gold_row_colours, palette)
        if Counter(predicted_colours) != Counter(gold_colours):
            return None
        if len(set(predicted_colours)) == colour_count:
            return predicted_colours, gold_colours


def _colour_rows(table: _IdTable, column_colours: _Colours, palette: dict[Hashable, int]) -> _Colours:
    """Give two rows the same colour if they have the same cells in columns of the same colours."""
    keys = (tuple(sorted(zip(column_colours, row, strict=True))) for row in table)
    return [palette.setdefault(key, len(palette)) for key in keys]


def _colour_columns(
    table: _IdTable, column_colours: _Colours, row_colours: _Colours, palette: dict[Hashable, int]
) -> _Colours:
    """Let two columns keep sharing a colour only if they have the same cells in rows of the same colours."""
    keys = (
        (colour, *sorted(zip(row_colours, column, strict=True)))
        for colour, column in zip(column_colours, _transpose(table), strict=True)
    )
    return [palette.setdefault(key, len(palette)) for key in keys]
