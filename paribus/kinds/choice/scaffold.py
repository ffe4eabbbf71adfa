"""Guesses the multiple-choice settings of a manifest from an items file, for `paribus init`.

No guess depends on the order in which values first appear in the file.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec import Struct, field

from paribus.benchmark.items_file import ItemRow, ItemsFile
from paribus.errors import Refusal, quoted, quoted_list
from paribus.formats.cells import parse_options
from paribus.formats.labels import Label, as_letters, labelled_columns
from paribus.formats.names import OPTIONS_NAMES, words_of
from paribus.formats.option_forms import INDEX, INDEX_FROM_1, LETTER, OPTION_FORMS, TEXT
from paribus.formats.tables.rows import KEY, numbered_column
from paribus.kinds.choice.gold import NamedOptions, read_column
from paribus.kinds.choice.item_format import labelled_by_headings
from paribus.kinds.choice.options import Options
from paribus.values import as_number, is_blank, to_text

_MAX_CLASSES = 10
_MAX_LABELS = 26
_MIN_ITEMS_IN_A_CLASS = 5


class ChoiceGuess(Struct, frozen=True):
    """The guessed keys of `[columns]` and `[protocol]`, and notes on what the maintainer should check."""

    columns: dict[str, Any] = field(default_factory=dict)
    protocol: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def find_options(file: ItemsFile, taken: Sequence[str | None], gold: str | None) -> list[str]:
    """Return the one column that lists the options, or a column for each option, or else nothing.

    `taken` are the columns that already have another role.
    """
    if list_column := file.find(OPTIONS_NAMES):
        return [list_column]
    available = [column for column in file.columns if column not in taken]
    has_no_headings = file.columns[-1] == numbered_column(len(file.columns) - 1)
    if has_no_headings:
        # As in MMLU's own files: the question, the options, and then gold.
        first_option = 2 if file.columns[0] == KEY else 1
        between = [column for column in file.columns[first_option:-1] if column in available]
        candidates = [between] if len(between) > 1 else []
    else:
        candidates = sorted(map(list, labelled_columns(available)), key=len, reverse=True)
    # Columns such as sentence1 and sentence2 are not options, and gold shows that where it is known.
    for columns in candidates:
        if gold is None or _fitting_forms(file, columns, gold):
            return columns
    return next((columns for columns in candidates if len(columns) > 2), [])


def columns_naming_options(file: ItemsFile, options: Sequence[str], columns: Sequence[str]) -> list[str]:
    """Return the columns whose values name options, and so could be gold.

    A column that is the same on every row, such as a score, is returned only if no other fits.
    """
    fitting = [column for column in columns if _fitting_forms(file, options, column)]
    varying = [
        column for column in fitting if len({to_text(row.values.get(column)) for row in file.rows}) > 1
    ]
    return varying or fitting


def guess_from_options(file: ItemsFile, gold: str, options: Sequence[str]) -> ChoiceGuess:
    """Guess the form of gold, and whether questions are select-all, for a file that lists the options."""
    columns: dict[str, Any] = {"options": options[0] if len(options) == 1 else list(options)}
    fitting = _fitting_forms(file, options, gold)
    if not fitting:
        return ChoiceGuess(columns)
    form = next(form for form in _likeliest_forms(options) if form in fitting)
    notes = []
    if alternatives := [other for other in fitting if fitting[other].by_row != fitting[form].by_row]:
        notes.append(
            f"{quoted(gold)} is read as {OPTION_FORMS[form]}, "
            f"but it could also be {OPTION_FORMS[alternatives[0]]}. "
            f'If the item below shows the wrong gold, set gold_as = "{alternatives[0]}".'
        )
    protocol = {}
    if any(len(named) > 1 for named in fitting[form].by_row):
        protocol["multiple"] = True
        notes.append(
            "Some gold names several options, so an answer must name them all. "
            "If any one of them is to be accepted, remove multiple = true."
        )
    return ChoiceGuess(columns | {"gold_as": form}, protocol, notes)


class GoldReading(NamedTuple):
    """What one cell of gold would mean, if its column were read in some form."""

    form: str
    place: str
    cell: str
    options: Sequence[str]


def gold_readings(file: ItemsFile, gold: str, options: Sequence[str]) -> list[GoldReading]:
    """Return each different way in which the column `gold` could name the options, likeliest first.

    All are shown on the same row, which is one where the two likeliest differ.
    """
    fitting = _fitting_forms(file, options, gold)
    different: dict[str, list[tuple[str, ...]]] = {}
    for form in _likeliest_forms(options):
        if form in fitting and fitting[form].by_row not in different.values():
            different[form] = fitting[form].by_row
    if not different:
        return []
    likeliest, *others = different.values()
    index = 0
    if others:
        index = next(index for index, named in enumerate(likeliest) if named != others[0][index])
    row, _ = _rows_with_options(file, options, gold)[index]
    return [
        GoldReading(form, row.place, to_text(row.values[gold]), by_row[index])
        for form, by_row in different.items()
    ]


def nearest_gold_form(file: ItemsFile, gold: str, options: Sequence[str]) -> str:
    """Return the form that fits the most cells of `gold`, in which a cell with a typing error stands out."""
    readings = [
        row_options.readings(row.values[gold]) for row, row_options in _rows_with_options(file, options, gold)
    ]
    return max(_likeliest_forms(options), key=lambda form: sum(form in reading for reading in readings))


def are_class_labels(values: Sequence[Any]) -> bool:
    """Return whether gold's values are so few, or so like letters, that they are every item's options."""
    if any(isinstance(value, list | dict) for value in values):
        return False
    distinct = set(map(to_text, values))
    if len(distinct) < 2:
        return False
    return len(distinct) <= min(_MAX_CLASSES, len(values) / 2) or bool(as_letters(distinct))


def are_classes(column: str, values: Sequence[Any]) -> bool:
    """Return whether gold is named as a classifier's is, and repeats its values as classes do."""
    if "label" not in words_of(column) or any(isinstance(value, list | dict) for value in values):
        return False
    distinct = set(map(to_text, values))
    # A rating such as 3.4 is better scored by its error.
    has_fractions = any((as_number(text) or 0) % 1 for text in distinct)
    return 1 < len(distinct) <= len(values) / _MIN_ITEMS_IN_A_CLASS and not has_fractions


def guess_classes(values: Sequence[Any]) -> ChoiceGuess:
    """Guess the options that all items share from gold's values.

    Letters and small whole numbers keep their natural order, with any gaps filled in. Other values are
    sorted.
    """
    distinct = {to_text(value).strip() for value in values if not is_blank(value)}
    notes = []
    if letters := as_letters(distinct):
        options = _with_unused_letters(letters)
    elif all(text.isdecimal() and int(text) < _MAX_LABELS for text in distinct):
        numbers = [*map(int, distinct)] or [0]
        options = [*map(str, range(min(*numbers, 1), max(numbers) + 1))]
    else:
        if all(as_number(text) is not None for text in distinct):
            options = sorted(distinct, key=float)
        else:
            options = sorted(distinct, key=lambda text: (text.casefold(), text))
        notes.append(
            f"The options are sorted, so the letter A and the index 0 mean {quoted_list(options[:1])}. "
            "If systems answer with letters or numbers, list the options in the order that they were shown."
        )
    return ChoiceGuess({"gold_as": TEXT}, {"options": options}, notes)


def _with_unused_letters(labels: dict[str, Label]) -> list[str]:
    """Return lettered options in order, adding the letters that gold never uses.

    Without its (C), a list of (A), (B) and (D) would give the letter C to (D).
    """
    by_index = {label.index or 0: text for text, label in labels.items()}
    last_index = max(by_index)
    last = by_index[last_index]
    symbol = next(character for character in last if character.isalnum())
    return [
        by_index.get(index) or last.replace(symbol, chr(ord(symbol) - last_index + index))
        for index in range(last_index + 1)
    ]


def _likeliest_forms(option_columns: Sequence[str]) -> list[str]:
    """Return the forms, likeliest first. Indexes start where the option columns' numbers do, or at 0."""
    column_series = labelled_columns(option_columns)
    first_label = next(iter(column_series[0].values())).text if column_series else "0"
    return [TEXT, LETTER, INDEX, INDEX_FROM_1] if first_label == "0" else [TEXT, LETTER, INDEX_FROM_1, INDEX]


def _fitting_forms(file: ItemsFile, option_columns: Sequence[str], gold: str) -> dict[str, NamedOptions]:
    """Return the options that the column `gold` would name in each form that it fits."""
    readable = _rows_with_options(file, option_columns, gold)
    rows = [row for row, _ in readable]
    options = [row_options for _, row_options in readable]
    if 2 * len(rows) <= len(file.rows):
        return {}
    options = labelled_by_headings(options, option_columns, [row.values[gold] for row in rows])
    fitting = {}
    for form in OPTION_FORMS:
        with suppress(Refusal):
            fitting[form] = read_column(rows, gold, options, form, select_all=True)
    return fitting


def _rows_with_options(
    file: ItemsFile, option_columns: Sequence[str], gold: str
) -> list[tuple[ItemRow, Options]]:
    """Return the rows that have both gold and options, each with its options."""
    readable = []
    for row in file.rows:
        parsed = parse_options([row.values.get(column) for column in option_columns])
        if parsed and not is_blank(row.values.get(gold)):
            readable.append((row, Options(*parsed)))
    return readable
