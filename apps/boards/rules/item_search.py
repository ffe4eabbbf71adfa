"""Searching items, or things that belong to items, by an id or by words."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from paribus.values import fold

RowT = TypeVar("RowT")
_PUNCTUATION = ".,;:?!\"'“”()"


def search(
    rows: Sequence[RowT], query: str, id_of: Callable[[RowT], str], text_of: Callable[[RowT], str]
) -> list[RowT]:
    """Return the rows of the item whose id is the query, or else the rows whose text has all its words.

    An id may be bare, as in "225", or written as the pages write it, as in "Item 225".
    """
    ids = ((row, id_of(row)) for row in rows)
    texts = ((row, text_of(row)) for row in rows)
    return search_stream(query, ids, texts)


def search_stream(
    query: str, ids: Iterable[tuple[RowT, str]], texts: Iterable[tuple[RowT, str]]
) -> list[RowT]:
    """Search rows that are given with their ids, and again with their texts. Each is read at most once."""
    folded_query = fold(query)
    rows_by_id: dict[str, list[RowT]] = {folded_query: [], re.sub(r"^(item\s*)?#?\s*", "", folded_query): []}
    for row, item_id in ids:
        if (rows := rows_by_id.get(fold(item_id))) is not None:
            rows.append(row)
    for rows in rows_by_id.values():
        if rows:
            return rows
    words = [word.strip(_PUNCTUATION) or word for word in folded_query.split()]
    return [row for row, text in texts if _has_words(fold(text), words)]


def _has_words(text: str, words: Sequence[str]) -> bool:
    return all(word in text for word in words)
