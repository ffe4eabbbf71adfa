"""Finds the columns of a predictions table that say which item each row answers, by id or row number."""

import re
from collections.abc import Container, Mapping, Sequence
from typing import Any

from paribus.errors import ReadingWarning, Remedy, quoted
from paribus.formats.cells import as_key
from paribus.formats.names import KEY_NAMES, columns_named, is_context_name, is_gold_name, words_of
from paribus.predictions.item_index import ItemIndex

# A column of keys must have a different key on this share of the rows.
_MIN_KEYED_SHARE = 0.9
# A single token with a digit in it, such as "7f-3a".
_ID_LIKE = re.compile(r"(?=.*\d)[\w:/-]{1,80}")


def find_key_columns(
    cells: Mapping[str, Sequence[Any]], row_count: int, index: ItemIndex, has_answers_elsewhere: bool
) -> list[str]:
    """Return the columns that are named like keys, and then any others whose values are ids or row numbers.

    `row_count` is the number of rows in one run. `has_answers_elsewhere` says that the table has a likely
    column of answers that is not among `cells`.
    """
    by_name = columns_named(cells, KEY_NAMES)
    other_columns = [column for column in cells if column not in by_name and not is_gold_name(column)]
    values = {column: _distinct_keys(cells[column]) for column in other_columns}

    def holds_keys(column: str, known_keys: Container[str]) -> bool:
        matches = [value for value in values[column] if value in known_keys]
        if len(matches) < _MIN_KEYED_SHARE * row_count:
            return False
        # On one or two rows, numbers can match by chance.
        return row_count > 2 or not all(map(str.isdecimal, matches))

    by_value = [column for column in other_columns if holds_keys(column, index.by_id)]
    if not by_name and not by_value:
        row_numbers = _row_numbers(index)
        by_value = [column for column in other_columns if holds_keys(column, row_numbers)]

    # On a handful of items, answers that are indexes look like keys too, so leave a column for the answers.
    left_over = [column for column in other_columns if column not in by_value and not is_context_name(column)]
    if by_value and not (has_answers_elsewhere or left_over):
        ascending = [column for column in by_value if _counts_up(values[column])]
        by_value = [] if by_name else (ascending or by_value)[:1]
    if by_name or by_value:
        return by_name + by_value

    # Ids that match no item should lead to a refusal, and not to pairing by the order of the file.
    return [
        column
        for column in other_columns
        if _ends_in_id(column) and len(values[column]) >= _MIN_KEYED_SHARE * row_count
    ]


def key_warnings(
    cells: Mapping[str, Sequence[Any]], keys: Sequence[str], unused: Sequence[str], index: ItemIndex
) -> list[ReadingWarning]:
    """Warn of a doubtful choice of keys, in a table that has no questions to expose a wrong pairing."""
    if keys:
        return _reordering_warnings(cells, keys, index)
    return _unused_id_warnings(cells, unused)


def _reordering_warnings(
    cells: Mapping[str, Sequence[Any]], keys: Sequence[str], index: ItemIndex
) -> list[ReadingWarning]:
    """Warn if a column was taken for row numbers by its values alone, and that reorders the rows."""
    # Of the columns that were found by their values, the first is the one that pairs the rows.
    column = next((column for column in keys if not columns_named([column], KEY_NAMES)), None)
    if column is None or _ends_in_id(column):
        return []
    values = _distinct_keys(cells[column])
    if _counts_up(values) or not set(values) <= _row_numbers(index):
        return []
    text = f"The column {quoted(column)} was taken to number the items, which reorders the rows."
    other_mode = "position" if len(keys) > 1 else "order"
    return [ReadingWarning(text, Remedy("pair_by", [other_mode], "If it is something else, say"))]


def _unused_id_warnings(cells: Mapping[str, Sequence[Any]], unused: Sequence[str]) -> list[ReadingWarning]:
    """Warn if the rows were paired in order, although one of the unused columns looks like ids."""
    for column in unused:
        if is_context_name(column) or is_gold_name(column):
            continue
        values = _distinct_keys(cells[column])
        are_unique = len(values) == len(cells[column])
        if are_unique and len(values) > 2 and all(_ID_LIKE.fullmatch(value) for value in values):
            text = (
                f"The rows were taken in order. The column {quoted(column)} looks like ids, but they are not "
                "the items', so nothing confirms that order."
            )
            return [ReadingWarning(text, Remedy("pair_by", ["order"], "If it is right, say"))]
    return []


def _ends_in_id(column: str) -> bool:
    return not {"id", "ids", "ref"}.isdisjoint(words_of(column)[-1:])


def _distinct_keys(values: Sequence[Any]) -> list[str]:
    """Return the distinct values as keys, in the order in which they first appear."""
    keys = (as_key(value) for value in values if isinstance(value, str | int | float))
    return [key for key in dict.fromkeys(keys) if key]


def _counts_up(keys: Sequence[str]) -> bool:
    return list(keys) == sorted(keys, key=lambda key: (len(key), key))


def _row_numbers(index: ItemIndex) -> set[str]:
    """Return every row number of the items file as text, whether counted from 0 or from 1."""
    return set(map(str, range(len(index.dataset.listings) + 1)))
