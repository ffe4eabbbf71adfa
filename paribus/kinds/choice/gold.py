"""Reads the gold and the traps of a multiple-choice items file, and defines how gold is stored.

A trap is a wrong option that is meant to tempt. The file may name options by text, letter or index, but they
are always stored as text.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import repeat, takewhile
from typing import Any, NamedTuple, cast

from paribus.benchmark.items_file import ItemRow
from paribus.errors import Refusal, quoted
from paribus.formats.labels import parse_label
from paribus.formats.option_forms import INDEX, INDEX_FROM_1, LETTER, TEXT
from paribus.kinds.choice.options import EXACT_FORMS, Options
from paribus.kinds.choice.selections import members_of
from paribus.values import as_structure, is_blank, to_text

# The option that each member of each cell names in one form, or None where it names none.
_Named = tuple[str | None, ...]
_ColumnReading = list[_Named]
# A function that reads one cell, given its row's options and a form.
_CellReader = Callable[[Any, Options, str], _Named]


class NamedOptions(NamedTuple):
    """The options that each row of a column names, and the form in which the column names them."""

    form: str
    by_row: list[tuple[str, ...]]


def gold_value(accepted: Sequence[str], trap: str | None) -> Any:
    """Return gold as it is stored: one option's text, a list of them, or an object that also has the trap.

    The plainest form that will do is used, since pages show it.
    """
    if trap is not None:
        return {"accepted": sorted(accepted), "trap": trap}
    return sorted(accepted) if len(accepted) > 1 else accepted[0]


def accepted_options(gold: Any) -> list[str]:
    """Return the text of each option that stored gold accepts."""
    if isinstance(gold, dict):
        return list(gold["accepted"])
    return list(gold) if isinstance(gold, list) else [gold]


def trap_option(gold: Any) -> str | None:
    """Return the text of the trap in stored gold, or None if it has none."""
    return gold["trap"] if isinstance(gold, dict) else None


def read_column(
    rows: Sequence[ItemRow], column: str, options: Sequence[Options], form: str | None, *, select_all: bool
) -> NamedOptions:
    """Return the options that each cell of a column names, given each row's `options`.

    The whole column is read in one form: `form` if it is given, and otherwise the only one that fits.
    """
    cells = [row.values.get(column) for row in rows]
    read_loosely = partial(_read_loosely, select_all=select_all)

    def read_cells(read_cell: _CellReader, cell_form: str) -> Iterator[_Named]:
        return map(read_cell, cells, options, repeat(cell_form))

    # Looser spellings are tried only where the exact forms fail, so that they can never move a fingerprint.
    cell_readers: list[_CellReader] = [_read_exactly, read_loosely]
    if form != TEXT and any(map(_is_ordinal, cells, options)):
        cell_readers = [read_loosely]
    forms = [form] if form else [TEXT, LETTER, INDEX]
    for read_cell in cell_readers:
        fitting = {}
        for candidate in forms:
            # Most forms fail on the first row, so the rest need not be read.
            reading = list(takewhile(lambda named: None not in named, read_cells(read_cell, candidate)))
            if len(reading) == len(cells):
                fitting[candidate] = reading
        if fitting:
            return _require_one_reading(column, fitting)

    unreadable = {candidate: _unreadable_rows(read_cells(read_loosely, candidate)) for candidate in forms}
    nearest_form = min(forms, key=lambda candidate: len(unreadable[candidate]))
    row_index = unreadable[nearest_form][0]
    fault = f"is {quoted(to_text(cells[row_index]))}, the {nearest_form} of no option"
    if not _unreadable_rows(read_cells(read_loosely, INDEX_FROM_1)):
        fault += '. If it counts from 1, set gold_as = "index-from-1" under [columns]'
    raise rows[row_index].refusal(column, fault)


def _read_loosely(cell: Any, options: Options, form: str, *, select_all: bool) -> _Named:
    """Read a cell as leniently as a model's answer is read, so that "(B)" and "A, C" are understood."""
    members = [] if is_blank(cell) else members_of(cell, options, select_all=select_all)
    return tuple(options.readings(member).get(form) for member in members)


def _read_exactly(cell: Any, options: Options, form: str) -> _Named:
    value = as_structure(cell)
    if value is not cell and options.by_text(cell):
        value = cell
    if is_blank(value):
        return ()
    find = EXACT_FORMS[form]
    return (
        tuple(find(options, member) for member in value)
        if isinstance(value, list)
        else (find(options, value),)
    )


def _is_ordinal(cell: Any, options: Options) -> bool:
    """Return whether a cell is a label such as ②, which the exact forms would take for the text 2."""
    label = parse_label(cell) if isinstance(cell, str) else None
    if label is None or label.index is None:
        return False
    return label.text.isdecimal() and cell.strip() not in options.texts


def _unreadable_rows(reading: Iterable[_Named]) -> list[int]:
    return [index for index, named in enumerate(reading) if None in named]


def _require_one_reading(column: str, fitting: dict[str, _ColumnReading]) -> NamedOptions:
    """Return the reading on which all the fitting forms agree, or refuse the column as ambiguous."""
    (form, reading), *others = fitting.items()
    for other_form, other_reading in others:
        if other_reading != reading:
            raise Refusal(
                f"{quoted(column)} could be each option's {form} or its {other_form}. "
                "Set gold_as under [columns] to one."
            )
    by_row = [tuple(dict.fromkeys(named)) if len(named) > 1 else named for named in reading]
    # A reading fits only if it has no None.
    return NamedOptions(form, cast(list[tuple[str, ...]], by_row))
